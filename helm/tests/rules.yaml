# For `promtool test rules`: each alert fires, and stays quiet when it should.
rule_files: [../files/rules.yaml]
evaluation_interval: 5m
tests:
  - interval: 5m
    input_series:
      - { series: 'exam_build_info{namespace="exams", job="exam"}', values: 1x700 }
      - { series: 'exam_sitting_finished_timestamp_seconds{namespace="exams", job="exam"}', values: _x324 97200 stale }
    alert_rule_test:
      - { eval_time: 25h, alertname: ExamNoSittingFinished }
      - eval_time: 26h30m
        alertname: ExamNoSittingFinished
        exp_alerts: &none-finished
          - exp_labels: { namespace: exams, job: exam, severity: warning }
            exp_annotations: { summary: No sitting has finished in a day }
      - { eval_time: 50h, alertname: ExamNoSittingFinished }
      - { eval_time: 54h, alertname: ExamNoSittingFinished, exp_alerts: *none-finished }

  # Every pod is gone after the first hour.
  - interval: 5m
    input_series:
      - { series: 'exam_build_info{namespace="exams", job="exam"}', values: 1x12 stale }
    alert_rule_test:
      - { eval_time: 72h, alertname: ExamNoSittingFinished, exp_alerts: *none-finished }

  - interval: 5m
    input_series:
      - { series: 'exam_model_left_open_timestamp_seconds{namespace="exams", job="exam", model="m"}', values: _ 300 stale }
      - { series: 'exam_sitting_finished_timestamp_seconds{namespace="exams", job="exam"}', values: _x24 7200 stale }
    alert_rule_test:
      - eval_time: 1h
        alertname: ExamModelLeftOpen
        exp_alerts:
          - exp_labels: { namespace: exams, job: exam, severity: warning, model: m }
            exp_annotations: { summary: m was left open }
      - { eval_time: 3h, alertname: ExamModelLeftOpen }

  - interval: 5m
    input_series:
      - { series: 'exam_dead_letters_total{namespace="exams", job="exam"}', values: 0x5 1 stale }
      - { series: 'exam_folders_total{namespace="exams", job="exam", verdict="ACCEPT"}', values: 0+9x5 }
      - { series: 'exam_folders_total{namespace="exams", job="exam", verdict="REJECT"}', values: _x6 1 stale }
    alert_rule_test:
      - { eval_time: 20m, alertname: ExamDeadLetters }
      - { eval_time: 20m, alertname: ExamFolderRejected }
      - eval_time: 2h
        alertname: ExamDeadLetters
        exp_alerts:
          - exp_labels: { namespace: exams, job: exam, severity: warning }
            exp_annotations: { summary: Tasks were delivered too often and set aside }
      - eval_time: 2h
        alertname: ExamFolderRejected
        exp_alerts:
          - exp_labels: { namespace: exams, job: exam, severity: critical }
            exp_annotations: { summary: A stored folder is rejected }

  - interval: 5m
    input_series:
      - { series: 'exam_backlog_questions{namespace="exams", job="exam", model="m"}', values: 500-10x12 380x24 0x24 }
    alert_rule_test:
      - { eval_time: 1h, alertname: ExamBacklogStalled }
      - eval_time: 2h
        alertname: ExamBacklogStalled
        exp_alerts:
          - exp_labels: { namespace: exams, job: exam, severity: warning }
            exp_annotations: { summary: Questions are waiting and none is being marked }
      - { eval_time: 5h, alertname: ExamBacklogStalled }
