{{- if regexMatch "(?m)(^|[{,.])\\s*(url|key_env)\\s*=" .Values.plan }}
{{- fail "plan: an endpoint's url and key_env belong in worker.endpoints, so that they reach only the workers; keep its api and limits in the plan" }}
{{- end }}
{{- if not (or (regexMatch "(?m)^\\s*name\\s*=.*\\{date\\}" .Values.plan) (contains "{date}" (join " " .Values.coordinator.extraArgs))) }}
{{- fail "plan: it needs a name with {date}, such as name = \"nightly/{date}\", so that each night is a new sitting and a retried job resumes it" }}
{{- end }}
{{- if and .Values.verify.enabled (not .Values.trust) (regexMatch "(?m)^\\s*binder\\s*=\\s*.local" .Values.plan) }}
{{- fail "trust: with the local binder, re-verification needs the file that `exam key` prints: --set-file trust.operator=FILE" }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "exam.name" . }}
  labels: {{- include "exam.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
automountServiceAccountToken: false
{{- $files := dict "plan" (dict "plan.toml" .Values.plan) "endpoints" (dict "endpoints.toml" .Values.worker.endpoints) "trust" .Values.trust }}
{{- range $name, $data := $files }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "exam.name" $ }}-{{ $name }}
  labels: {{- include "exam.labels" $ | nindent 4 }}
data: {{- toYaml $data | nindent 2 }}
{{- end }}
