# make crawl [SEEDS=URL] [SETTING=VALUE ...]    make test    make lint    make bench    make wabac    make model
# run.py does the work, and needs no make.
PYTHON ?= python3

# Each variable on make's command line is a setting of the crawl.
GIVEN := $(foreach name,$(.VARIABLES),$(if $(findstring command line,$(origin $(name))),$(name)))
SETTINGS := $(foreach name,$(filter-out PYTHON -%,$(GIVEN)),-s "$(name)=$$$(name)")

.PHONY: crawl test lint bench wabac model

crawl:
	@$(PYTHON) run.py $(if $(SEEDS)$(SEEDS_FILE),crawl,sample) $(if $(SEEDS),-s "SEEDS=$$SEEDS") $(SETTINGS)

test lint bench wabac model:
	@$(PYTHON) run.py $@
