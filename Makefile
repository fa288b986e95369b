PYTHON ?= python3
BIN := .venv/bin
# The torch that the tests have run on. Pass TORCH=torch to take the newest.
TORCH ?= torch==2.13.0
PROJECT := --editable '.[local,dev]'

# Modules are compiled when first used, which is far quicker than compiling all of torch.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-full check setup

demo: setup
	$(BIN)/jcbench demo demo

test: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadgroup

test-full: setup
	JCBENCH_FULL=1 $(MAKE) test

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

setup: .venv/installed

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "jcbench needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --no-deps '$(TORCH)' uv
	@# uv is several times quicker, but does not read pip's settings, such as a mirror.
	$(BIN)/uv pip install --quiet --python $(BIN)/python $(PROJECT) || $(BIN)/pip install --quiet --no-compile $(PROJECT)
	$(BIN)/python -c 'import jcbench.api, jcbench.cli, jcbench.backends.api.library as api; api.litellm()'
	touch $@
