  # On npm, add this workflow and its environment as a trusted publisher of the package.
  npm:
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
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - name: Publish to npm
        run: |
          version=$(jq -r '.packages[] | select(.language == "typescript").version' packages.json)
          case $version in *-*) tag=next ;; *) tag=latest ;; esac
          npm publish ./typescript/*.tgz --access public --tag "$tag"
