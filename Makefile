PYTHON ?= python3
BENCH ?= speed peers handover verdicts bound study scale faults
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/installed
	$(BIN)/curator demo --out demo

test: .venv/installed-dev
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-bench
	for name in $(BENCH); do $(BIN)/python -m tests.benchmarks.$$name || exit; done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
