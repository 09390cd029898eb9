# Each target sets up what it needs: QGIS from conda-forge, and the worker's environment.
DATA ?= ../shared/data
DEMO ?= demo-output
DIST ?= dist
# The slowest tests would take CI past a quarter of an hour. MARKS= runs them too.
MARKS ?= not slow

.PHONY: demo test test-worker test-qgis lint bench docs translations papers dist scan

demo:
	scripts/in-worker python scripts/demo.py $(DEMO)

# Several processes of one thread each get through small networks sooner than one of many.
test:
	scripts/in-worker true
	OMP_NUM_THREADS=1 $(MAKE) --jobs 2 test-qgis test-worker

test-worker:
	HABITRACE_DATA=$(abspath $(DATA)) scripts/in-worker pytest tests --ignore tests/in_qgis \
		-m "$(MARKS)" --numprocesses 2 --dist loadgroup

test-qgis:
	scripts/in-qgis pytest tests/in_qgis --confcutdir tests/in_qgis -m "$(MARKS)"

lint:
	scripts/in-worker ruff check .
	scripts/in-worker ruff format --check .
	scripts/in-worker mypy --package habitrace
	scripts/in-worker lint-imports

bench:
	scripts/in-worker python benchmarks/run.py $(DATA) $(ONLY)

docs:
	scripts/in-worker python scripts/reference.py > docs/reference.md

translations:
	scripts/in-worker python scripts/translations.py
	scripts/in-qgis lrelease i18n/*.ts

papers:
	scripts/in-qgis python scripts/papers.py

dist:
	scripts/in-worker python scripts/dist.py $(DIST)

scan:
	scripts/in-worker scripts/scan "$$(scripts/in-worker python scripts/dist.py $(DIST))"
