PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

.PHONY: demo test lit unit lint types format docs bench clean

demo: $(BIN)/pyopt
	$(BIN)/pyopt examples/dense_layer.mlir --elementwise-to-linalg --bufferize=bufferize-function-boundaries --linalg-to-affine

test: lit unit

lit: $(BIN)/ruff
	$(BIN)/lit -sv $(LIT_FLAGS) test examples/plugins

unit: $(BIN)/ruff
	$(BIN)/pytest -q -n auto --dist loadfile

lint: types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy does not read setuptools' package-dir, so it is shown the three folders as the one package that they become.
TREE ?= build/typecheck
types: $(BIN)/ruff
	rm -rf $(TREE)/pyopt && mkdir -p $(TREE)/pyopt
	ln -s $(abspath $(filter-out %/__pycache__,$(wildcard pyopt/*)) dialects passes) $(TREE)/pyopt
	cd $(TREE) && $(BIN)/mypy --config-file $(CURDIR)/pyproject.toml -p pyopt

# The peers are large, and pyopt is timed as users install it, so the benchmark has an environment of its own.
BENCH := build/bench
bench:
	test -x $(BENCH)/bin/python || $(PYTHON) -m venv $(BENCH)
	$(BENCH)/bin/pip install -q xdsl onnxruntime python-flint tenseal '.[all]'
	$(BENCH)/bin/pip install -q --no-deps heir-py==2026.11.1
	$(BENCH)/bin/pip install -q --no-deps --force-reinstall .
	$(BENCH)/bin/python bench/speed.py $(ROWS)
	test -n "$(ROWS)" || $(BENCH)/bin/python bench/ring_product.py
	test -n "$(ROWS)" || $(BENCH)/bin/python bench/homomorphic.py
	test -n "$(ROWS)" || $(BENCH)/bin/python bench/schedule.py
	test -n "$(ROWS)" || $(BENCH)/bin/python bench/matmul.py
	test -z "$(NETWORKS)" || $(BENCH)/bin/python bench/networks.py $(NETWORKS)

docs: $(BIN)/pyopt
	$(BIN)/python docs/generate.py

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
