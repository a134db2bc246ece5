# Surefoot is on no public registry, so it is built from source. Unless this repository has that
# source as the project's `runtime`, set two repository variables: SUREFOOT_GIT_URL, the URL of a
# clone that you trust, and SUREFOOT_GIT_COMMIT, the full hash of the commit to build.
---
      - name: Get Surefoot
        id: source
        env:
          URL: ${{ vars.SUREFOOT_GIT_URL }}
          COMMIT: ${{ vars.SUREFOOT_GIT_COMMIT }}
        run: |
          source=$(realpath -m -- "${RUNTIME_FOLDER:-$RUNNER_TEMP/surefoot}")
          if [ ! -d "$source/cli" ]; then
            git init --quiet "$source"
            git -C "$source" fetch --quiet --depth 1 -- \
              "${URL:?set the repository variable SUREFOOT_GIT_URL}" \
              "${COMMIT:?set the repository variable SUREFOOT_GIT_COMMIT}"
            git -C "$source" checkout --quiet FETCH_HEAD
          fi
          echo "folder=$source" >> "$GITHUB_OUTPUT"
          echo "tree=$(git -C "$source" rev-parse HEAD:./)" >> "$GITHUB_OUTPUT"
          echo "$RUNNER_TEMP/tools/bin" >> "$GITHUB_PATH"

      - uses: actions/cache@v5
        id: cache
        with:
          path: ${{ runner.temp }}/tools
          key: surefoot-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.tree }}

      - name: Build Surefoot
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          SOURCE: ${{ steps.source.outputs.folder }}
        run: cargo install --locked --path "$SOURCE/cli" --root "$RUNNER_TEMP/tools"
