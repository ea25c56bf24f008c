# Each target first builds the environment that it needs, with python3 and pip alone.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock --editable
COMPILED := properties games observations heuristic columbus solver worlds ismcts ranked_features int8 settled vine exploitability equilibrium against_openspiel

.PHONY: train bench test test-slow lint

train: .venv/installed
	$(BIN)/euchre train $(ARGS)

bench: .venv/installed-dev
	$(BIN)/euchre bench $(ARGS)

test: lint
	$(BIN)/pytest -q -n 2

# Compiled code checks no bounds, so its tests run once more with the checks on.
test-slow: .venv/installed-libraries
	$(BIN)/pytest -q -n 2 -m slow
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=build/boundscheck $(BIN)/pytest -q -n 2 \
		$(foreach name,$(COMPILED),$(shell find tests -name test_$(name).py))

# mypy cannot follow setuptools' package-dir, so it reads a copy laid out as the package is installed.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed/euchre_env && mkdir -p build/typed
	cp -r euchre_env build/typed && cp -r agents configs experiments build/typed/euchre_env
	cd build/typed && ../../$(BIN)/mypy --strict --config-file ../../pyproject.toml -p euchre_env

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) ".[dev]"
	touch $@ .venv/installed

.venv/installed-libraries: .venv/installed-dev
	$(INSTALL) ".[dev,libraries]"
	touch $@
