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
      # How many copies of the bank to keep. Each holds the whole history.
      KEEP: 7
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "$LIVINGARENA"
      - name: Fetch the bank
        id: fetch
        run: |
          # The release stays a draft, since a draft takes new assets even where releases are immutable.
          gh release view bank --json assets,isImmutable > release.json
          if jq -e .isImmutable release.json > /dev/null; then
            echo "::error::The release 'bank' is immutable, so tonight's answers could not be saved. Move its newest asset to a draft release."
            exit 1
          fi
          # An upload that broke off leaves an asset in another state.
          latest=$(jq -r '[.assets[] | select(.state == "uploaded") | .name | select(test("^bank-.*[.]db$"))] | max // ""' release.json)
          if [ -n "$latest" ]; then gh release download bank --pattern "$latest" --output bank.db; fi
      # A cancel signals only the step's own process. With exec, that is LivingArena and not the shell.
      - name: Put any new questions to production
        run: exec livingarena run evals/arena.toml --session bank.db
      - name: Compare
        run: |
          cat > candidate.toml <<TOML
          [models.$CANDIDATE]
          provider = "openai-compatible"
          model = "$CHECKPOINT"
          base_url = "$ENDPOINT"
          price = { input = 0, output = 0 }
          TOML
          # The arena file lets the baseline be called, so that its saved answers can be checked.
          exec livingarena compare bank.db --baseline "$BASELINE" --candidate "$CANDIDATE" \
            --config evals/arena.toml --config candidate.toml --json > result.json
      - name: Save the bank, whatever the verdict
        id: save
        if: always() && steps.fetch.outcome == 'success'
        run: |
          if [ ! -s bank.db ]; then exit 0; fi
          saved="bank-$(date -u +%Y%m%dT%H%M%S).db"
          # Unlike cp, this includes what a killed run left in the database's log.
          python -c 'import sqlite3, sys; sqlite3.connect("bank.db").execute("VACUUM INTO ?", sys.argv[1:])' "$saved"
          gh release upload bank "$saved"
      - name: Write the summary
        if: always()
        run: |
          # The bank also holds earlier nights, so only tonight's result says which comparison to show.
          number=$(jq 'select(.finished and (.stopped | not)) | .number' result.json 2> /dev/null || true)
          if [ -n "$number" ]; then
            livingarena report bank.db --comparison "$number" -o summary.md
            livingarena export bank.db --comparison "$number" --format junit -o junit.xml
          else
            printf '## No verdict for %s\n\nThe job failed or was stopped before the comparison ended. Its log says why.\n' "$CANDIDATE" > summary.md
          fi
          tee -a "$GITHUB_STEP_SUMMARY" < summary.md
      - name: Delete old and broken copies
        if: always() && steps.save.outcome == 'success'
        run: |
          gh release view bank --json assets > release.json
          jq -r '[.assets[] | select(.name | test("^bank-.*[.]db$"))] as $copies
            | [$copies[] | select(.state == "uploaded") | .name] as $whole
            | [$copies[].name] - ($whole | sort | .[-([(env.KEEP | tonumber), 1] | max):]) | .[]' release.json |
            while read -r name; do gh release delete-asset bank "$name" --yes; done
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: junit-${{ github.run_attempt }}
          path: junit.xml
          if-no-files-found: ignore
