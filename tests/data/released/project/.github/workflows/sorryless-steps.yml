# Made by Sorryless from sorryless.toml. Edit that, as an edit here is reported as drift.
name: "sorryless-steps"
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
  warm:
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
      - run: sorryless ci warm
  step-count:
    runs-on: ubuntu-latest
    timeout-minutes: 121
    needs: ["warm"]
    if: ${{ !cancelled() && needs.warm.result == 'success' }}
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
      - uses: actions/cache/restore@v5
        with:
          path: ".lake\n~/.cache/sorryless"
          key: "sorryless-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('lean-toolchain', 'lake-manifest.json') }}-${{ github.sha }}"
          restore-keys: "sorryless-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('lean-toolchain', 'lake-manifest.json') }}-"
      - run: pipx install "${SOURCE:?set ci.install, or the variable SORRYLESS_SOURCE}"
        env:
          SOURCE: ${{ vars.SORRYLESS_SOURCE }}
      - run: |
          state="$RUNNER_TEMP/sorryless"
          mkdir -p "$state"
          sorryless ci warm
          cr=$(printf '\r')
          nl='
          '
          has() { [ "$(cat "$state/$1.status")" = "$2" ]; }
          ends() { echo "$2" >"$state/$1.status"; echo "step $1: $2" >&2; }
          output() {
            value=$(cat "$state/$1.out" && echo .)
            value=${value%.}
            case $value in *"$nl") value=${value%"$nl"}; value=${value%"$cr"} ;; esac
          }
          run() {
            name=$1 number=$2 seconds=$3
            shift 3
            timeout -k 1 "$seconds" "$@" </dev/null >"$state/$name.$number" || : >"$state/$name.failed"
          }
          holds() { has "$1" passed || has "$1" skipped; }

          step_1_count() {
            : >"$state/count.out"
            run count 0 60 wc -l P/A.lean
            cat "$state/count.0" | tee "$state/count.out"
            [ -e "$state/count.failed" ] && ends count failed || ends count passed
          }

          set +e
          (step_1_count)
          set -e
          tar -cf "$state/count.tar" --exclude=.git --exclude=.lake --ignore-failed-read --files-from=/dev/null --
          holds count
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: step-count
          path: ${{ runner.temp }}/sorryless/count.*
  step-show:
    runs-on: ubuntu-latest
    timeout-minutes: 122
    needs: ["warm", "step-count"]
    if: ${{ !cancelled() && needs.warm.result == 'success' }}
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
      - uses: actions/cache/restore@v5
        with:
          path: ".lake\n~/.cache/sorryless"
          key: "sorryless-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('lean-toolchain', 'lake-manifest.json') }}-${{ github.sha }}"
          restore-keys: "sorryless-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('lean-toolchain', 'lake-manifest.json') }}-"
      - run: pipx install "${SOURCE:?set ci.install, or the variable SORRYLESS_SOURCE}"
        env:
          SOURCE: ${{ vars.SORRYLESS_SOURCE }}
      - uses: actions/download-artifact@v5
        with:
          name: step-count
          path: ${{ runner.temp }}/sorryless
      - run: |
          state="$RUNNER_TEMP/sorryless"
          mkdir -p "$state"
          tar -xf "$state/count.tar"
          sorryless ci warm
          cr=$(printf '\r')
          nl='
          '
          has() { [ "$(cat "$state/$1.status")" = "$2" ]; }
          ends() { echo "$2" >"$state/$1.status"; echo "step $1: $2" >&2; }
          output() {
            value=$(cat "$state/$1.out" && echo .)
            value=${value%.}
            case $value in *"$nl") value=${value%"$nl"}; value=${value%"$cr"} ;; esac
          }
          run() {
            name=$1 number=$2 seconds=$3
            shift 3
            timeout -k 1 "$seconds" "$@" </dev/null >"$state/$name.$number" || : >"$state/$name.failed"
          }
          holds() { has "$1" passed || has "$1" skipped; }

          step_2_show() {
            : >"$state/show.out"
            holds count || { ends show 'not run'; return; }
            has count passed || { ends show skipped; return; }
            output count; bound_1=$value
            [ "${bound_1}" != 0 ] || { ends show skipped; return; }
            run show 0 60 echo P/A.lean "${bound_1}" &
            run show 1 60 echo P/B.lean "${bound_1}" &
            wait
            cat "$state/show.0" "$state/show.1" | tee "$state/show.out"
            [ -e "$state/show.failed" ] && ends show failed || ends show passed
          }

          set +e
          (step_2_show)
          set -e
          tar -cf "$state/show.tar" --exclude=.git --exclude=.lake --ignore-failed-read --files-from=/dev/null --
          :
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: step-show
          path: ${{ runner.temp }}/sorryless/show.*
