PYTHON ?= python3
NEWEST_PYTHON ?= python3.15
BIN := .venv/bin
READY := .venv/ready
PYTEST := pytest -n 2 --dist loadfile
FRAMEWORKS := langchain-core==1.9.8 llama-index-core==0.14.26
# The tests of the compiler itself, the manual's plug-ins, and one kernel of each family.
COMPILING := tests/problems/compiling tests/test_families.py tests/test_docs.py
FEW_KERNELS := (compiling or families or extending or plug_ins) and not (both_modes and not max-sum)

.PHONY: demo test test-slow test-bounds test-newest test-public test-recipes lint lock

demo: $(READY)
	$(BIN)/mdp demo

test: $(READY)
	$(BIN)/$(PYTEST)

test-slow: $(READY)
	$(BIN)/$(PYTEST) -m slow

test-bounds: $(READY)
	cache=$$(mktemp -d); trap 'rm -r $$cache' EXIT; \
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$$cache $(BIN)/$(PYTEST) -m bounds

test-newest: .venv-newest/ready
	.venv-newest/bin/$(PYTEST) $(COMPILING) -m "not bounds" -k "$(FEW_KERNELS)"
	.venv-newest/bin/$(PYTEST) tests/mdp/tables tests/mdp/files tests/mdp/cli tests/test_released.py

test-public: $(READY)
	MDP_PUBLIC_NUMBA=1 $(BIN)/$(PYTEST) $(COMPILING) -m "not bounds" -k "$(FEW_KERNELS)"

test-recipes: .venv-recipes/ready
	.venv-recipes/bin/pytest tests/test_recipes.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(READY): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

.venv-newest/ready: pyproject.toml requirements.lock
	$(NEWEST_PYTHON) -m venv .venv-newest
	.venv-newest/bin/pip install --quiet --editable ".[test]" --constraint requirements.lock
	touch $@

.venv-recipes/ready: pyproject.toml Makefile
	$(PYTHON) -m venv .venv-recipes
	.venv-recipes/bin/pip install --quiet --editable . hypothesis pytest $(FRAMEWORKS) \
		--constraint requirements.lock
	touch $@

lock:
	$(PYTHON) -m venv --clear .venv-lock
	.venv-lock/bin/pip install --quiet ".[test,lint]"
	.venv-lock/bin/pip freeze --exclude mdp-diversity > requirements.lock
	rm -r .venv-lock
