name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    env:
      SCALE: ${{ github.event_name == 'pull_request' && 'quick' || 'full' }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: envs/*.lock
      - run: bash .ci/run "$SCALE"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: report
          path: ${{ env.SCALE == 'quick' && 'quick/reports' || 'reports' }}

  same-bits:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04-arm, macos-latest]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: envs/*.lock
      - run: envs/run snakemake --cores 8 verify --configfile workflow/quick.yaml

  # Runs only if the repository's owner has chosen "GitHub Actions" as the source of Pages.
  pages:
    if: github.event_name == 'push'
    needs: check
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    concurrency: pages
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: site
        name: Ask whether Pages is turned on
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if [[ $(gh api "repos/$GITHUB_REPOSITORY/pages" --jq .build_type) == workflow ]]; then
            echo "on=true" >>"$GITHUB_OUTPUT"
          fi
      - if: steps.site.outputs.on
        uses: actions/download-artifact@v8
        with:
          name: report
          path: site
      - if: steps.site.outputs.on
        uses: actions/upload-pages-artifact@v5
        with:
          path: site
      - if: steps.site.outputs.on
        id: deploy
        uses: actions/deploy-pages@v5
