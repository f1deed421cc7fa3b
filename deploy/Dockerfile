# From the top of the repository:
#   docker build -f deploy/Dockerfile --build-arg EXAM_COMMIT=$(git rev-parse HEAD) -t exam:0.1.0 .
FROM rust:1.95-bookworm AS build
ARG EXAM_COMMIT=unknown
WORKDIR /source
COPY . .
RUN cargo build --release --locked && deploy/make-root target/release/exam /image

FROM scratch
COPY --from=build /image/root /
COPY --from=build --chown=65532:65532 /image/data /data
USER 65532:65532
ENV EXAM_HOME=/data/key
WORKDIR /data
ENTRYPOINT ["/usr/local/bin/exam"]
