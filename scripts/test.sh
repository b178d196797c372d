#!/usr/bin/env bash
# Runs every test: those that need Rust alone, then those that need compilers, then those that need the corpus.
# Arguments go to each test binary, so a word selects tests by name.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo test --locked -- "$@"
cargo test --locked --test compilers -- "$@"

data=${PROFPORT_TEST_DATA:-../shared}
if [[ -d $data/corpus ]]; then
  cargo test --locked --test corpus -- "$@"
else
  echo "The corpus tests did NOT run: there is no $data/corpus. Set PROFPORT_TEST_DATA to the folder that holds it." >&2
fi
