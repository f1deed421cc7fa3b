apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "exam.name" . }}
  labels: {{- include "exam.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
automountServiceAccountToken: false
{{- $caller := ternary .Values.proctor .Values.worker .Values.proctor.enabled }}
{{- $files := dict "endpoints" (dict "endpoints.toml" $caller.endpoints) "trust" .Values.trust }}
{{- range $name, $data := $files }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "exam.name" $ }}-{{ $name }}
  labels: {{- include "exam.labels" $ | nindent 4 }}
data: {{- toYaml $data | nindent 2 }}
{{- end }}
