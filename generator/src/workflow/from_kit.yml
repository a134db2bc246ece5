# Unless this repository has Surefoot's kit as the project's `runtime`, set two repository variables:
# SUREFOOT_KIT_URL, where the kit's `.tar.gz` can be downloaded, and SUREFOOT_KIT_SHA256, its checksum.
---
      - name: Get Surefoot
        env:
          URL: ${{ vars.SUREFOOT_KIT_URL }}
          SHA256: ${{ vars.SUREFOOT_KIT_SHA256 }}
        run: |
          kit=$(realpath -m -- "${RUNTIME_FOLDER:-$RUNNER_TEMP/surefoot}")
          if [ ! -f "$kit/kit.json" ]; then
            : "${URL:?set the repository variable SUREFOOT_KIT_URL}"
            : "${SHA256:?set the repository variable SUREFOOT_KIT_SHA256}"
            archive="$RUNNER_TEMP/kit.tar.gz"
            curl --fail --silent --show-error --location --output "$archive" --url "$URL"
            echo "$SHA256  $archive" | sha256sum --check --quiet --strict
            mkdir -p "$kit"
            tar --extract --gzip --file "$archive" --strip-components 1 --directory "$kit"
          fi
          echo "SUREFOOT_KIT=$kit" >> "$GITHUB_ENV"
          echo "$kit/cli/linux-$(uname -m)-gnu" >> "$GITHUB_PATH"
