{{/*
A CronJob's name has at most 52 characters, and ours end in up to 12 more. An indexed job's name is
its pods' host name, so it has no dot. The hash keeps two shortened names apart.
*/}}
{{- define "exam.name" -}}
{{- $name := ternary .Release.Name (printf "%s-exam" .Release.Name) (contains "exam" .Release.Name) | replace "." "-" -}}
{{- ternary $name (printf "%s-%s" (trunc 33 $name) (sha256sum $name | trunc 6)) (le (len $name) 40) -}}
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

{{/* Takes a list of the root context, a component and its own annotations. */}}
{{- define "exam.podMetadata" -}}
{{- $values := (first .).Values -}}
labels:
  {{- include "exam.componentSelector" (initial .) | nindent 2 }}
  {{- with $values.podLabels }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- with merge (last .) $values.podAnnotations }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* The plan's lines above its first table. */}}
{{- define "exam.planTop" -}}
{{- regexSplit "(?m)^\\s*\\[" (trimPrefix "\ufeff" .Values.plan) 2 | first -}}
{{- end }}

{{/* Whether the plan or the coordinator's extra arguments give a setting. Takes the root context and its name. */}}
{{- define "exam.isGiven" -}}
{{- $inPlan := regexMatch (printf "(?m)^\\s*%s\\s*=" (last .)) (include "exam.planTop" (first .)) -}}
{{- if or $inPlan (contains (printf "--%s" (last .)) (join " " (first .).Values.coordinator.extraArgs)) }}yes{{ end -}}
{{- end }}

{{/*
Takes a list of the root context and the names of the pod's own directories. Every pod also has a
/tmp, where what is long goes into files so that it does not fill the memory.
*/}}
{{- define "exam.mounts" -}}
{{- $mounts := append (first .).Values.extraVolumeMounts (dict "name" "scratch" "mountPath" "/tmp") -}}
{{- range rest . }}
{{- $mounts = append $mounts (dict "name" . "mountPath" (printf "/etc/exam/%s" .) "readOnly" true) }}
{{- end -}}
volumeMounts: {{- toYaml $mounts | nindent 2 }}
{{- end }}

{{/* Takes the same list. */}}
{{- define "exam.volumes" -}}
{{- $root := first . -}}
{{- $volumes := append $root.Values.extraVolumes (dict "name" "scratch" "emptyDir" (dict "sizeLimit" $root.Values.scratchSize)) -}}
{{- range rest . }}
{{- $source := dict "configMap" (dict "name" (printf "%s-%s" (include "exam.name" $root) .)) }}
{{- if eq . "key" }}
{{- $source = dict "secret" (dict "secretName" $root.Values.coordinator.signingKeySecret "defaultMode" 0440) }}
{{- else if eq . "tls" }}
{{- $source = dict "secret" (dict "secretName" $root.Values.proctor.tlsSecret "defaultMode" 0440) }}
{{- else if eq . "plan" }}
{{- $file := dict "path" "plan.toml" "fieldRef" (dict "fieldPath" "metadata.annotations['exam/plan']") }}
{{- $source = dict "downwardAPI" (dict "items" (list $file)) }}
{{- end }}
{{- $volumes = append $volumes (set $source "name" .) }}
{{- end -}}
volumes: {{- toYaml $volumes | nindent 2 }}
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

{{- define "exam.proctorEnv" -}}
{{- with .Values.useProctor.url -}}
- name: EXAM_PROCTOR
  value: {{ quote . }}
- name: EXAM_PROCTOR_TOKEN
  valueFrom:
    secretKeyRef:
      name: {{ quote $.Values.useProctor.tokenSecret }}
      key: token
{{- end }}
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
{{- include "exam.trustArgs" . }}
{{- end }}

{{- define "exam.trustArgs" -}}
{{- range $name, $_ := .Values.trust }}
- --trust=/etc/exam/trust/{{ $name }}
{{- end }}
{{- end }}
