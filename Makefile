# Every target builds .venv on first use. Inside the conda environment of environment.yml it uses that instead.
PYTHON ?= python3
ARGS ?=
OUT ?= out

ifneq ($(and $(CONDA_PREFIX),$(wildcard $(CONDA_PREFIX)/bin/vehlib)),)
BIN := $(CONDA_PREFIX)/bin
else
BIN := .venv/bin
READY := .venv/.installed
endif
RUN := $(BIN)/python -m

.PHONY: lab report test bench notebooks

lab: $(READY)
	$(BIN)/vehlib lab $(ARGS)

report: $(READY)
	$(BIN)/vehlib report $(ARGS) -o "$(OUT)"

# Each chapter is executed once: by nbval, with the cells that conftest.py adds. nbval needs loadscope, which keeps a
# notebook on one worker. The workers have a core each, so their linear algebra starts no threads.
test: export OMP_NUM_THREADS = 1
test: export OPENBLAS_NUM_THREADS = 1
test: $(READY)
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(BIN)/python tests/warm_cache.py
	$(RUN) pytest -n 2 --dist loadscope --durations 10 --nbval --nbval-current-env --nbval-cell-timeout 600 \
		tests notebooks/[0-9][0-9]_*.ipynb $(ARGS)

bench: $(READY)
	$(RUN) pip install --quiet --disable-pip-version-check -e ".[bench]"
	$(BIN)/python benchmarks/bench.py $(ARGS)

notebooks: $(READY)
	$(RUN) vehlib.workbook.chapters $(ARGS)

.venv/.installed: pyproject.toml | .venv/bin/python
	$(RUN) pip install --disable-pip-version-check -e ".[test]"
	touch $@

.venv/bin/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "vehlib needs Python 3.11+: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv || { rm -f $@; exit 1; }
