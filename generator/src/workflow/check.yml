# Fails if the SDKs are out of date, and posts what a pull request changes in them.
#
%ABOUT%
name: Surefoot

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: surefoot-${{ github.ref }}
  cancel-in-progress: true

jobs:
  sdks:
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
          # The first parent of a pull request's merge commit is its base.
          fetch-depth: 2
          persist-credentials: false
          submodules: true

%SUREFOOT%

      # The document's text only ever passes through files, and never through an expression or a
      # command line. The runner is told to take no commands from what is printed.
      - name: Compare with the base
        id: diff
        run: |
          git cat-file -e HEAD^1:./surefoot.toml 2> /dev/null || exit 0
          token=$(openssl rand -hex 16)
          echo "::stop-commands::$token"
          trap 'echo "::$token::"' EXIT
          report="$RUNNER_TEMP/diff.json"
          exec 2>&1
          surefoot diff --rev HEAD^1 --json > "$report" || [ $? = 1 ] || { jq -r .message "$report"; exit 2; }
          # A comment's length is limited. It is cut between lines, so that no code span is left open.
          jq -r '
            "<!-- surefoot -->",
            "The bump for this change to the SDKs is **\(.bump)**.\n",
            foreach (.changelog | split("\n")[1:][]) as $line (0; . + ($line | utf8bytelength) + 1;
              if . < 60000 then $line else empty end),
            if (.changelog | utf8bytelength) >= 60000 then "\nThe rest is left out for its length." else empty end
          ' "$report" > "$RUNNER_TEMP/comment.md"
          cat "$RUNNER_TEMP/comment.md" >> "$GITHUB_STEP_SUMMARY"
          echo "bump=$(jq -r .bump "$report")" >> "$GITHUB_OUTPUT"
          # Only what must never be released fails the job, such as a removal before its sunset.
          jq -r '.changes[] | select(.error) | "error: \(.message): \(.error)"' "$report"
          jq -e 'all(.changes[]; .error == null)' "$report" > /dev/null

      # A fork's token cannot write comments, so there the job's summary has to do.
      - name: Post the changes
        if: ${{ !cancelled() && steps.diff.outputs.bump && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          BUMP: ${{ steps.diff.outputs.bump }}
        run: |
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.user.login == "github-actions[bot]" and (.body | startswith("<!-- surefoot -->"))'
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq ".[] | select($ours) | .id" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field "body=@$RUNNER_TEMP/comment.md"
          elif [ "$BUMP" != none ]; then
            gh api --silent "$issues/$NUMBER/comments" --field "body=@$RUNNER_TEMP/comment.md"
          fi

      - name: Check that the SDKs are up to date
        if: ${{ !cancelled() }}
        run: |
          token=$(openssl rand -hex 16)
          echo "::stop-commands::$token"
          trap 'echo "::$token::"' EXIT
          surefoot generate --check 2>&1
