{{- if or .Values.worker.autoscaling.enabled .Values.grader.autoscaling.enabled }}
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: {{ include "exam.name" . }}
  labels: {{- include "exam.labels" . | nindent 4 }}
spec:
  secretTargetRef:
    - parameter: host
      name: {{ quote .Values.queue.existingSecret }}
      key: {{ quote .Values.keda.managementUrlKey }}
{{- with .Values.keda.authoritySecret }}
    - { parameter: ca, name: {{ quote . }}, key: ca.crt }
    - { parameter: tls, name: {{ include "exam.name" $ }}-keda, key: tls }
---
# KEDA ignores the authority unless it is also told this.
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "exam.name" $ }}-keda
  labels: {{- include "exam.labels" $ | nindent 4 }}
stringData: { tls: enable }
{{- end }}
{{- end }}
{{- range $component, $queues := dict "worker" "ask" "grader" "grade" }}
{{- $role := get $.Values $component }}
{{- if $role.autoscaling.enabled }}
{{- if lt (int $role.autoscaling.maxReplicas) (int $role.replicas) }}
{{- fail (printf "%s.autoscaling.maxReplicas is below %s.replicas" $component $component) }}
{{- end }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ include "exam.name" $ }}-{{ $component }}
  labels: {{- include "exam.labels" $ | nindent 4 }}
spec:
  scaleTargetRef:
    name: {{ include "exam.name" $ }}-{{ $component }}
  minReplicaCount: {{ $role.replicas }}
  maxReplicaCount: {{ $role.autoscaling.maxReplicas }}
  triggers:
    - type: rabbitmq
      authenticationRef:
        name: {{ include "exam.name" $ }}
      metadata:
        # Each sitting and model has a queue of its own, and only the management API can add them up.
        protocol: http
        useRegex: "true"
        queueName: '^exam\.{{ $queues }}\.'
        operation: sum
        pageSize: "500"
        mode: QueueLength
        value: {{ int $role.autoscaling.queueLength | quote }}
{{- end }}
{{- end }}
