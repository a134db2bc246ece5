# Builds every artifact for every platform, and publishes nothing.
#
# This workflow has not yet run. `cargo xtask test release` checks it with actionlint.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: 1.95.0
  CARGO_INCREMENTAL: 0

defaults:
  run:
    shell: bash

jobs:
  linux:
    name: ${{ matrix.image }}, ${{ matrix.arch }}
    strategy:
      fail-fast: false
      matrix:
        # An old glibc, so that what is built there runs on all later ones, and musl.
        image: [manylinux_2_28, musllinux_1_2]
        arch: [x86_64, aarch64]
    runs-on: ${{ matrix.arch == 'aarch64' && 'ubuntu-24.04-arm' || 'ubuntu-24.04' }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # Not the job's `container`, since actions do not run on musl for ARM.
      - name: Build the binary, the wheels and the jar
        env:
          IMAGE: quay.io/pypa/${{ matrix.image }}_${{ matrix.arch }}
        run: >-
          docker run --rm --env RUSTUP_TOOLCHAIN --env CARGO_INCREMENTAL
          --volume "$PWD:$PWD" --workdir "$PWD" "$IMAGE" bash .github/build-in-container.sh
      # An upload would lose the binary's permission to run.
      - run: tar -czf dist.tar.gz dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.image }}_${{ matrix.arch }}
          path: dist.tar.gz

  hosted:
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: macos_arm64, os: macos-15, targets: cli python kotlin swift }
          - { name: macos_x86_64, os: macos-15-intel, targets: cli python kotlin swift }
          - { name: windows_x86_64, os: windows-2025, targets: cli python kotlin }
          # The npm package is the same for every platform.
          - { name: npm_and_swift_linux_x86_64, os: ubuntu-24.04, targets: wasm swift }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      # Each crate's licence files are links, which Windows would check out as text.
      - run: git config --global core.symlinks true
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/setup-python@v6
        if: contains(matrix.targets, 'python')
        with:
          python-version: "3.12"
      - uses: actions/setup-java@v5
        if: contains(matrix.targets, 'kotlin')
        with:
          distribution: temurin
          java-version: "17"
      - uses: actions/setup-node@v6
        if: contains(matrix.targets, 'wasm')
        with:
          node-version: "22"
      - name: Let xtask install wasm-opt from conda-forge
        if: contains(matrix.targets, 'wasm')
        run: echo "$CONDA/condabin" >> "$GITHUB_PATH"
      - run: cargo xtask dist ${{ matrix.targets }}
      - run: tar -czf dist.tar.gz dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.name }}
          path: dist.tar.gz
