PYTHON ?= python3.14
UV := .tools/uv/bin/uv
BIN := .venv/bin
READY := .venv/.ready

.PHONY: install demo test test-slow lint bench

install: $(READY)

demo: $(READY)
	@$(BIN)/terrace demo

test: $(READY)
	$(BIN)/pytest -m "not slow"

test-slow: $(READY)
	$(BIN)/pytest -m slow

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)
	UV=$(abspath $(UV)) $(BIN)/python -m benchmarks

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet "uv>=0.11,<0.12"

$(READY): pyproject.toml uv.lock | $(UV)
	$(UV) sync --quiet --frozen --all-extras --compile-bytecode --python $(PYTHON)
	@touch $@
