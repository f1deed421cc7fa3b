# The jobs' pods are short-lived, so the rules look back over the series that they left.
# Each keeps the namespace and the job, which tell releases apart and which Alertmanager routes by.
groups:
  - name: exam
    rules:
      # When a sitting last finished, or else when a pod was first seen. It carries itself forward,
      # since the Prometheus operator keeps only a day of history.
      - record: exam:waiting_since_timestamp_seconds
        expr: |
          max by (namespace, job) (max_over_time(exam_sitting_finished_timestamp_seconds{job="exam"}[1d]))
          or max by (namespace, job) (last_over_time(exam:waiting_since_timestamp_seconds{job="exam"}[1d]))
          or max by (namespace, job) (exam_build_info{job="exam"}) * time()
      - alert: ExamNoSittingFinished
        # Two hours allow for a sitting that runs long.
        expr: time() - exam:waiting_since_timestamp_seconds{job="exam"} > 26 * 3600
        labels: { severity: warning }
        annotations: { summary: No sitting has finished in a day }
      - alert: ExamModelLeftOpen
        expr: |
          max by (namespace, job, model) (max_over_time(exam_model_left_open_timestamp_seconds{job="exam"}[1d]))
          > on () group_left ()
          (max(max_over_time(exam_sitting_finished_timestamp_seconds{job="exam"}[1d])) or vector(0))
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.model }} was left open" }
      - alert: ExamDeadLetters
        expr: sum by (namespace, job) (max_over_time(exam_dead_letters_total{job="exam"}[6h])) > 0
        labels: { severity: warning }
        annotations: { summary: Tasks were delivered too often and set aside }
      - alert: ExamFolderRejected
        expr: sum by (namespace, job) (max_over_time(exam_folders_total{job="exam", verdict="REJECT"}[1d])) > 0
        labels: { severity: critical }
        annotations: { summary: A stored folder is rejected }
      - alert: ExamBacklogStalled
        expr: |
          sum by (namespace, job) (exam_backlog_questions{job="exam"}) > 0
          unless sum by (namespace, job) (changes(exam_backlog_questions{job="exam"}[15m])) > 0
        for: 30m
        labels: { severity: warning }
        annotations: { summary: Questions are waiting and none is being marked }
