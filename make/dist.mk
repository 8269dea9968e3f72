# Packaging, and the suite that tests the packages as a new user would.

PREFIX ?= $(HOME)/.local
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
PACKAGE := cubfn-$(VERSION)-$(shell uname -s | tr A-Z a-z)-$(shell uname -m)
SHA256 := $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)
SUITES += authoring
LINTS += lint-scripts
.PHONY: dist install authoring lint-scripts

# cubfn loads compiled code from lib/cubfn/code, next to its bin directory, only if other users cannot write to it.
dist: build
	rm -rf dist && mkdir -p dist/$(PACKAGE)/bin
	cp $(CUBFN) dist/$(PACKAGE)/bin
	cp -R LICENSE README.md CHANGELOG.md docs skills dist/$(PACKAGE)
	CUBFN_CACHE_DIR=dist/$(PACKAGE)/lib/cubfn $(CUBFN) function export dist/$(PACKAGE)/lib/cubfn/components >/dev/null
	cd dist/$(PACKAGE) && find . -type f ! -name SHA256SUMS | sort | xargs $(SHA256) >SHA256SUMS && chmod -R a+rX,go-w .
	cd dist && tar -czf $(PACKAGE).tar.gz $(PACKAGE) && $(SHA256) $(PACKAGE).tar.gz >$(PACKAGE).tar.gz.sha256

install: dist
	mkdir -p "$(DESTDIR)$(PREFIX)/bin" "$(DESTDIR)$(PREFIX)/lib"
	rm -rf "$(DESTDIR)$(PREFIX)/lib/cubfn"
	cp -R dist/$(PACKAGE)/lib/cubfn "$(DESTDIR)$(PREFIX)/lib"
	install -m 755 dist/$(PACKAGE)/bin/cubfn "$(DESTDIR)$(PREFIX)/bin"

# Unpacked, not installed, so that no service starts.
REGISTRY := $(TOOLS)/docker-registry/usr/bin/docker-registry
$(REGISTRY):
	mkdir -p $(TOOLS)/docker-registry
	cd $(TOOLS)/docker-registry && { apt-get download docker-registry || { apt-get update && apt-get download docker-registry; }; }
	cd $(TOOLS)/docker-registry && dpkg --extract docker-registry_*.deb .

authoring: dist $(REGISTRY)
	ARCHIVE=$(abspath dist/$(PACKAGE).tar.gz) REGISTRY=$(REGISTRY) $(CARGO_TEST) --test suites authoring:: -- --ignored

lint-scripts:
	$(call conda-tool,script-linters,actionlint shellcheck)
	PATH="$(TOOLS)/script-linters/bin:$$PATH" actionlint .github/workflows/*.yml examples/ci/github-actions.yml
	git ls-files -z '*.sh' .ci/run | xargs -0 $(TOOLS)/script-linters/bin/shellcheck
