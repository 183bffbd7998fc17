PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo test test-bounds lint lock

demo: $(READY)
	$(BIN)/mdp demo

test: $(READY)
	$(BIN)/pytest -n 2 --dist loadfile

# Slow: everything is compiled afresh, with a check on each index.
test-bounds: $(READY)
	cache=$$(mktemp -d); trap 'rm -r $$cache' EXIT; \
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$$cache $(BIN)/pytest -n 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(READY): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

# Run with the oldest supported Python, whose versions also install on the newer ones.
lock:
	$(PYTHON) -m venv --clear .venv-lock
	.venv-lock/bin/pip install --quiet ".[dev]"
	.venv-lock/bin/pip freeze --exclude mdp-diversity > requirements.lock
	rm -r .venv-lock
