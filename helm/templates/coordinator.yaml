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
  startingDeadlineSeconds: 7200
  jobTemplate:
    spec:
      backoffLimit: {{ $job.retries }}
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
        metadata:
          labels: {{- include "exam.podLabels" (list . "coordinator") | nindent 12 }}
        spec:
          {{- include "exam.pod" . | nindent 10 }}
          restartPolicy: Never
          containers:
            - name: coordinator
              {{- include "exam.container" . | nindent 14 }}
              args:
                - run
                - /etc/exam/plan/plan.toml
                - --patience={{ $job.patienceHours }}h
                - --deadline={{ $job.deadlineHours }}h
                {{- include "exam.jobArgs" . | nindent 16 }}
                {{- range $job.extraArgs }}
                - {{ quote . }}
                {{- end }}
              env:
                {{- include "exam.fleetEnv" . | nindent 16 }}
                - name: EXAM_HOME
                  value: /etc/exam/key
                # The job's name ends in the minute that it was scheduled for.
                - name: EXAM_DATE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.labels['batch.kubernetes.io/job-name']
              {{- include "exam.envFrom" (list .Values.store.existingSecret) | nindent 14 }}
              resources: {{- toYaml $job.resources | nindent 16 }}
              volumeMounts:
                - { name: plan, mountPath: /etc/exam/plan, readOnly: true }
                - { name: trust, mountPath: /etc/exam/trust, readOnly: true }
                - { name: key, mountPath: /etc/exam/key, readOnly: true }
          volumes:
            - name: plan
              configMap:
                name: {{ include "exam.name" . }}-plan
            - name: trust
              configMap:
                name: {{ include "exam.name" . }}-trust
            - name: key
              secret:
                secretName: {{ quote $job.signingKeySecret }}
                defaultMode: 288 # r--r-----
