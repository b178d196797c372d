#!/usr/bin/env bash
# Fuzzes each parser in turn, and fails if any input made one panic, hang or take over 2 GB.
#   tests/fuzz/run.sh [SECONDS [TARGET...]]     by default, 600 seconds for each of all targets
# Needs cargo-fuzz, Python and clang-22; stable Rust will do. Inputs and findings stay in target/fuzz.
set -euo pipefail
cd "$(dirname "$0")/../.."

seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]})) || targets=(indexed raw text rules binaries ir captures names packs receipts)
work=$PWD/target/fuzz
programs=$work/build/$(rustc --print host-tuple)/release

cargo build --locked
cp Cargo.lock tests/fuzz
cargo fuzz build --fuzz-dir tests/fuzz --target-dir "$work/build" --sanitizer none --codegen-units 16
tests/fuzz/seed.py target/debug/profport "$work/inputs"

# Most targets write files, which is quicker in memory.
scratch=$(mktemp -d -p /dev/shm 2>/dev/null || mktemp -d)
trap 'rm -rf "$scratch"' EXIT
TIMEFORMAT='  processor time: %0U s user, %0S s system'
status=0
for target in "${targets[@]}"; do
  rm -rf "$work/findings/$target"
  mkdir -p "$work/findings/$target"
  echo "$target"
  # With -fork the run goes on after a finding.
  time TMPDIR=$scratch "$programs/$target" "$work/inputs/$target" -max_total_time="$seconds" \
    -timeout=10 -rss_limit_mb=2048 -fork=1 -ignore_crashes=1 -artifact_prefix="$work/findings/$target/" \
    >"$work/$target.log" 2>&1 || status=1
  executions=$(sed -n 's/^#\([0-9]*\):.*/\1/p' "$work/$target.log" | tail -n 1)
  findings=$(find "$work/findings/$target" -type f | wc -l)
  echo "  $executions executions, $findings findings"
  ((findings == 0)) || status=1
done
exit "$status"
