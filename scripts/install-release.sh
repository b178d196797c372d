#!/usr/bin/env bash
# The work of action.yml: downloads this runner's archive of a release, checks it, and adds it to the PATH.
set -euo pipefail

case $RUNNER_OS-$RUNNER_ARCH in
  Linux-X64) target=x86_64-unknown-linux-gnu ;;
  Linux-ARM64) target=aarch64-unknown-linux-gnu ;;
  Windows-X64) target=x86_64-pc-windows-msvc ;;
  macOS-ARM64) target=aarch64-apple-darwin ;;
  *)
    echo "There is no release of profport for $RUNNER_OS on $RUNNER_ARCH. Use cargo install." >&2
    exit 1
    ;;
esac
tag=${VERSION:-}
if [[ -z $tag && ${REF:-} == v*.*.* ]]; then tag=$REF; fi

mkdir -p "$RUNNER_TEMP/profport"
cd "$RUNNER_TEMP/profport"
gh release download ${tag:+"$tag"} --repo "${REPOSITORY:-$GITHUB_REPOSITORY}" --clobber --pattern "profport-*-$target.*" --pattern SHA256SUMS
archive=$(echo profport-*-"$target".*)
if command -v sha256sum >/dev/null; then check=(sha256sum); else check=(shasum -a 256); fi
grep -F -- "$archive" SHA256SUMS | "${check[@]}" -c -
if [[ $archive == *.zip ]]; then unzip -qo "$archive"; else tar -xzf "$archive"; fi
echo "$RUNNER_TEMP/profport/${archive%-"$target".*}-$target" >>"$GITHUB_PATH"
