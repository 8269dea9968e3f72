SUITES += change-table
.PHONY: change-table

change-table: ## Check the change table against the CRDs and the reference grades in ../shared
	$(CARGO_TEST) --test suites change_table:: -- --ignored
