PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test gate lint setup

# Proves the example project, on a copy.
demo: setup
	rm -rf build/demo && mkdir -p build && cp -R examples/demo build/demo
	$(BIN)/sorryless prove build/demo
	@diff -ru examples/demo/Demo build/demo/Demo || true

# Linting overlaps with installing Lean.
test: .venv/installed
	$(MAKE) -j 2 lint setup
	$(MAKE) gate
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

# The example is kept as the baseline has it by the gate itself.
gate: setup
	cd examples/demo && ../../$(BIN)/sorryless ci

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs Lean if the machine has none, and builds the worker.
setup: .venv/installed
	$(BIN)/sorryless setup

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
