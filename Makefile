PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin
VENV := .venv/.installed
# Packages are installed uncompiled, so without the cache each start of Python would compile them again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo unit test e2e check-all lint generate guides kind lock

install: $(VENV)

$(VENV): pyproject.toml requirements/dev.txt
	@echo "==> Installing Python packages into .venv (once)"
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --no-compile --requirement requirements/dev.txt
	@$(BIN)/pip install --quiet --no-deps --editable .
	@touch $@

# Options: make demo ARGS="--nccl --mpi-operator --keep"
demo: $(VENV)
	$(BIN)/python -m testbed.demo $(ARGS)

# Starts no cluster.
unit: $(VENV)
	$(BIN)/pytest --numprocesses=2 tests/unit $(ARGS)

test: $(VENV)
	$(BIN)/pytest --numprocesses=2 --dist=loadfile $(ARGS)

e2e: $(VENV)
	$(BIN)/pytest --numprocesses=2 --dist=loadgroup tests/e2e $(ARGS)

# What .ci/run leaves out. The last line is the oldest Kubernetes and the newest Helm that are supported.
check-all: $(VENV)
	$(MAKE) test ARGS="-m long"
	$(MAKE) e2e ARGS="-m 'long or kueue or karpenter'"
	TESTBED_KUBERNETES=1.30 TESTBED_HELM=4 $(MAKE) test ARGS="tests/integration/test_benchmark.py tests/integration/test_schedule.py"

lint: $(VENV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m testbed.generate --check

generate: $(VENV)
	$(BIN)/python -m testbed.generate

guides: $(VENV)
	$(BIN)/python -m testbed.guides $(ARGS)

# Needs Docker, Helm, kubectl, and kind or k3d. `make kind ARGS=k3d` uses k3d.
kind:
	sh testbed/kind.sh $(ARGS)

bench-%: $(VENV)
	$(BIN)/python -m benchmarks.$* $(ARGS)

# Needs uv.
lock:
	uv pip compile --quiet --no-annotate --no-header --python-version 3.11 pyproject.toml -o requirements/runtime.txt
	uv pip compile --quiet --no-annotate --no-header --python-version 3.11 --extra dev -c requirements/runtime.txt pyproject.toml -o requirements/dev.txt
