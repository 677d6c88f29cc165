PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: chat run test lint docs bench crash cluster packaging pins

chat: .venv/.installed
	@$(BIN)/botyard chat

run: .venv/.installed
	@$(BIN)/botyard run

test: lint
	scripts/ensure-programs $(BIN)/python
	scripts/ensure-mcp-server
	$(BIN)/python -m compileall -q src channels # The tests start many processes.
	$(BIN)/pytest -q -n 3 --dist loadfile # Three to two cores, as many tests wait.

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# Rewrites what is generated from the code.
docs: .venv/.installed
	$(BIN)/python scripts/references.py
	$(BIN)/botyard schema > bot.schema.json

# Takes about four minutes, on Linux. For a part of it: make bench ARGS="--rows latency"
bench: .venv/.installed
	$(BIN)/python -m benchmarks.speed $(ARGS)

# Takes about five minutes. For a shorter run: make crash ARGS="--kills 20"
crash: .venv/.installed
	$(BIN)/python -m benchmarks.crash $(ARGS)

# Takes about three minutes, on Linux with PostgreSQL's server. For its options: make cluster ARGS=--help
cluster: .venv/.installed
	$(BIN)/python -m benchmarks.cluster $(ARGS)

# Takes about ten minutes. For a part of it: make packaging ARGS="wheel git+all"
packaging:
	PYTHON=$(PYTHON) scripts/check-packaging $(ARGS)

# Rewrites constraints.txt with the newest versions that pyproject.toml allows.
pins:
	$(PYTHON) -m venv --clear .venv/pins
	.venv/pins/bin/python -m pip install --quiet -e ".[all,dev]"
	.venv/pins/bin/python -m pip freeze --exclude-editable > constraints.txt
	rm -r .venv/pins

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Botyard needs Python 3.11 or newer. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv --clear .venv || { rm -rf .venv; exit 1; }

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Botyard into .venv. The first time takes a minute or two."
	@$(INSTALL) -e ".[all]"
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e ".[all,dev]"
	@touch $@ .venv/.installed
