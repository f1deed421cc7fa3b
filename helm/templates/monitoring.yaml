{{- $labels := merge dict .Values.monitoring.labels (include "exam.labels" . | fromYaml) }}
{{- $metadata := dict "name" (include "exam.name" .) "labels" $labels }}
{{- if .Values.monitoring.podMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "exam.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: 30s
{{- end }}
{{- if .Values.monitoring.prometheusRule }}
{{- if not .Values.monitoring.podMonitor }}
{{- fail "monitoring.prometheusRule needs monitoring.podMonitor, whose job label the rules select" }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  {{- $job := printf "job=\"%s/%s\"" .Release.Namespace (include "exam.name" .) }}
  {{- .Files.Get (ternary "files/proctor-rules.yaml" "files/rules.yaml" .Values.proctor.enabled) | replace "job=\"exam\"" $job | nindent 2 }}
{{- end }}
{{- if and .Values.monitoring.dashboard (not .Values.proctor.enabled) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "exam.name" . }}-dashboard
  labels: {{- merge dict $labels (dict "grafana_dashboard" "1") | toYaml | nindent 4 }}
data:
  exam.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
