# Every crate in the binary or in a component must be under one of these permissive licences.
LICENCES := Apache-2.0|LLVM-exception|MIT|BSD-3-Clause|BSL-1.0|ISC|Unicode-3.0|Unlicense|Zlib
LIST_LICENCES := cargo tree --locked --edges normal --prefix none --format '({l}) for {p}'
LINTS += lint-licences
.PHONY: lint-licences

lint-licences:
	mkdir -p target
	$(LIST_LICENCES) --workspace >target/licences.txt
	$(LIST_LICENCES) --package cubfn-sdk --target wasm32-unknown-unknown >>target/licences.txt
	! grep -vE '^$$|^([( /]+($(LICENCES)|AND|OR|WITH)\)*)+ for ' target/licences.txt
