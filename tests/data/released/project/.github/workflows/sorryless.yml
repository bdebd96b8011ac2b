# Made by Sorryless from sorryless.toml. Edit that, as an edit here is reported as drift.
name: "sorryless"
on:
  push:
  pull_request:
    types: [opened, reopened, synchronize, labeled, unlabeled]
permissions:
  contents: read
defaults:
  run:
    working-directory: "."
jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: leanprover/lean-action@v1
        with:
          auto-config: "false"
          use-github-cache: "false"
          use-mathlib-cache: "false"
          lake-package-directory: "."
      - uses: actions/cache@v5
        with:
          path: ".lake\n~/.cache/sorryless"
          key: "sorryless-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('lean-toolchain', 'lake-manifest.json') }}-${{ github.sha }}"
          restore-keys: "sorryless-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('lean-toolchain', 'lake-manifest.json') }}-"
      - run: pipx install "${SOURCE:?set ci.install, or the variable SORRYLESS_SOURCE}"
        env:
          SOURCE: ${{ vars.SORRYLESS_SOURCE }}
      - run: sorryless ci --format github ${SINCE:+--since "$SINCE"}
        env:
          SINCE: >-
            ${{ !contains(github.event.pull_request.labels.*.name, 'sorryless-loosen')
            && github.event.pull_request.base.sha || '' }}
