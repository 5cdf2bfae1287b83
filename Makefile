# A target that needs .venv first creates or refreshes it, with the versions in constraints.txt.
PYTHON ?= python3
INSTALLED := .venv/.installed
INSTALL := .venv/bin/python -m pip install --quiet --constraint constraints.txt
# Without cached bytecode, each command would spend a second on compiling the package.
ACTIVATE := . .venv/bin/activate && unset PYTHONDONTWRITEBYTECODE &&
IN_PARALLEL := -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

.PHONY: run test lint bench figure slurm-check wheel-check floors-check

run: $(INSTALLED)
	$(ACTIVATE) snakemake --cores 8

test: $(INSTALLED)
	$(ACTIVATE) pytest $(IN_PARALLEL)

lint: $(INSTALLED)
	$(ACTIVATE) ruff check .
	$(ACTIVATE) ruff format --check .
	$(ACTIVATE) mypy
	$(ACTIVATE) snakefmt --check Snakefile workflow
	$(ACTIVATE) snakemake --lint
	$(ACTIVATE) lint-imports

bench: $(INSTALLED)
	$(ACTIVATE) python -m benchmarks

figure: $(INSTALLED)
	$(ACTIVATE) snakemake --cores 8 --config only=stairs
	cp results/stairs/figures/walks-step.png docs/stairs.png

slurm-check:
	PYTHON=$(PYTHON) scripts/check-slurm

wheel-check: $(INSTALLED)
	$(ACTIVATE) scripts/check-install

floors-check: $(INSTALLED)
	$(ACTIVATE) scripts/check-floors $(IN_PARALLEL)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Oddsmith needs Python 3.11 or later. Name one, as in: make run PYTHON=python3.13")'
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	$(INSTALL) --no-compile --editable '.[dev]'
	touch $@
