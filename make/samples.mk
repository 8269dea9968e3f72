SUITES += test-samples
.PHONY: test-samples

test-samples: ## Read and edit other projects' sample manifests from ../shared
	$(CARGO_TEST) --test suites samples:: -- --ignored
