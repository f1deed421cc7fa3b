{{- if not .Values.proctor.enabled }}
{{- range $component := list "worker" "grader" }}
{{- $role := get $.Values $component }}
{{- $isWorker := eq $component "worker" }}
{{- $selector := include "exam.componentSelector" (list $ $component) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "exam.name" $ }}-{{ $component }}
  labels: {{- include "exam.labels" $ | nindent 4 }}
spec:
  {{- if not $role.autoscaling.enabled }}
  replicas: {{ $role.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    {{- $annotations := ternary (dict "checksum/endpoints" (sha256sum $.Values.worker.endpoints)) dict $isWorker }}
    metadata: {{- include "exam.podMetadata" (list $ $component $annotations) | nindent 6 }}
    spec:
      {{- include "exam.pod" $ | nindent 6 }}
      terminationGracePeriodSeconds: {{ add $role.graceSeconds 15 }}
      containers:
        - name: {{ $component }}
          {{- include "exam.container" $ | nindent 10 }}
          args:
            - {{ $component }}
            - --metrics=0.0.0.0:9090
            - --grace={{ int $role.graceSeconds }}s
            {{- if $isWorker }}
            - --endpoints=/etc/exam/endpoints/endpoints.toml
            {{- end }}
          env:
            {{- include "exam.fleetEnv" $ | nindent 12 }}
            {{- if $isWorker }}{{ include "exam.proctorEnv" $ | nindent 12 }}{{ end }}
            {{- include "exam.variables" $role.env | nindent 12 }}
          {{- include "exam.envFrom" (prepend ($role.existingSecrets | default list) $.Values.store.existingSecret) | nindent 10 }}
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            timeoutSeconds: 5
          resources: {{- toYaml $role.resources | nindent 12 }}
          {{- $directories := ternary (list $ "endpoints") (list $) $isWorker }}
          {{- include "exam.mounts" $directories | nindent 10 }}
      {{- include "exam.volumes" $directories | nindent 6 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "exam.name" $ }}-{{ $component }}
  labels: {{- include "exam.labels" $ | nindent 4 }}
spec:
  maxUnavailable: {{ $role.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- $selector | nindent 6 }}
{{- end }}
{{- end }}
