name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      # Other people's proofs and tokens are not kept in this repository.
      - uses: actions/checkout@v4
        if: vars.INTEROP_REPOSITORY
        with:
          repository: ${{ vars.INTEROP_REPOSITORY }}
          path: target/interop
      - run: rustup default 1.95 && rustup component add clippy rustfmt
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" .ci/run
        env:
          EXAM_INTEROP: ${{ vars.INTEROP_REPOSITORY && format('{0}/target/interop', github.workspace) || 'none' }}
          # A runner has little disk, and builds only once.
          CARGO_INCREMENTAL: "0"

  binaries:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    # The image's builder: its glibc is older than the runner's, so the binaries run in more places.
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
        # Cargo cannot install from a shallow clone.
        with:
          fetch-depth: 0
      - run: git config --global --add safe.directory "$PWD" && scripts/release
      - uses: actions/upload-artifact@v4
        with:
          name: exam-${{ runner.arch }}
          path: target/dist/*

  image:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: docker build -f deploy/Dockerfile --build-arg "EXAM_COMMIT=$GITHUB_SHA" -t exam .
      - run: docker run --rm --read-only exam selftest
      - run: docker save exam | gzip > exam-image.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: exam-image
          path: exam-image.tar.gz
