{{/* A CronJob's name has at most 52 characters, and ours end in up to 12 more. */}}
{{- define "exam.name" -}}
{{- ternary .Release.Name (printf "%s-exam" .Release.Name) (contains "exam" .Release.Name) | trunc 40 | trimSuffix "-" -}}
{{- end }}

{{- define "exam.selector" -}}
app.kubernetes.io/name: exam
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "exam.labels" -}}
{{ include "exam.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes a list of the root context and a component. */}}
{{- define "exam.componentSelector" -}}
{{ include "exam.selector" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "exam.podLabels" -}}
{{ include "exam.componentSelector" . }}
{{- with (first .).Values.podLabels }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "exam.pod" -}}
serviceAccountName: {{ include "exam.name" . }}
automountServiceAccountToken: false
# A Service named exam-queue would otherwise add variables that look like ours.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- with .Values.nodeSelector }}
nodeSelector: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.tolerations }}
tolerations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "exam.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
command: [/usr/local/bin/exam]
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
ports:
  - name: metrics
    containerPort: 9090
{{- end }}

{{- define "exam.variables" -}}
{{- range $name, $value := . }}
- name: {{ quote $name }}
  value: {{ quote $value }}
{{- end }}
{{- end }}

{{- define "exam.storeEnv" -}}
{{- if not (or .Values.store.url .Values.store.existingSecret) }}
{{- fail "store.url is needed when store.existingSecret is empty" }}
{{- end -}}
- name: EXAM_LOG
  value: {{ .Values.logFormat }}
{{- with .Values.store.url }}
- name: EXAM_STORE
  value: {{ quote . }}
{{- else }}
- name: EXAM_STORE
  valueFrom:
    secretKeyRef:
      name: {{ quote .Values.store.existingSecret }}
      key: EXAM_STORE
{{- end }}
{{- include "exam.variables" .Values.store.env }}
{{- end }}

{{- define "exam.fleetEnv" -}}
{{ include "exam.storeEnv" . }}
- name: EXAM_QUEUE
  valueFrom:
    secretKeyRef:
      name: {{ quote .Values.queue.existingSecret }}
      key: {{ quote .Values.queue.key }}
{{- end }}

{{/* Takes a list of Secrets' names, of which empty ones are left out. */}}
{{- define "exam.envFrom" -}}
{{- with compact . -}}
envFrom:
  {{- range . }}
  - secretRef:
      name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "exam.jobArgs" -}}
- --metrics=0.0.0.0:9090
{{- if .Values.monitoring.podMonitor }}
# Three scrapes, so that Prometheus sees how the job ended.
- --linger=90s
{{- end }}
{{- range $name, $_ := .Values.trust }}
- --trust=/etc/exam/trust/{{ $name }}
{{- end }}
{{- end }}
