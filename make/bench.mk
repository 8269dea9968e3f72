BENCH := PEERS=$(TOOLS)/peers/bin cargo bench --locked --bench bench --
.PHONY: bench bench-scale bench-peers

bench-peers:
	$(call conda-tool,peers,opa conftest go-yq time)

bench: bench-peers go-peer
	$(BENCH) peers bot

# Writes 400,000 files, and takes most of an hour.
bench-scale: bench-peers
	$(BENCH) scale
