#!/usr/bin/env bash
# Installs the last commit as users do, from the packaged crate and from a git URL, and does the main job with
# each binary outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."

root=$PWD
largest_package=1000000
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# This is a test of what is packaged, so both installs share the dependencies that the tests have built.
export CARGO_TARGET_DIR=$root/target
install=(cargo install --quiet --locked --debug)

git clone --quiet "$root" "$scratch/checkout"
cd "$scratch"
rm -rf "$CARGO_TARGET_DIR/package"
(cd checkout && cargo package --quiet --locked --no-verify)
package=("$CARGO_TARGET_DIR"/package/profport-*.crate)
size=$(wc -c <"${package[0]}")
echo "The package has $size bytes."
((size <= largest_package))

mkdir unpacked
tar -xzf "${package[0]}" -C unpacked --strip-components 1
"${install[@]}" --root from-package --path unpacked
"${install[@]}" --root from-git --git "file://$scratch/checkout" profport
cp checkout/fixtures/calc/{linux.profdata,windows-instrumented.dll} .
rm -rf checkout unpacked

for profport in from-{package,git}/bin/profport; do
  "$profport" remap linux.profdata windows-instrumented.dll --rules linux-to-msvc >/dev/null
  "$profport" check linux.remapped.profdata windows-instrumented.dll --strict --max-loss 55 >/dev/null
  echo "$profport does the main job."
done
