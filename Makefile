# Each target first makes the virtual environment, if it is missing or out of date.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# TORCH=cpu installs torch's CPU build from its makers.
TORCH ?= default
INSTALL := $(BIN)/python -m pip install --no-compile --constraint constraints.txt $(if $(CI),--quiet)
# pip leaves the bytecode to the first import. Without it, each process would take seconds more to start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo tutorial check test lint lint-page docs wheel bench test-heavy

demo: $(VENV)/.demo
	$(BIN)/python train.py
	$(BIN)/python evaluate.py --grade --workers 2

# The notebook is made once, so that your changes to it stay.
tutorial: $(VENV)/.tutorial
	test -e tutorial.ipynb || $(BIN)/jupytext --output tutorial.ipynb docs/tutorial.md
	$(BIN)/jupyter notebook tutorial.ipynb

check: lint
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal -m "not (slow or heavy or jax)"

test: $(VENV)/.dev
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

lint-page: node_modules
	npm run --silent lint

node_modules: package.json package-lock.json
	npm ci --no-audit --no-fund
	touch $@

docs: $(VENV)/.docs
	NO_MKDOCS_2_WARNING=1 $(BIN)/python -m mkdocs build --strict
	@echo "Open site/index.html"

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
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("twod_env needs Python 3.11 or later, and $(PYTHON) is %d.%d. Name another, as in: make $(MAKECMDGOALS) PYTHON=python3.12" % sys.version_info[:2])'
	$(PYTHON) -m venv $(VENV)

# A stamp for each extra of pyproject.toml. These two need no torch.
$(VENV)/.docs $(VENV)/.web: $(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[$*]"
	touch $@

$(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/python
ifeq ($(TORCH),cpu)
	$(INSTALL) --extra-index-url https://download.pytorch.org/whl/cpu torch
else
	@if [ "$$(uname)" = Linux ] && ! $(BIN)/python -m pip show --quiet torch 2>/dev/null; then \
		echo "On Linux, torch comes with about 3 GB of CUDA. For its small CPU build, press Ctrl-C and run: make $(MAKECMDGOALS) TORCH=cpu"; fi
endif
	$(INSTALL) --editable ".[$*]"
	touch $@
