{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $isProctor := .Values.proctor.enabled }}
{{- range $service := list "broker" "store" }}
{{- if not (or $isProctor (get $policy $service)) }}
{{- fail (printf "networkPolicy.%s needs the egress rules that reach the %s" $service $service) }}
{{- end }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "exam.name" . }}-ingress
  labels: {{- include "exam.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "exam.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
  {{- if $isProctor }}
    - ports:
        - port: https
  {{- end }}
  {{- with $policy.scrapers }}
    - from: {{- toYaml . | nindent 8 }}
      ports:
        - port: metrics
  {{- end }}
{{- if not $isProctor }}
{{- /* The two components that run models' code in bulk. */}}
{{- range $component, $rules := dict "grader" (concat $policy.broker $policy.store) "verify" $policy.store }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "exam.name" $ }}-{{ $component }}
  labels: {{- include "exam.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "exam.componentSelector" (list $ $component) | nindent 6 }}
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: kube-system
      ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
    {{- toYaml $rules | nindent 4 }}
{{- end }}
{{- end }}
{{- end }}
