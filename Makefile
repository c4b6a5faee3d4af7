# make crawl [SEEDS=URL] [SETTING=VALUE ...]    make test    make lint    make bench
# `make wabac` gets the replay engine with npm. Without it, the tests that replay an archive skip.
# `make model` downloads a small embedding model. Without it, the tests that find by meaning skip.
# The tests of STORAGE_URL need SeaweedFS: `weed` on PATH, or in .venv/seaweedfs/bin. Without it, they skip.
# `make test NO_FORK=1` launches every command anew, in place of forking it from a process that has done the imports.
PYTHON ?= python3
BIN := .venv/bin

# Each variable on make's command line is a setting of the crawl.
GIVEN := $(foreach name,$(.VARIABLES),$(if $(findstring command line,$(origin $(name))),$(name)))
SETTINGS := $(foreach name,$(filter-out PYTHON -%,$(GIVEN)),-s "$(name)=$$$(name)")

WABAC := 2.27.3

.PHONY: crawl test lint bench wabac model

crawl: .venv/runs $(if $(filter-out off,$(RENDER)),.venv/renders)
	@$(if $(SEEDS)$(SEEDS_FILE),$(BIN)/scrapy crawl site,$(BIN)/python -m sample) $(if $(SEEDS),-s "SEEDS=$$SEEDS") $(SETTINGS)
	@echo 'For the commands above: . $(BIN)/activate'

test: .venv/tests
	$(BIN)/pytest --numprocesses=4 --dist=worksteal

lint: .venv/tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: .venv/tests
	$(BIN)/python -m benchmarks.crawl
	$(BIN)/python -m benchmarks.search

wabac: | $(BIN)/python
	mkdir -p .venv/wabac
	cd .venv/wabac && npm pack --silent @webrecorder/wabac@$(WABAC) \
		&& tar -xzf webrecorder-wabac-$(WABAC).tgz --strip-components=2 package/dist/sw.js

model: .venv/tests
	$(BIN)/python -c 'from crawler_project.search._model import load_model; load_model("Xenova/all-MiniLM-L6-v2")'

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/runs: pyproject.toml setup.py | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check -e .
	@touch $@

# The crawl itself says so if it finds no browser.
.venv/renders: .venv/runs
	$(BIN)/pip install --quiet --disable-pip-version-check -e '.[render]'
	@$(BIN)/python -c 'from crawler_project.config.browser import find; find(None)' 2>/dev/null \
		|| $(BIN)/playwright install --only-shell chromium || true
	@touch $@

.venv/tests: pyproject.toml setup.py requirements.txt | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.txt
	@touch $@ .venv/runs
