# Checks vet-eks-schema, the examples and the generators' output against a real kube-apiserver on loopback.
SUITES += test-apiserver
.PHONY: test-apiserver

test-apiserver:
	$(call conda-tool,apiserver,kubernetes-server=1.34 etcd)
	KUBE_BIN=$(abspath $(TOOLS))/apiserver/bin $(CARGO_TEST) --test suites apiserver:: -- --ignored
