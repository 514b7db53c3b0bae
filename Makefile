PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The release that the tests run on. The extra `lstm` also takes newer ones.
TORCH := torch==2.13.0

.PHONY: demo test lint wheel

demo: $(VENV)/.installed
	$(BIN)/auditgen demo

test: lint wheel
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The wheel alone, with no extras, must run the demo outside the checkout.
wheel: $(VENV)/.installed-dev
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(BIN)/python -m build --outdir "$$scratch" > "$$scratch/build.log" 2>&1 \
		|| { cat "$$scratch/build.log"; exit 1; }; \
	$(PYTHON) -m venv "$$scratch/env"; \
	"$$scratch/env/bin/pip" install --quiet --no-compile "$$scratch"/*.whl; \
	cd "$$scratch"; env/bin/auditgen demo --no-cache --quiet --out demo; test -s demo/report.pdf

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

# PyPI's PyTorch for Linux brings gigabytes of CUDA, so a CPU build is asked for first: from where
# pip is set to look, or else from the index in TORCH_INDEX. Other systems' builds are CPU-only.
$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/pip install --quiet "$(TORCH)+cpu" $(if $(TORCH_INDEX),--extra-index-url $(TORCH_INDEX)) \
		|| $(BIN)/pip install --quiet "$(TORCH)"
	$(BIN)/pip install --quiet --editable ".[dev,lstm]"
	touch $@
