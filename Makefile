PYTHON ?= python3
PROFILE ?=
# The tests that depend on the version of Python or on the system, and need no model.
HARNESS ?= tests/runner tests/mutants tests/sandbox tests/grade/repair tests/cli/test_score.py
export PATH := $(CURDIR)/.venv/bin:$(PATH)
# Two processes, fed with the groups of tests/conftest.py. Spinning torch threads would starve one.
PYTEST := OMP_WAIT_POLICY=passive .venv/bin/pytest --numprocesses=2 --dist=loadgroup --no-loadscope-reorder

.PHONY: setup repro test test-full test-harness test-like-macos test-cuda lint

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

# On any interpreter, in a small environment of its own: make test-harness PYTHON=python3.14
test-harness:
	$(PYTHON) -m venv --clear .venv-harness
	.venv-harness/bin/python -m pip install --quiet --editable ".[harness-tests]"
	.venv-harness/bin/pytest --numprocesses=2 --dist=loadgroup $(HARNESS)

test-like-macos: setup
	$(PYTEST) -p tests.like_macos tests/runner tests/grade tests/search tests/write tests/cli/test_score.py

test-cuda: setup
	@.venv/bin/python -c 'import sys, torch; sys.exit(0 if torch.cuda.is_available() else "torch finds no CUDA card.")'
	HF_HUB_OFFLINE=1 .venv/bin/pytest tests/lm -m "" -k cuda

lint: setup
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
