# Runs the tests that need Rust alone, and the README's two commands, on each kind of host. On Linux it also runs all of .ci/run.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, windows-2022, macos-15]
    runs-on: ${{ matrix.runner }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.100 --profile minimal --no-self-update && rustup default 1.100
      - run: cargo test --locked
      - run: cargo install --locked --debug --path .
      - name: Build with the pack that was trained on Linux
        working-directory: examples/app
        run: profport use app.profpack --max-loss 10 -- cargo build --release
      - name: Train here, and build again
        working-directory: examples/app
        run: |
          profport train app.profpack -- cargo run --release
          profport use app.profpack -- cargo build --release
          profport check app.profpack
      - name: The same with clang
        working-directory: examples/bazel
        run: |
          profport train app.profpack -- sh -c 'clang -O2 app.c -o app.exe && ./app.exe'
          profport use app.profpack --max-loss 1 -- sh -c 'clang -O2 -c app.c'
        # Ubuntu's runner has no profile runtime for its clang.
        if: runner.os != 'Linux'

  compilers:
    runs-on: ubuntu-24.04
    container: rust:1.100-bookworm
    steps:
      - uses: actions/checkout@v7
      - name: Install what .ci/run expects
        run: |
          apt-get update && apt-get install -y --no-install-recommends bzip2 python3-pip
          curl -fsSL https://micro.mamba.pm/api/micromamba/linux-64/latest | tar -xj -C /usr/local bin/micromamba
          rustup component add clippy rustfmt
          git config --global --add safe.directory "$PWD"
      - run: .ci/run
