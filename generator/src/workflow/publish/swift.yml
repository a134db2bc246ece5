  # SwiftPM takes a package from the top of a Git repository, whose files this job replaces. Set the
  # variable SWIFT_REPOSITORY, as in `acme/sdk-swift`, and the secret SWIFT_DEPLOY_KEY, which may write to it.
  swift:
    if: github.event_name == 'push'
    needs: package
    runs-on: ubuntu-latest
    environment: release
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: packages
      - name: Check that the repository is another
        env:
          REPOSITORY: ${{ vars.SWIFT_REPOSITORY }}
        run: |
          : "${REPOSITORY:?set the repository variable SWIFT_REPOSITORY}"
          [ "${REPOSITORY,,}" != "${GITHUB_REPOSITORY,,}" ]
      - uses: actions/checkout@v6
        with:
          repository: ${{ vars.SWIFT_REPOSITORY }}
          ssh-key: ${{ secrets.SWIFT_DEPLOY_KEY }}
          path: repository
      - name: Commit and tag the Swift package
        run: |
          version=$(jq -r '.packages[] | select(.language == "swift").version' packages.json)
          cd repository
          git rm -r --quiet --ignore-unmatch -- . ':!.*'
          cp -R ../swift/*/. .
          git add --all --force
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" \
            commit --quiet --allow-empty --message "Release $version"
          git tag "$version"
          git push --quiet --atomic origin HEAD "refs/tags/$version"
