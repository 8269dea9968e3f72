# vet-cel and the argument evaluators against cel-go, Kubernetes' CEL libraries and Go's text/template.
PEER_SOURCE := tests/interop/peer
export CUBFN_GO_PEER := $(abspath target/go-peer)

SUITES += interop
LINTS += lint-go
.PHONY: interop lint-go go-peer

interop: go-peer ## Compare vet-cel and templates with Go's implementations
	$(CARGO_TEST) --test suites interop:: -- --ignored

go-peer:
	go -C $(PEER_SOURCE) build -o $(CUBFN_GO_PEER) .

lint-go:
	! "$$(go env GOROOT)/bin/gofmt" -d $(PEER_SOURCE) | grep .
	go -C $(PEER_SOURCE) vet .
