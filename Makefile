PYTHON ?= python3
BIN := .venv/bin
# The versions that the tests have run on. Pass PINS= to take the newest.
PINS ?= --constraint constraints.txt
PROJECT := $(PINS) --editable '.[local,dev]'
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadgroup

# Modules are compiled when first used, which is far quicker than compiling all of torch.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-full check docs constraints setup

demo: setup
	$(BIN)/jcbench demo demo

test: setup
	$(PYTEST)

test-slow: setup
	$(PYTEST) -m full

test-full: test test-slow

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: setup
	$(BIN)/python docs/generate.py

constraints: setup
	{ echo '# The versions that the tests have run on, with Python 3.11 on Linux. Written by `make constraints`.'; \
	  $(BIN)/pip freeze --exclude-editable | sed 's/+.*//'; } > constraints.txt

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "jcbench needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --no-deps $(PINS) torch uv
	@# uv is several times quicker, but does not read pip's settings, such as a mirror.
	$(BIN)/uv pip install --quiet --python $(BIN)/python $(PROJECT) || $(BIN)/pip install --quiet --no-compile $(PROJECT)
	$(BIN)/python -c 'import jcbench.api, jcbench.cli, jcbench.backends.api.lazy_litellm as api; api.litellm()'
	touch $@
