FUZZ_SECONDS ?= 600
.PHONY: fuzz

# Fuzzes the YAML editor with its paths, the `where` language and templates, for ten minutes each.
fuzz:
	CUBFN_FUZZ_SECONDS=$(FUZZ_SECONDS) $(CARGO_TEST) fuzz -- --nocapture
