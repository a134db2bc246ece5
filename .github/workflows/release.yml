# Builds the kit for every platform, and publishes nothing.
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
  macos:
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: macos-aarch64, os: macos-15, targets: cli python kotlin swift }
          # A kit has one Swift library for macOS.
          - { name: macos-x86_64, os: macos-15-intel, targets: cli python kotlin }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
      - run: cargo xtask dist ${{ matrix.targets }} --platform all
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.name }}
          path: dist

  kit:
    name: Linux, Windows, and the kit
    needs: macos
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
      - uses: actions/setup-node@v6
        with:
          node-version: "22"
      - name: Let xtask install wasm-opt from conda-forge
        run: echo "$CONDA/condabin" >> "$GITHUB_PATH"
      - run: cargo xtask dist
      - uses: actions/download-artifact@v7
        with:
          pattern: macos-*
          path: ${{ runner.temp }}/kits
      - run: cargo xtask pack "$RUNNER_TEMP"/kits/*
      - uses: actions/upload-artifact@v7
        with:
          name: kit
          path: dist/surefoot-kit-*.tar.gz
