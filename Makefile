PYTHON ?= python3
VENV ?= .venv
SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := $(VENV)/$(SCRIPTS)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test test-browser lint bench

# Exit code 3 only means that you left a run unfinished.
run: $(VENV)/.run
	$(BIN)/livingarena-tui $(ARGS) || [ $$? = 3 ]

test: $(VENV)/.test
	$(BIN)/python -m pytest -n auto $(ARGS)

test-browser: $(VENV)/.test $(VENV)/.browser
	$(BIN)/python -m pytest -m browser $(ARGS)

lint: $(VENV)/.lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# In an environment of its own, since Inspect AI needs other versions of some packages.
bench: | $(VENV)/pyvenv.cfg
	$(PYTHON) -m venv $(VENV)/bench
	$(VENV)/bench/$(SCRIPTS)/python -m pip install --quiet --editable '.[all,bench]'
	$(VENV)/bench/$(SCRIPTS)/python -m benchmarks $(ARGS)

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "LivingArena needs Python 3.11 or later. Name one, as in: make run PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV) || (rm -f $@; exit 1)

$(VENV)/.run: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	@echo "Installing LivingArena into $(VENV). The first time takes a minute or two."
	$(INSTALL) --editable '.[all]'
	@touch $@

$(VENV)/.test $(VENV)/.lint $(VENV)/.browser: $(VENV)/.%: $(VENV)/.run
	$(INSTALL) --editable '.[$*]'
	@touch $@
