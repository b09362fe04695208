# Publishes the binaries and the container image for a tag such as v1.2.3.
name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

env:
  GH_TOKEN: ${{ github.token }}
  GH_REPO: ${{ github.repository }}

jobs:
  draft:
    runs-on: ubuntu-latest
    permissions: {contents: write}
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - name: Check that the tag is the version in Cargo.toml
        run: test "$GITHUB_REF_NAME" = "v$(scripts/dist.sh version)"
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes

  binary:
    needs: draft
    strategy:
      matrix:
        # A binary needs a C library as new as the one that it was built with, so Linux is the oldest on offer.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest]
    runs-on: ${{ matrix.runner }}
    permissions: {contents: write}
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - run: rustup default "$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)"
      - run: make dist
        env: {GH_TOKEN: ""}
      - run: gh release upload "$GITHUB_REF_NAME" target/dist/* --clobber

  image:
    needs: draft
    runs-on: ubuntu-latest
    permissions: {contents: read, packages: write}
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - name: Build and push
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}
          docker build --file deploy/Dockerfile --tag "$image" .
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker push "$image"

  publish:
    needs: [binary, image]
    runs-on: ubuntu-latest
    permissions: {contents: write}
    steps:
      - run: gh release edit "$GITHUB_REF_NAME" --draft=false
