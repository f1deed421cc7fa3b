{{- if not .Values.proctor.enabled }}
{{- $job := .Values.coordinator }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "exam.name" . }}-coordinator
  labels: {{- include "exam.labels" . | nindent 4 }}
spec:
  schedule: {{ quote $job.schedule }}
  timeZone: Etc/UTC
  suspend: {{ $job.suspend }}
  concurrencyPolicy: Forbid
  failedJobsHistoryLimit: {{ int .Values.failedJobsKept }}
  startingDeadlineSeconds: 7200
  jobTemplate:
    spec:
      backoffLimit: {{ int $job.retries }}
      # Over all retries, with an hour to seal and verify.
      activeDeadlineSeconds: {{ mul (add1 $job.deadlineHours) 3600 }}
      podFailurePolicy:
        rules:
          - action: Ignore
            onPodConditions:
              - type: DisruptionTarget
                status: "True"
          # A verdict, a gate and wrong usage come out the same on every try.
          - action: FailJob
            onExitCodes:
              operator: In
              values: [1, 2, 4, 64]
      template:
        {{- /* A job carries its plan, so that a retry still has it after an upgrade to another. */}}
        metadata: {{- include "exam.podMetadata" (list . "coordinator" (dict "exam/plan" .Values.plan)) | nindent 10 }}
        spec:
          {{- include "exam.pod" . | nindent 10 }}
          restartPolicy: Never
          containers:
            - name: coordinator
              {{- include "exam.container" . | nindent 14 }}
              args:
                - run
                - /etc/exam/plan/plan.toml
                {{- /* A flag outranks the plan, and may be given only once. */}}
                {{- range $setting, $hours := dict "patience" $job.patienceHours "deadline" $job.deadlineHours }}
                {{- if not (include "exam.isGiven" (list $ $setting)) }}
                - --{{ $setting }}={{ int $hours }}h
                {{- end }}
                {{- end }}
                {{- include "exam.jobArgs" . | nindent 16 }}
                {{- range $job.extraArgs }}
                - {{ quote . }}
                {{- end }}
              env:
                {{- include "exam.fleetEnv" . | nindent 16 }}
                {{- include "exam.proctorEnv" . | nindent 16 }}
                - name: EXAM_HOME
                  value: /etc/exam/key
                # The job's name ends in the minute that it was scheduled for.
                - name: EXAM_DATE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.labels['batch.kubernetes.io/job-name']
              {{- include "exam.envFrom" (list .Values.store.existingSecret) | nindent 14 }}
              resources: {{- toYaml $job.resources | nindent 16 }}
              {{- $directories := list . "plan" "trust" "key" }}
              {{- include "exam.mounts" $directories | nindent 14 }}
          {{- include "exam.volumes" $directories | nindent 10 }}
{{- end }}
