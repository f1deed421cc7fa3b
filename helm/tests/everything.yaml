# Every option of a fleet switched on.
image: { repository: registry.example/exam, tag: test, pullSecrets: [pull] }
plan: |
  name = "nightly/{date}"
  binder = "local"
  questions = 10

  [endpoints.lab]
  api = "openai-chat"

  [[models]]
  model = "lab/stand-in"
  rpm = 6000

  [[models]]
  model = "control/guess"
trust: { operator: "{}", proctor: '{"proctors": []}' }
useProctor: { url: "https://proctor.example" }
store: { env: { AWS_REGION: us-east-1 } }
serviceAccount: { annotations: { example.com/role: exam } }
podLabels: { team: evals }
podAnnotations: { sidecar.istio.io/inject: "false" }
extraVolumes: [{ name: authority, secret: { secretName: exam-authority } }]
extraVolumeMounts: [{ name: authority, mountPath: /etc/authority, readOnly: true }]
nodeSelector: { pool: evals }
tolerations: [{ key: evals, operator: Exists }]
coordinator: { extraArgs: [--timeout=10m] }
worker:
  existingSecrets: [exam-providers]
  env: { OPENAI_ORG_ID: evals }
  endpoints: |
    [endpoints.lab]
    url = "http://lab.example/v1"
    key_env = "LAB_KEY"
  autoscaling: { enabled: true }
grader: { autoscaling: { enabled: true } }
keda: { authoritySecret: exam-authority }
verify: { shards: 2, existingSecret: exam-store-reader, extraArgs: [--registry] }
networkPolicy:
  enabled: true
  broker: [{ to: [{ podSelector: { matchLabels: { app: rabbitmq } } }], ports: [{ port: 5672 }] }]
  store: [{ to: [{ podSelector: { matchLabels: { app: minio } } }], ports: [{ port: 9000 }] }]
  scrapers: [{ namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } } }]
monitoring: { podMonitor: true, prometheusRule: true, dashboard: true, labels: { release: prometheus, grafana_dashboard: evals } }
