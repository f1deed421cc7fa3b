{{- if and .Values.verify.enabled (not .Values.proctor.enabled) }}
{{- $job := .Values.verify }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "exam.name" . }}-verify
  labels: {{- include "exam.labels" . | nindent 4 }}
spec:
  schedule: {{ quote $job.schedule }}
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  failedJobsHistoryLimit: {{ int .Values.failedJobsKept }}
  jobTemplate:
    spec:
      completionMode: Indexed
      completions: {{ $job.shards }}
      parallelism: {{ min $job.parallelism $job.shards }}
      backoffLimitPerIndex: 2
      activeDeadlineSeconds: {{ mul $job.deadlineHours 3600 }}
      podFailurePolicy:
        rules:
          - action: Ignore
            onPodConditions:
              - type: DisruptionTarget
                status: "True"
          # The other shards go on, and the job fails at the end.
          - action: FailIndex
            onExitCodes:
              operator: In
              values: [1, 2, 64]
      template:
        metadata: {{- include "exam.podMetadata" (list . "verify" dict) | nindent 10 }}
        spec:
          {{- include "exam.pod" . | nindent 10 }}
          restartPolicy: Never
          containers:
            - name: verify
              {{- include "exam.container" . | nindent 14 }}
              args:
                - verify
                - $(EXAM_STORE)
                - --shard=$(SHARD)/{{ $job.shards }}
                {{- if not $job.failOnUnsealed }}
                - --allow-unsealed
                {{- end }}
                {{- include "exam.jobArgs" . | nindent 16 }}
                {{- range $job.extraArgs }}
                - {{ quote . }}
                {{- end }}
              env:
                {{- include "exam.storeEnv" . | nindent 16 }}
                - name: SHARD
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
              {{- include "exam.envFrom" (list ($job.existingSecret | default .Values.store.existingSecret)) | nindent 14 }}
              resources: {{- toYaml $job.resources | nindent 16 }}
              {{- include "exam.mounts" (list . "trust") | nindent 14 }}
          {{- include "exam.volumes" (list . "trust") | nindent 10 }}
{{- end }}
