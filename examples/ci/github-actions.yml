# Copy to .github/workflows/cubfn.yml, and set CUBFN_ARCHIVE to the address of a cubfn release archive.
name: cubfn

on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    outputs:
      # safe, needs-review, blocked or incomplete. A later job can ask for an approval on needs-review.
      verdict: ${{ steps.plan.outputs.verdict }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The baseline is the merge base with the target branch.
          persist-credentials: false
      - name: Install cubfn
        env:
          CUBFN_ARCHIVE: ${{ vars.CUBFN_ARCHIVE }}
        run: |
          mkdir "$RUNNER_TEMP/cubfn"
          curl --fail --silent --show-error --location "$CUBFN_ARCHIVE" | tar -xz --strip-components=1 -C "$RUNNER_TEMP/cubfn"
          echo "$RUNNER_TEMP/cubfn/bin" >> "$GITHUB_PATH"
      - name: Annotate new findings
        run: cubfn findings --against "$(git merge-base "origin/$GITHUB_BASE_REF" HEAD)" -o github
      - name: Give the verdict # It fails if that is blocked or incomplete.
        id: plan
        if: ${{ !cancelled() }}
        run: |
          echo "verdict=$(cubfn plan -o json | jq --raw-output .verdict)" >> "$GITHUB_OUTPUT"
          cubfn plan -o markdown >> "$GITHUB_STEP_SUMMARY"
