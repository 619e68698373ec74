# Each target first makes the virtual environment, if it is missing or out of date.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt
# pip leaves the bytecode to the first import. Without it, each process would take seconds more to start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint wheel bench test-heavy

demo: $(VENV)/.train
	$(BIN)/python train.py
	$(BIN)/python evaluate.py --grade --workers 2

test: $(VENV)/.dev
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

wheel: $(VENV)/.dev
	rm -rf build dist
	$(BIN)/python -m build --wheel --quiet
	PYTHON=$(PYTHON) .ci/check-install dist/*.whl

bench: $(VENV)/.bench
	$(BIN)/python benchmarks/speed.py

test-heavy: $(VENV)/.dev $(VENV)/.bench $(VENV)/.trainers
	$(BIN)/python -m pytest -m heavy
	PYTHON=$(PYTHON) .ci/check-install "git+file://$(CURDIR)" train

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# A stamp for each extra of pyproject.toml.
$(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[$*]"
	touch $@
