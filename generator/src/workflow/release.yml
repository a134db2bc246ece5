# Builds the SDKs' packages, and publishes them when a tag such as `v1.4.0` is pushed. When it is run
# by hand, it only builds them. A comment on each job says what its registry needs.
#
%ABOUT%
name: Release the SDKs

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
  # This job runs the compilers and their dependencies, so it has no credentials.
  package:
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash
        working-directory: %FOLDER%
    env:
      RUNTIME_FOLDER: %RUNTIME%
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          submodules: true

%SUREFOOT%

      # The runner is told to take no commands from what is printed, which may quote the document.
      - name: Build the packages
        run: |
          token=$(openssl rand -hex 16)
          echo "::stop-commands::$token"
          trap 'echo "::$token::"' EXIT
          exec 2>&1
          [ -z "$RUNTIME_FOLDER" ] || surefoot generate --check
          out="$RUNNER_TEMP/packages"
          mkdir -p "$out"
          surefoot package --runtime "$SUREFOOT_KIT" --out "$out" --json > "$out/packages.json" ||
            { jq -r .message "$out/packages.json"; exit 1; }

      - name: Check the tag
        if: github.event_name == 'push'
        run: |
          jq -e --arg tag "$GITHUB_REF_NAME" 'any(.packages[]; "v" + .version == $tag)' "$RUNNER_TEMP/packages/packages.json" ||
            { echo "No package has the version of this tag. Run 'surefoot release' first."; exit 1; }

      - uses: actions/upload-artifact@v7
        with:
          name: packages
          path: ${{ runner.temp }}/packages
          if-no-files-found: error
