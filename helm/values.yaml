# docs/operations.md explains each value.
image:
  repository: exam
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

# What the coordinator runs. Addresses and keys belong in `worker`, not here.
plan: |
  name = "nightly/{date}"

  [[models]]
  model = "control/solver"

  [[models]]
  model = "control/guess"

# Trust files by name, for the coordinator and for re-verification.
trust: {}

queue:
  existingSecret: exam-queue
  key: url

store:
  # Left empty, it is EXAM_STORE in the Secret.
  url: ""
  # Its keys become environment variables. Empty with workload identity.
  existingSecret: exam-store
  env: {}

serviceAccount:
  annotations: {}
podLabels: {}
podAnnotations: {}
# For every pod: a private authority's certificate, a key file for the store, or your own bank.
extraVolumes: []
extraVolumeMounts: []
nodeSelector: {}
tolerations: []
logFormat: json
# Of each CronJob. A failed job's log goes with it.
failedJobsKept: 30
# Each pod's /tmp, which holds long replies and papers. A pod that uses more is evicted.
scratchSize: 8Gi

coordinator:
  # Soon after BitGraph's epoch changes at 23:59 UTC.
  schedule: "10 0 * * *"
  suspend: false
  signingKeySecret: exam-key
  # A patience or a deadline in the plan is used in their place.
  patienceHours: 6
  deadlineHours: 20
  # Enough for a broker or a store that is away for an hour at the start.
  retries: 20
  extraArgs: []
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 2Gi }

worker:
  replicas: 2
  # Secrets whose keys become environment variables, such as OPENAI_API_KEY.
  existingSecrets: []
  env: {}
  # The [endpoints.NAME] tables, in TOML. Their key_env and headers_env name variables from existingSecrets.
  # The image holds no program but exam, so give a short-lived token by token_file, on one of extraVolumes.
  endpoints: ""
  # As long as the default timeout of one reply.
  graceSeconds: 1800
  maxUnavailable: 1
  autoscaling: { enabled: false, maxReplicas: 8, queueLength: 2000 }
  resources:
    requests: { cpu: 100m, memory: 128Mi }
    limits: { memory: 1Gi }

grader:
  replicas: 2
  graceSeconds: 60
  maxUnavailable: 1
  autoscaling: { enabled: false, maxReplicas: 8, queueLength: 500 }
  resources:
    requests: { cpu: 100m, memory: 128Mi }
    limits: { memory: 1Gi }

keda:
  # The key of queue.existingSecret that holds the address of RabbitMQ's management API.
  # Its user needs the tag `management`.
  managementUrlKey: management-url
  # A Secret with `ca.crt`, if a private authority signed that API's certificate.
  authoritySecret: ""

verify:
  enabled: true
  schedule: "0 23 * * 0"
  shards: 4
  parallelism: 2
  deadlineHours: 12
  failOnUnsealed: false
  # Read-only credentials, in place of store.existingSecret.
  existingSecret: ""
  extraArgs: []
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 2Gi }

# The proctor that this fleet's sittings go through. Its Secret holds `token`.
useProctor:
  url: ""
  tokenSecret: exam-proctor-token

proctor:
  # Makes this release a proctor and nothing else, since a proctor is kept by someone other than the operator.
  enabled: false
  # Holds tls.crt and tls.key.
  tlsSecret: exam-proctor-tls
  # Providers' keys and addresses, as for a worker.
  existingSecrets: []
  env: {}
  endpoints: ""
  graceSeconds: 1800
  extraArgs: []
  # The key, the tokens and the ledger.
  storage: { size: 20Gi, className: "" }
  # `spec` is merged into the Service's, such as { type: LoadBalancer }.
  service: { annotations: {}, spec: {} }
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 2Gi }

networkPolicy:
  enabled: false
  # Egress rules that reach the broker and the store.
  broker: []
  store: []
  # Peers that may scrape metrics.
  scrapers: []

monitoring:
  podMonitor: false
  prometheusRule: false
  dashboard: false
  labels: {}
