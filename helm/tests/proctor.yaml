# Every option of a proctor switched on.
proctor:
  enabled: true
  existingSecrets: [exam-providers]
  env: { OPENAI_ORG_ID: evals }
  extraArgs: [--tries=3]
  storage: { className: fast }
  service:
    annotations: { example.com/internal: "true" }
    spec: { type: LoadBalancer, ports: [{ port: 443, targetPort: https }] }
trust: { binder: "{}" }
networkPolicy:
  enabled: true
  scrapers: [{ namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } } }]
monitoring: { podMonitor: true, prometheusRule: true }
