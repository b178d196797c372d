#!/usr/bin/env bash
# Prints `tag symbol` for each function of fixtures/names/zoo.cpp, as clang names it for a target.
# Without arguments, rewrites the committed lists that `cargo test` reads.
# Usage: scripts/make-name-pairs.sh [CLANG TRIPLE]
set -euo pipefail
cd "$(dirname "$0")/../fixtures/names"

symbols() {
  # With -O1 but no passes, the constant is folded and nothing is inlined.
  "$1" --target="$2" -std=c++20 -w -O1 -Xclang -disable-llvm-passes -S -emit-llvm zoo.cpp -o - |
    awk '/^define/ { match($0, /@("[^"]+"|[^(]+)/); name = substr($0, RSTART + 1, RLENGTH - 1); gsub(/"/, "", name) }
         /call .*@tag\(i64 (noundef )?[0-9]+\)/ { match($0, /[0-9]+\)/); print substr($0, RSTART, RLENGTH - 1), name }' |
    LC_ALL=C sort -n
}

if [ $# -eq 2 ]; then
  symbols "$1" "$2"
else
  for triple in x86_64-linux-gnu x86_64-pc-windows-msvc i686-pc-windows-msvc x86_64-w64-windows-gnu arm64-apple-macos; do
    symbols clang-22 "$triple" >"$triple.txt"
  done
fi
