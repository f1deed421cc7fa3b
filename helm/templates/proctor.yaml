{{- if .Values.proctor.enabled }}
{{- $proctor := .Values.proctor }}
{{- $selector := include "exam.componentSelector" (list . "proctor") }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "exam.name" . }}
  labels: {{- include "exam.labels" . | nindent 4 }}
  annotations: {{- toYaml $proctor.service.annotations | nindent 4 }}
spec:
  {{- $ports := list (dict "name" "https" "port" 8700 "targetPort" "https") }}
  {{- merge (dict "selector" (fromYaml $selector)) $proctor.service.spec (dict "ports" $ports) | toYaml | nindent 2 }}
---
# Two proctors with one key could each sign a reply to one question. A StatefulSet starts no pod
# until the last has ended, and its claim outlives the release.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "exam.name" . }}
  labels: {{- include "exam.labels" . | nindent 4 }}
spec:
  replicas: 1
  serviceName: {{ include "exam.name" . }}
  # Otherwise a pod that cannot start would block the upgrade that mends it.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  volumeClaimTemplates:
    - metadata: { name: state }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: {{ $proctor.storage.size }} } }
        {{- with $proctor.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
  template:
    {{- $checksum := dict "checksum/settings" (list $proctor.endpoints .Values.trust | toJson | sha256sum) }}
    metadata: {{- include "exam.podMetadata" (list . "proctor" $checksum) | nindent 6 }}
    spec:
      {{- include "exam.pod" . | nindent 6 }}
      terminationGracePeriodSeconds: {{ add $proctor.graceSeconds 15 }}
      containers:
        - name: proctor
          {{- include "exam.container" . | nindent 10 }}
            - name: https
              containerPort: 8700
          args:
            - proctor
            - serve
            - --listen=0.0.0.0:8700
            - --tls-cert=/etc/exam/tls/tls.crt
            - --tls-key=/etc/exam/tls/tls.key
            - --endpoints=/etc/exam/endpoints/endpoints.toml
            - --metrics=0.0.0.0:9090
            - --grace={{ int $proctor.graceSeconds }}s
            {{- include "exam.trustArgs" . | nindent 12 }}
            {{- range $proctor.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- $own := dict "EXAM_LOG" .Values.logFormat "EXAM_PROCTOR_STATE" "/state/proctor" }}
            {{- include "exam.variables" (merge $own $proctor.env) | nindent 12 }}
          {{- include "exam.envFrom" $proctor.existingSecrets | nindent 10 }}
          # After a kill, a large ledger takes a while to open.
          startupProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 900
          # Callers cannot use up this port's connections.
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: https, scheme: HTTPS }
            timeoutSeconds: 5
          resources: {{- toYaml $proctor.resources | nindent 12 }}
          {{- include "exam.mounts" (list . "endpoints" "trust" "tls") | nindent 10 }}
            - { name: state, mountPath: /state }
      {{- include "exam.volumes" (list . "endpoints" "trust" "tls") | nindent 6 }}
{{- end }}
