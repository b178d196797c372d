# Sends the crate to crates.io when a release is published, if the repository has the secret CARGO_REGISTRY_TOKEN.
name: publish

on:
  release:
    types: [published]

permissions:
  contents: read

jobs:
  publish:
    runs-on: ubuntu-24.04
    env:
      HAS_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN != '' }}
    steps:
      - uses: actions/checkout@v7
      - name: Tell cargo binstall where the archives are
        run: |
          sed -i -e '/^repository = /d' -e "/^\[package\]/a repository = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\"" Cargo.toml
      - name: Publish
        if: env.HAS_TOKEN == 'true'
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
        run: |
          rustup toolchain install 1.100 --profile minimal --no-self-update
          cargo +1.100 publish --locked --allow-dirty
