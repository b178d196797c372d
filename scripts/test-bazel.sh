#!/usr/bin/env bash
# Builds examples/bazel in Bazel's sandbox, from two checkouts that share a cache. Needs Bazel 6, clang-22 and no network.
# It is not part of CI. BAZEL may name the program.
set -euo pipefail
cd "$(dirname "$0")/.."

root=$PWD
profport=${PROFPORT:-$root/target/debug/profport}
scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
export PATH=/usr/lib/llvm-22/bin:$PATH

# Bazel would download these, though the example uses neither.
mkdir -p "$scratch"/rules_{cc/cc,java/java}
touch "$scratch"/rules_{cc,java}/WORKSPACE "$scratch"/rules_{cc/cc,java/java}/BUILD
for rule in cc_{binary,library,test,import,toolchain,toolchain_suite}; do
  printf 'def %s(**all):\n    native.%s(**all)\n' "$rule" "$rule"
done >"$scratch/rules_cc/cc/defs.bzl"
for rule in java_{binary,library,import,runtime,toolchain}; do
  printf 'def %s(**all):\n    native.%s(**all)\n' "$rule" "$rule"
done >"$scratch/rules_java/java/defs.bzl"

train() {
  "$profport" train app.profpack --dir "$scratch/training" --run "$scratch/app $1" -- clang -O2 app.c -o "$scratch/app" &>/dev/null
}

# build TEXT: Bazel's summary of its actions must hold TEXT, and the object must have the counts.
build() {
  "${BAZEL:-bazel}" --batch --output_base="$PWD.base" build //:app --spawn_strategy=sandboxed --disk_cache="$scratch/cache" \
    --override_repository=rules_{cc="$scratch/rules_cc",java="$scratch/rules_java"} &>"$scratch/said" || { cat "$scratch/said"; exit 1; }
  grep -E "processes: .*$1" "$scratch/said" || { cat "$scratch/said"; exit 1; }
  "$profport" verify app.profpack bazel-bin/_objs/app/app*.o >/dev/null
  bazel-bin/app >/dev/null
}

for checkout in one two; do
  cp -r "$root/examples/bazel" "$scratch/$checkout"
  cd "$scratch/$checkout"
  train ''
  "$profport" shims app.profpack -o shims clang >/dev/null
done
cd "$scratch/one"
build '2 [a-z]*-sandbox'
cd "$scratch/two"
build '2 disk cache hit'
train longer
build '2 [a-z]*-sandbox'
echo "Bazel builds with the pack, shares its cache between checkouts, and compiles again for a new pack."
