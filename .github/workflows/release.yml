# A version tag becomes a release. Nothing is public, and `v1` stays where it is, until every binary is built.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions: {}

concurrency:
  group: release

env:
  GH_REPO: ${{ github.repository }}
  RUSTUP_TOOLCHAIN: "1.95"
  TAG: ${{ github.ref_name }}

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/ci.yml
    permissions:
      contents: read

  draft:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: write # the draft
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Check that the tag is the version, and take its notes from the changelog
        run: |
          grep --line-regexp --fixed-strings "version = \"${TAG#v}\"" Cargo.toml
          awk -v version="${TAG#v}" '/^## / { inside = ($2 == version); next } inside' CHANGELOG.md > notes.md
          test -s notes.md
      - run: gh release view "$TAG" || gh release create "$TAG" --draft --verify-tag --title "$TAG" --notes-file notes.md
        env:
          GH_TOKEN: ${{ github.token }}

  build:
    name: ${{ matrix.target }}
    needs: draft
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    permissions:
      attestations: write # the provenance
      contents: write # the upload
      id-token: write # the provenance's signature
    env:
      TARGET: ${{ matrix.target }}
      SUFFIX: ${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
          cargo build --release --locked -p swarm-cli --target "$TARGET"
          tar -czf "swarm-$TARGET.tar.gz" LICENSE -C "target/$TARGET/release" "swarm$SUFFIX"
      - uses: actions/attest-build-provenance@977bb373ede98d70efdf65b84cb5f73e068dcc2a # v3
        with:
          subject-path: swarm-${{ matrix.target }}.tar.gz
      - run: gh release upload "$TAG" "swarm-$TARGET.tar.gz" --clobber
        env:
          GH_TOKEN: ${{ github.token }}

  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write # the release and the major tag
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - name: Add the checksums, and publish
        run: |
          gh release download "$TAG" --pattern 'swarm-*'
          sha256sum swarm-* > SHA256SUMS
          gh release upload "$TAG" SHA256SUMS --clobber
          gh release edit "$TAG" --draft=false
      - name: Move the major tag, which workflows name
        run: |
          major="${TAG%%.*}"
          if gh api --silent "repos/$GH_REPO/git/ref/tags/$major"; then
            gh api --silent --method PATCH "repos/$GH_REPO/git/refs/tags/$major" -f sha="$GITHUB_SHA" -F force=true
          else
            gh api --silent "repos/$GH_REPO/git/refs" -f ref="refs/tags/$major" -f sha="$GITHUB_SHA"
          fi
