PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PIP := $(BIN)/python -m pip install --quiet
TORCH := 2.13.0
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: demo test test-slow lint

demo: $(VENV)/.demo
	$(BIN)/nearword demo $(ARGS)

test: lint
	$(PYTEST)

test-slow: $(VENV)/.dev
	$(PYTEST) -m slow

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/.demo $(VENV)/.dev: $(VENV)/.%: pyproject.toml | $(VENV)/.torch
	@echo "Installing nearword[$*] into $(VENV)"
	$(PIP) --editable '.[$*]'
	@touch $@

# On Linux torch's default build is for CUDA and several GB, so look for the CPU build first:
# where pip is already pointed, then at PyTorch's index.
$(VENV)/.torch:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "nearword needs Python 3.11 or later: run make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	@echo "Installing torch"
	@$(PIP) 'torch==$(TORCH)+cpu' 2>/dev/null \
		|| $(PIP) 'torch==$(TORCH)' --index-url $(TORCH_INDEX) \
		|| $(PIP) 'torch==$(TORCH)'
	@touch $@
