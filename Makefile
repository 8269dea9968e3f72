# Everything uses the release profile, so that wasmtime is built once.

TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/cubfn-build
SHARED ?= $(abspath ../shared)
export SHARED

CUBFN := target/release/cubfn
CARGO_TEST := cargo test --release --locked

# As a recipe line, installs conda-forge packages $(2) in $(TOOLS)/$(1) if missing, and prints its bin directory.
conda-tool = make/conda-tool.sh $(TOOLS)/$(1) $(2)

.DEFAULT_GOAL := build
.PHONY: build demo test lint suites docs
.NOTPARALLEL:

# Each included file adds its targets to SUITES or LINTS.
include $(wildcard make/*.mk)

build:
	cargo build --release --locked

demo: build
	@examples/demo.sh $(CUBFN)

# The guests are not default members, so that `cargo build` compiles them only for WebAssembly.
test:
	$(CARGO_TEST)
	$(CARGO_TEST) --tests $(addprefix --package cubfn-,sdk managed eks guardrails analyzers)

# Rewrites the reference pages and the output shown in the manual. `make test` fails while they are stale.
docs:
	CUBFN_ACCEPT=1 $(CARGO_TEST) --test suites docs::

# rustfmt is given the files, as `cargo fmt` does not see the functions that are found by their file name.
# The SDK is linted twice, as its allocator exists only on WebAssembly.
lint: $(LINTS)
	git ls-files -z '*.rs' | xargs -0 rustfmt --edition 2024 --check
	CARGO_BUILD_WARNINGS=deny cargo clippy --release --locked --workspace --all-targets -- -D warnings
	cargo clippy --locked --package cubfn-sdk \
		--target wasm32-unknown-unknown --target-dir target/guest-lint -- -D warnings

# The suites that need the reference CRDs, Go or a server.
suites: $(SUITES)
