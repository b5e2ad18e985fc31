PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

.PHONY: demo test lit unit lint types format docs bench clean

demo: $(BIN)/pyopt
	$(BIN)/pyopt examples/dense_layer.mlir --elementwise-to-linalg --bufferize=bufferize-function-boundaries --linalg-to-affine

test: lit unit

lit: $(BIN)/ruff
	$(BIN)/lit -sv $(LIT_FLAGS) test

unit: $(BIN)/ruff
	$(BIN)/pytest -q

lint: types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy does not read setuptools' package-dir, so it is shown the three folders as the one package that they become.
TREE ?= build/typecheck
types: $(BIN)/ruff
	rm -rf $(TREE)/pyopt && mkdir -p $(TREE)/pyopt
	ln -s $(abspath $(filter-out %/__pycache__,$(wildcard pyopt/*)) dialects passes) $(TREE)/pyopt
	cd $(TREE) && $(BIN)/mypy --config-file $(CURDIR)/pyproject.toml -p pyopt

format: $(BIN)/ruff
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

$(BIN)/pyopt: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e .
	touch $@

$(BIN)/ruff: pyproject.toml | $(BIN)/pyopt
	$(BIN)/pip install -q -e '.[dev]'
	touch $@

clean:
	rm -rf build $(VENV) *.egg-info
