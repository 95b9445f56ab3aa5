PYTHON ?= python3
PROFILE ?=
export PATH := $(CURDIR)/.venv/bin:$(PATH)
# Two processes, fed with the groups of tests/conftest.py. Spinning torch threads would starve one.
PYTEST := OMP_WAIT_POLICY=passive .venv/bin/pytest --numprocesses=2 --dist=loadgroup --no-loadscope-reorder

.PHONY: setup repro test test-full lint

setup: .venv/.ready

# The constraints hold torch to a version, not a build: pip takes the one that suits the machine.
.venv/.ready: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Set PYTHON to Python 3.11 or later.")'
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

repro: setup
	@.venv/bin/python -m suitesmith.pipeline $(PROFILE)

test: setup
	$(PYTEST)

test-full: setup
	$(PYTEST) -m ""

lint: setup
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
