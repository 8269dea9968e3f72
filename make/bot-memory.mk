SUITES += test-bot-memory
.PHONY: test-bot-memory

test-bot-memory: ## Fail if the bot's memory grows over 100,000 runs
	$(CARGO_TEST) --test suites bot_memory:: -- --ignored --nocapture
