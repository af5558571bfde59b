PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt --editable
CUDA_TESTS := tests/engine/test_paths_agree.py tests/engine/test_sampling_and_scoring.py \
	tests/algos/test_contract_kit.py tests/runs/test_numbers.py tests/runs/test_resuming.py

.PHONY: install run test test-cuda lint bench bench-cuda

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) '.[dev]'
	touch $@

.venv/bench-installed: .venv/installed
	$(INSTALL) '.[dev,bench]'
	touch $@

run: install
	$(BIN)/python -m ccrl_zoo algo=ccrl reward=soft

test: install
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 8

test-cuda: install
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --cuda --numprocesses 8 $(CUDA_TESTS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make bench ONLY=headline
bench: .venv/bench-installed
	$(BIN)/python -m pytest tests/benchmarks --benchmark-only --capture no -k '$(ONLY)'

bench-cuda: .venv/bench-installed
	$(BIN)/python -m pytest tests/benchmarks/test_cuda_speed.py --cuda --benchmark-only --capture no
