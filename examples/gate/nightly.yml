# A nightly gate for GitHub Actions. docs/guides/gate-a-checkpoint.md says how to set it up.
name: Nightly gate
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions:
  contents: write
# Two jobs at once would each save a bank without the other's answers.
concurrency: bank
jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      GH_TOKEN: ${{ github.token }}
      OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      BASELINE: ${{ vars.BASELINE || 'production' }}
      # A job that is run again keeps this name, and so goes on where it stopped.
      CANDIDATE: nightly-${{ github.run_number }}
      CHECKPOINT: ${{ vars.CHECKPOINT }}
      ENDPOINT: ${{ vars.ENDPOINT }}
      LIVINGARENA: ${{ vars.LIVINGARENA }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "$LIVINGARENA"
      - name: Fetch the bank
        id: fetch
        run: |
          latest=$(gh release view bank --json assets --jq '[.assets[].name] | max // ""')
          if [ -n "$latest" ]; then gh release download bank --pattern "$latest" --output bank.db; fi
      - name: Put any new questions to production
        run: livingarena run evals/arena.toml --session bank.db
      - name: Compare
        run: |
          cat > candidate.toml <<TOML
          [models.$CANDIDATE]
          provider = "openai-compatible"
          model = "$CHECKPOINT"
          base_url = "$ENDPOINT"
          price = { input = 0, output = 0 }
          TOML
          livingarena compare bank.db --baseline "$BASELINE" --candidate "$CANDIDATE" --config candidate.toml
      - name: Save the bank, whatever the verdict
        if: always() && steps.fetch.outcome == 'success'
        run: |
          # Opening the session also folds in the log of a run that was cancelled.
          livingarena report bank.db -o summary.md || true
          saved="bank-$(date -u +%Y%m%dT%H%M%S).db"
          cp bank.db "$saved"
          gh release upload bank "$saved"
          cat summary.md >> "$GITHUB_STEP_SUMMARY"
