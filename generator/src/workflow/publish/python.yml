  # On PyPI, add this workflow and its environment as a trusted publisher of the package.
  pypi:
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
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: python
