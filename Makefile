PYTHON ?= python3
BENCH ?= speed peers handover municipality transport choice strength linkage verdicts together bound study scale faults lowest
CPU_TORCH ?= torch==2.16.0+cpu
BIN := .venv/bin

.PHONY: demo test lint bench translations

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

translations: .venv/installed-dev
	cd curator/src/evenhand_curator && $(CURDIR)/$(BIN)/pybabel -q extract -F $(CURDIR)/pyproject.toml --add-location file \
		--project Evenhand --version "" --msgid-bugs-address "" -o $(CURDIR)/.venv/messages.pot .
	$(BIN)/pybabel -q update -l da -i .venv/messages.pot -o curator/src/evenhand_curator/da.po \
		--previous --ignore-obsolete --ignore-pot-creation-date

$(BIN)/python:
	$(PYTHON) -m venv .venv

# On Linux, plain torch brings several GB of CUDA libraries. `make CPU_TORCH=` asks for them all the same.
.venv/installed: pyproject.toml | $(BIN)/python
	$(if $(CPU_TORCH),$(BIN)/python -m pip install --quiet "$(CPU_TORCH)" 2>/dev/null || echo "pip finds no $(CPU_TORCH); taking its default build.")
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
