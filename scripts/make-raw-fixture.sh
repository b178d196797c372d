#!/usr/bin/env bash
# Regenerates fixtures/raw/shapes.profraw: a real raw profile with all three kinds of value site and a trace.
set -euo pipefail
cd "$(dirname "$0")/../fixtures/raw"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

clang-22 -O1 -fno-rtti -fno-exceptions -fuse-ld=lld -Wl,--build-id -fprofile-generate \
  -mllvm -enable-vtable-value-profiling -mllvm -pgo-temporal-instrumentation shapes.cpp -o "$work/shapes"
LLVM_PROFILE_FILE=shapes.profraw "$work/shapes"
