# Plain `cargo test`: the only suite with debug assertions, such as clap's option checks, and overflow checks.
SUITES += test-debug
.PHONY: test-debug

test-debug:
	cargo test --locked
