PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PIP := $(BIN)/python -m pip install --quiet --prefer-binary
TESTED_TORCH := 2.13.0
TORCH := torch>=2.6
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
PYTEST_FLAGS := --numprocesses auto --maxprocesses 4 --dist loadfile
PYTEST := $(BIN)/pytest $(PYTEST_FLAGS)
LOWEST := build/lowest
UV_INSTALL := $(BIN)/uv pip install --quiet --python $(LOWEST)
# Between them they reach every dependency of the base install and of training.
LOWEST_TESTS := $(patsubst %,tests/%.py, \
	library/test_compressed_index library/test_reference_values \
	store/test_copies store/test_old_formats store/test_verify store/test_writing \
	formats/test_downloads formats/test_export formats/test_openai \
	corpus/test_documents corpus/test_sources corpus/test_tables corpus/test_tokenizer \
	corpus/test_workbooks \
	training/test_train studies/test_figures studies/test_statistics bias/test_audit \
	service/test_connections service/test_errors service/test_parameters service/test_running)

.PHONY: demo test test-slow test-lowest lint

demo: $(VENV)/.demo
	$(BIN)/nearword demo $(ARGS)

test: lint
	$(PYTEST)

test-slow: test-lowest
	$(PYTEST) -m slow

# The core tests, with each dependency at the lowest version that pyproject.toml allows. No torch.
test-lowest: $(VENV)/.dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(UV_INSTALL) --only-binary :all: --resolution lowest-direct -r pyproject.toml --extra train
	$(UV_INSTALL) --editable . gensim httpx hypothesis openai pandas psutil \
		pytest pytest-timeout pytest-xdist
	$(LOWEST)/$(notdir $(BIN))/pytest $(PYTEST_FLAGS) $(LOWEST_TESTS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/.demo $(VENV)/.dev: $(VENV)/.%: pyproject.toml | $(VENV)/.torch
	@echo "Installing nearword[$*] into $(VENV)"
	$(PIP) --editable '.[$*]'
	@touch $@

# On Linux torch's default build is for CUDA and several GB, so look for a CPU build first: the
# tested one where pip is already pointed, then any at PyTorch's index. Some machines have none.
$(VENV)/.torch:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "nearword needs Python 3.11 or later: run make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	@echo "Installing torch"
	@$(PIP) 'torch==$(TESTED_TORCH)+cpu' 2>/dev/null \
		|| $(PIP) '$(TORCH)' --index-url $(TORCH_INDEX) \
		|| $(PIP) '$(TORCH)' \
		|| echo "There is no torch for this machine. Word vectors do not need it."
	@touch $@
