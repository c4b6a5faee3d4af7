# make crawl [SEEDS=URL] [SETTING=VALUE ...]    make test    make lint    make bench
PYTHON ?= python3
BIN := .venv/bin

# Each variable on make's command line is a setting of the crawl.
GIVEN := $(foreach name,$(.VARIABLES),$(if $(findstring command line,$(origin $(name))),$(name)))
SETTINGS := $(foreach name,$(filter-out PYTHON -%,$(GIVEN)),-s "$(name)=$$$(name)")

.PHONY: crawl test lint bench

crawl: .venv/runs
	@$(if $(SEEDS)$(SEEDS_FILE),$(BIN)/scrapy crawl site,$(BIN)/python -m sample) $(if $(SEEDS),-s "SEEDS=$$SEEDS") $(SETTINGS)
	@echo 'For the commands above: . $(BIN)/activate'

test: .venv/tests
	$(BIN)/pytest --numprocesses=3 --dist=worksteal

lint: .venv/tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: .venv/tests
	$(BIN)/python -m benchmarks.crawl
	$(BIN)/python -m benchmarks.search

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/runs: pyproject.toml setup.py | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check -e .
	@touch $@

.venv/tests: pyproject.toml setup.py requirements.txt | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.txt
	@touch $@ .venv/runs
