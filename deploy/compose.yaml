# A whole fleet on one machine, and a sitting of the controls:
#   docker compose -f deploy/compose.yaml run --build --rm sitting
#   docker compose -f deploy/compose.yaml down --volumes
# The passwords are for this trial only; no port is published.
name: exam

x-exam: &exam
  build: { context: .., dockerfile: deploy/Dockerfile }
  read_only: true
  cap_drop: [ALL]
  environment:
    EXAM_QUEUE: amqp://exam:trial-password@rabbitmq
    EXAM_STORE: s3://exams
    AWS_ENDPOINT: http://minio:9000
    AWS_ACCESS_KEY_ID: exam
    AWS_SECRET_ACCESS_KEY: trial-password
  depends_on: &services
    rabbitmq: { condition: service_healthy }
    minio: { condition: service_healthy }

services:
  rabbitmq:
    image: rabbitmq:4.2
    environment: { RABBITMQ_DEFAULT_USER: exam, RABBITMQ_DEFAULT_PASS: trial-password }
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/5672"]
      interval: 2s
      retries: 60

  minio:
    image: quay.io/minio/minio:RELEASE.2025-01-20T14-49-07Z
    # A directory at the top of the drive is a bucket.
    entrypoint: [sh, -c, mkdir -p /data/exams && exec minio server /data]
    environment: { MINIO_ROOT_USER: exam, MINIO_ROOT_PASSWORD: trial-password }
    volumes: [bucket:/data]
    healthcheck:
      test: [CMD, mc, ready, local]
      interval: 2s
      retries: 60

  worker:
    <<: *exam
    command: [worker]
    deploy: { replicas: 2 }
    # Long replies are received into files.
    tmpfs: [/tmp]
    stop_grace_period: 30s

  grader:
    <<: *exam
    command: [grader]

  sitting:
    <<: *exam
    command: [run, --binder=local, --model=control/solver, --model=control/guess, --questions=200]
    volumes: [key:/data]
    depends_on:
      <<: *services
      worker: { condition: service_started }
      grader: { condition: service_started }

volumes:
  bucket:
  key:
