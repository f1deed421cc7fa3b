groups:
  - name: exam-proctor
    rules:
      - alert: ExamProctorDown
        expr: absent(exam_proctor_calls_in_flight{job="exam"})
        for: 10m
        labels: { severity: critical }
        annotations: { summary: The proctor is not running }
      - alert: ExamProctorCannotWrite
        expr: sum by (namespace, job) (exam_proctor_unstored_calls{job="exam"}) > 0
        for: 5m
        labels: { severity: critical }
        annotations: { summary: Replies wait in memory for a ledger that cannot be written }
