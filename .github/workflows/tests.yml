name: Tests
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true
defaults:
  run:
    shell: bash
jobs:
  test:
    name: Lean ${{ matrix.lean }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    # It has never been run there, and the tests of the sandbox need Linux.
    continue-on-error: ${{ matrix.os == 'macos-15' }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04]
        include:
          - { os: macos-15, lean: 4.33.0 }
        lean:
          - 4.24.0
          - 4.25.1
          - 4.26.0
          - 4.27.0
          - 4.28.1
          - 4.29.1
          - 4.30.0
          - 4.31.0
          - 4.32.2
          - 4.33.0
          - 4.33.1
          - 4.34.1
          - 4.35.0
          - 4.36.0
    env:
      TOOLCHAIN: leanprover/lean4:v${{ matrix.lean }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # Elan stays off PATH, where it would download whatever a test's project pins.
      - name: Install Lean
        working-directory: ${{ runner.temp }}
        env:
          ELAN_HOME: ${{ runner.temp }}/elan
          GH_TOKEN: ${{ github.token }}
          PLATFORM: ${{ runner.os == 'macOS' && 'aarch64-apple-darwin' || 'x86_64-unknown-linux-gnu' }}
        run: |
          gh release download --repo leanprover/elan --output - \
            --pattern "elan-$PLATFORM.tar.gz" | tar xz
          ./elan-init -y --no-modify-path --default-toolchain none
          "$ELAN_HOME/bin/elan" toolchain install "$TOOLCHAIN"
          root=$("$ELAN_HOME/bin/elan" run "$TOOLCHAIN" lean --print-prefix)
          echo "SORRYLESS_LEAN=$root" >> "$GITHUB_ENV"
          echo "$root/bin" >> "$GITHUB_PATH"
      - name: Let bubblewrap make user namespaces
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Build the worker
        run: make setup
      # Fingerprints are of elaborated terms, which differ between releases.
      - name: Move the example to this toolchain
        working-directory: examples/demo
        run: |
          if [ "$(cat lean-toolchain)" != "$TOOLCHAIN" ]; then
            echo "$TOOLCHAIN" > lean-toolchain
            ../../.venv/bin/sorryless ci accept --loosen
          fi
      - run: make test
      - run: make test-long
        if: matrix.lean == '4.33.0'
