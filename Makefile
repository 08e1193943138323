# uv downloads this version if the machine lacks it. A path to an interpreter works too.
PYTHON ?= $(shell cat .python-version)
BIN := .venv/bin
# The user's uv, or else a private copy.
UV ?= $(or $(shell command -v uv),.uv/bin/uv)
INSTALL = $(UV) pip install --quiet --python $(BIN)/python --constraint constraints.txt
# Passed on to the command of each target: make replicate ARGS="02 --profile paper"
ARGS ?=

# Local copies of the published files and of instrument exports, where they exist.
ifneq ($(wildcard ../shared/data/mirror),)
export COPOLYLIB_DATA := $(or $(COPOLYLIB_DATA),$(abspath ../shared/data/mirror))
endif
ifneq ($(wildcard ../shared/spectrum-files),)
export COPOLYLIB_INSTRUMENT_FILES := $(or $(COPOLYLIB_INSTRUMENT_FILES),$(abspath ../shared/spectrum-files))
endif

.PHONY: replicate install reference book test lint lab benchmark

replicate: .venv/installed
	$(BIN)/copolylib run $(ARGS)

install: .venv/installed

reference: .venv/installed
	$(BIN)/copolylib run --profile paper --data published --jobs 1 --out results/paper $(ARGS)
	$(BIN)/python scripts/refresh.py results/paper
	$(BIN)/python scripts/update_docs.py

book: .venv/installed
	rm -rf site .doctrees
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir book --doctree-dir .doctrees . site $(ARGS)
	@echo "Open site/index.html."

test: .venv/installed
	$(BIN)/python -m pytest --numprocesses 2 --dist loadscope $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: .venv/installed
	$(INSTALL) jupyterlab
	$(BIN)/jupyter lab notebooks $(ARGS)

benchmark: .venv/installed
	$(BIN)/python benchmarks/training.py
	$(BIN)/python benchmarks/cache.py
	$(BIN)/python benchmarks/spectra.py
	$(BIN)/python benchmarks/scaling.py

# Any Python 3 can install uv. Within the checkout, pyenv would insist on .python-version.
.uv/bin/uv:
	cd / && python3 -m venv "$(CURDIR)/.uv"
	.uv/bin/python -m pip install --quiet uv

.venv/installed: pyproject.toml constraints.txt .python-version | $(filter .uv/bin/uv,$(UV))
	$(UV) venv --quiet --allow-existing --python "$(PYTHON)" .venv
	@echo "Installing the libraries. The first time, this takes a few minutes."
	$(INSTALL) --compile-bytecode --editable ".[dev]"
	touch $@
