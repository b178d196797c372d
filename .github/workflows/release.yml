# Builds profport for Linux, Windows and macOS when a version is tagged, and drafts a release of the archives.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, container: "rust:1.100-bookworm" }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, container: "rust:1.100-bookworm" }
          - { runner: windows-2022, target: x86_64-pc-windows-msvc }
          - { runner: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    # A binary that is linked against the runner's glibc 2.39 does not start on older distributions.
    container: ${{ matrix.container }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
      - name: Install Rust
        run: rustup toolchain install 1.100 --profile minimal --target "$TARGET" --no-self-update
      - name: Build
        run: cargo +1.100 build --locked --release --target "$TARGET"
      - name: Do the main job once
        run: |
          profport=target/$TARGET/release/profport
          "$profport" remap fixtures/calc/linux.profdata fixtures/calc/windows-instrumented.dll -o windows.profdata
          "$profport" check windows.profdata fixtures/calc/windows-instrumented.dll --max-loss 55
          "$profport" use examples/app/app.profpack --max-loss 10 -- cargo +1.100 build --release --manifest-path examples/app/Cargo.toml
      - name: Pack
        run: |
          name=profport-${GITHUB_REF_NAME//\//-}-$TARGET
          profport=target/$TARGET/release/profport
          if [[ $RUNNER_OS == Windows ]]; then profport+=.exe; fi
          if [[ $GITHUB_REF_TYPE == tag && $("$profport" --version) != "profport ${GITHUB_REF_NAME#v}" ]]; then
            echo "The tag is not the version in Cargo.toml, so cargo binstall would not find these archives." >&2
            exit 1
          fi
          mkdir -p "$name/completions" dist
          cp "$profport" README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT cmake/Profport.cmake "$name"
          "$profport" man -o "$name/man1"
          for shell in bash zsh fish powershell; do
            "$profport" completions "$shell" -o "$name/completions/profport.$shell"
          done
          if [[ $RUNNER_OS == Windows ]]; then 7z a "dist/$name.zip" "$name"; else tar -czf "dist/$name.tar.gz" "$name"; fi
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist/

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum profport-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" profport-* SHA256SUMS --repo "$GITHUB_REPOSITORY" --draft --generate-notes
