# Copy to .github/workflows/ in a project that has assay-judge among its dependencies.
name: Assay
on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  suite:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - run: npm ci

      # Exits 1 when the gate fails, and 3 when it could not judge. No server is needed.
      - name: Run the suite
        run: npx --no assay test suite evals/suite.yaml --junit reports/assay.xml --markdown reports/assay.md
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          OPENAI_BASE_URL: ${{ vars.OPENAI_BASE_URL }}
          ASSAY_MODEL: ${{ vars.ASSAY_MODEL }}

      - name: Show the report
        if: ${{ !cancelled() && hashFiles('reports/assay.md') != '' }}
        run: cat reports/assay.md >> "$GITHUB_STEP_SUMMARY"

      # A pull request from a fork gets a token that cannot comment.
      - name: Comment on the pull request
        if: ${{ !cancelled() && hashFiles('reports/assay.md') != '' && !github.event.pull_request.head.repo.fork }}
        run: gh pr comment "$NUMBER" --body-file reports/assay.md --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: assay-reports
          path: reports
