# Suites that use Python counterparts: a guest, the official MCP client, and a JSON Schema validator.

PYTHON_ENV := $(TOOLS)/python
SARIF_SCHEMA := $(TOOLS)/sarif-2.1.0.json
RUFF_OPTIONS := --no-cache --line-length 120 --target-version py315
SUITES += python-guest callers
LINTS += lint-python
.PHONY: python-env python-guest callers lint-python

python-env:
	@cmp -s tests/callers/requirements.txt $(PYTHON_ENV)/requirements.txt || { \
		python3 -m venv --clear $(PYTHON_ENV) && \
		$(PYTHON_ENV)/bin/pip install --quiet --requirement tests/callers/requirements.txt && \
		cp tests/callers/requirements.txt $(PYTHON_ENV); }

# The serde-sarif crate ships the schema.
$(SARIF_SCHEMA):
	cd / && cargo info --quiet serde-sarif@0.8.0 >/dev/null
	mkdir -p $(@D) && cp $${CARGO_HOME:-$$HOME/.cargo}/registry/src/*/serde-sarif-0.8.0/src/schema.json $@

python-guest: build python-env
	$(PYTHON_ENV)/bin/componentize-py --wit-path wit --world guest \
		componentize --stub-wasi --python-path examples/python team_label --output target/team-label.wasm
	$(CUBFN) function test target/team-label.wasm examples/python/fixtures -o table

callers: build python-env $(SARIF_SCHEMA)
	$(call conda-tool,kustomize,kustomize)
	PATH="$(abspath $(dir $(CUBFN))):$(TOOLS)/kustomize/bin:$$PATH" SARIF_SCHEMA=$(SARIF_SCHEMA) \
		$(PYTHON_ENV)/bin/pytest -q -p no:cacheprovider tests/callers

lint-python: python-env
	$(PYTHON_ENV)/bin/ruff check $(RUFF_OPTIONS) examples/python tests/callers
	$(PYTHON_ENV)/bin/ruff format $(RUFF_OPTIONS) --check examples/python tests/callers
	rm -rf target/python-bindings
	$(PYTHON_ENV)/bin/componentize-py --quiet --wit-path wit --world guest bindings target/python-bindings
	MYPYPATH=target/python-bindings $(PYTHON_ENV)/bin/mypy --strict --follow-imports=silent \
		--cache-dir=target/mypy examples/python
