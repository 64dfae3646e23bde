# make run [CORPUS=litbank] [MODEL=transformer EXTRAS=transformers]    make study [the same]
# make test    make lint
CORPUS ?=
MODEL ?=
EXTRAS ?=
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
VARS := $(if $(CORPUS),--corpus "$(CORPUS)") $(if $(MODEL),--model "$(MODEL)")

.PHONY: run study test lint lowest

run: $(VENV)/.has-$(or $(EXTRAS),base)
	$(BIN)/python -m spacy_fairtrain run all $(VARS)

study: $(VENV)/.has-$(or $(EXTRAS),base)
	$(BIN)/python -m spacy_fairtrain run study $(VARS)

test: $(VENV)/.has-test
	$(BIN)/python -m pytest -n 2 --dist loadfile $(PYTEST)

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests, on the lowest version of each dependency that pyproject.toml allows.
lowest:
	$(PYTHON) -m venv .venv-lowest
	.venv-lowest/bin/pip install uv
	.venv-lowest/bin/uv pip install -p .venv-lowest --resolution lowest-direct --torch-backend cpu \
		-e ".[transformers,inception,parquet,dask]"
	.venv-lowest/bin/uv pip install -p .venv-lowest -e ".[test]"
	.venv-lowest/bin/python -m pytest -n 2 --dist loadfile

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e ".$(if $(filter-out base,$*),[$*])"
	touch $@
