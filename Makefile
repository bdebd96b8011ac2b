PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-fast test-long fast-tests gate lint setup browser bytecode lint-extension vsix
EXTENSION := editors/vscode
# The machine's own Node, or else conda-forge's.
NPM = PATH="$$PATH:$$(command -v npm >/dev/null || $(BIN)/python tests/programs.py nodejs npm)" npm --prefix $(EXTENSION)

# Proves the example project, on a copy.
demo: setup
	rm -rf build/demo && mkdir -p build && cp -R examples/demo build/demo
	$(BIN)/sorryless prove build/demo
	@diff -ru examples/demo/Demo build/demo/Demo || true

# Installing Lean and building the worker leave a core idle, so the other chores run beside them.
test: .venv/installed
	$(MAKE) -j 2 setup gate lint lint-extension bytecode browser
	$(BIN)/pytest -q -n 3 --dist worksteal

# The slowest tests, and the full size of some that `make test` runs at a smaller one.
test-long: setup
	$(BIN)/pytest -q -n 3 -m long

# The linters, and the tests that start no Lean process of their own.
test-fast: setup
	$(MAKE) -j 2 lint fast-tests

fast-tests: .venv/installed
	$(BIN)/pytest -q -m fast

# The example is kept as the baseline has it by the gate itself.
gate: setup
	cd examples/demo && ../../$(BIN)/sorryless ci

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-extension: $(EXTENSION)/node_modules
	$(NPM) run --silent lint

# The extension for VS Code, as editors/vscode/sorryless.vsix.
vsix: $(EXTENSION)/node_modules
	$(NPM) run --silent package

$(EXTENSION)/node_modules: $(EXTENSION)/package.json | .venv/installed
	$(NPM) install --silent --no-audit --no-fund
	touch $@

# The tests start Python often. A dependency may ship a file that this Python cannot compile.
bytecode: .venv/installed
	-$(BIN)/python -m compileall -qq src .venv/lib

# Installs Lean if the machine has none, and builds the worker.
setup: .venv/installed
	$(BIN)/sorryless setup

# The page is tested in Chromium: the machine's own, Debian's, or else Playwright's.
browser: .venv/installed
	@command -v chromium >/dev/null || command -v google-chrome >/dev/null || \
	if [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
		apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium >/dev/null; \
	else $(BIN)/playwright install chromium; fi

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	touch $@
