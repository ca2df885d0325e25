PYTHON ?= python3
VENV ?= .venv
# Paths or options for pytest, as in: make test TESTS=tests/audit
TESTS ?=
BIN := $(VENV)/bin
# A file's tests stay on one worker, so that the fixtures that they share are made once.
PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 8 --dist loadfile

.PHONY: demo test test-fast lint clean

demo: $(VENV)/.installed
	$(BIN)/fairaudit run --config configs/adult.yaml --html out/adult.html --json out/adult.json
	@echo "The same report, with pictures: out/adult.html"

test: $(VENV)/.installed-dev
	$(PYTEST) $(TESTS)

test-fast: $(VENV)/.installed-dev
	$(PYTEST) -m "not slow" $(TESTS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:
	rm -rf $(VENV) .venv-* out benchmarks/.work

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "fairaudit needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ $(VENV)/.installed
