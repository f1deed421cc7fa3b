rule_files: [../files/proctor-rules.yaml]
tests:
  - interval: 1m
    input_series:
      - { series: 'exam_proctor_calls_in_flight{namespace="exams", job="exam"}', values: 3x30 stale }
      - { series: 'exam_proctor_unstored_calls{namespace="exams", job="exam"}', values: 0x10 3x19 stale }
    alert_rule_test:
      - { eval_time: 12m, alertname: ExamProctorCannotWrite }
      - eval_time: 20m
        alertname: ExamProctorCannotWrite
        exp_alerts:
          - exp_labels: { namespace: exams, job: exam, severity: critical }
            exp_annotations: { summary: Replies wait in memory for a ledger that cannot be written }
      - { eval_time: 35m, alertname: ExamProctorDown }
      - eval_time: 45m
        alertname: ExamProctorDown
        exp_alerts:
          - exp_labels: { job: exam, severity: critical }
            exp_annotations: { summary: The proctor is not running }
