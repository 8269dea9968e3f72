# The field table that vet-eks-schema and the setters consult is generated from the controllers' CRDs.
FIELD_TABLE := functions/eks/src/schema/fields.txt
GENERATED_FIELD_TABLE := target/fields.txt

SUITES += test-field-table
.PHONY: field-table test-field-table $(GENERATED_FIELD_TABLE)

field-table: $(GENERATED_FIELD_TABLE)
	cp $< $(FIELD_TABLE)

test-field-table: $(GENERATED_FIELD_TABLE)
	diff -u $(FIELD_TABLE) $< || { echo "The field table is stale: run make field-table." >&2; exit 1; }

$(GENERATED_FIELD_TABLE):
	mkdir -p $(@D)
	cargo run --release --locked --quiet --package cubfn-eks --example field_table -- $(SHARED)/eks/crds/*/*.yaml > $@
