  # On crates.io, add this workflow and its environment as a trusted publisher of each crate.
  crates:
    if: github.event_name == 'push'
    needs: package
    runs-on: ubuntu-latest
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: packages
      - uses: rust-lang/crates-io-auth-action@v1
        id: auth
      - name: Publish to crates.io
        env:
          CARGO_REGISTRY_TOKEN: ${{ steps.auth.outputs.token }}
        run: |
          cd rust/*/
          # The runtime's crates have Surefoot's version, so an earlier release may have published them.
          skipped=()
          for crate in $(cargo metadata --no-deps --format-version 1 | jq -r '.packages[] | select(.manifest_path | test("/runtime/[^/]+/Cargo.toml$")) | "\(.name)@\(.version)"'); do
            if (cd "$RUNNER_TEMP" && cargo info --registry crates-io "$crate" > /dev/null 2>&1); then
              skipped+=(--exclude "${crate%@*}")
            fi
          done
          cargo publish --workspace "${skipped[@]}"
