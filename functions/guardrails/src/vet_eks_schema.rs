//! Reports resources that an API server would reject, and unresolved placeholders.

mod checks;
mod crossplane;
mod fix;
mod metadata;
mod placeholders;
mod type_meta;
mod variables;

use checks::{INVALID_NAME, PLACEHOLDER, SCHEMA, UNRENDERED};
use cubfn_eks::checks::{VERSION_TYPE, check_version_type};
use cubfn_eks::schema::{CRDS, Cause, Schemas, ValidationError, load_schemas};
use cubfn_eks::{Managed, Typed, kinds};
use cubfn_sdk::{Capability, Field, Function, Input, Output, Reach, Resource, Result, path_steps};
use type_meta::TypeChecker;
use variables::{report_if_key_unrendered, report_if_unrendered};

pub static FUNCTION: Function = Function::guardrail("vet-eks-schema", run)
    .short_name("schema")
    .mandatory_by_default()
    .capability(Capability::Schema)
    .summary("Fails resources that the API server would reject, and unresolved placeholders")
    .documentation(
        "Fields, types and limits come from a table generated from the CRDs of provider-upjet-aws, the ACK EKS \
         controller and Karpenter. If your controllers are older or newer, pass their CRDs with `--crds PATH` or \
         `crds:` in `cubfn.yaml`, or keep them in the fleet: each overrides the table for its kind. For a kind with \
         no schema, only the metadata and placeholders are checked. The CRDs' CEL rules are not evaluated, except \
         Crossplane's required parameters.",
    )
    .checks(&[&SCHEMA, &INVALID_NAME, &PLACEHOLDER, &UNRENDERED, &VERSION_TYPE])
    .rejecting_checks(&[&SCHEMA, &INVALID_NAME, &UNRENDERED, &VERSION_TYPE])
    .kinds(&[kinds::ANY_EKS, kinds::ANY_EC2, kinds::ANY_IAM, kinds::ANY_KMS, kinds::ANY_SUPPORTED])
    .related(Reach::Unit, &[CRDS]);

fn run(input: &'static Input, output: &mut Output) -> Result {
    let schemas = load_schemas(input);
    let mut type_checker = TypeChecker::new(&schemas);
    for unit in input.resources.chunk_by(|a, b| std::ptr::eq(a.unit, b.unit)) {
        for &resource in unit.iter().filter(|resource| resource.under_test) {
            check_resource(resource, &schemas, &mut type_checker, output);
            placeholders::check(resource, unit.len() > 1, output);
        }
    }
    output.name_clusters(|resource| Managed::from_resource(resource)?.declared_parent_name().map(Into::into));
    Ok(())
}

fn check_resource(resource: &'static Resource, schemas: &Schemas, type_checker: &mut TypeChecker, output: &mut Output) {
    let definition = schemas.for_resource(resource);
    let root = definition.map_or_else(|| schemas.metadata_only_schema(), |definition| definition.root);
    // The fix for a block with the wrong shape also covers the fields inside it, because it changes their paths.
    let mut fixed_block = None;
    for violation in
        root.validate(resource.json, "").into_iter().filter(|violation| !is_sops_block(resource, violation))
    {
        report_violation(resource, violation, &mut fixed_block, output);
    }
    metadata::check(resource, definition.is_some_and(|definition| definition.namespaced), output);
    match definition {
        Some(_) => crossplane::check(resource, root, output),
        None => type_checker.check(resource, output),
    }
}

fn report_violation(
    resource: &'static Resource,
    violation: ValidationError,
    fixed_block: &mut Option<String>,
    output: &mut Output,
) {
    let ValidationError { path, cause, message, advice } = violation;
    let field = resource.get(&path);
    let Cause::Type(node) = cause else {
        let is_unrendered = match cause {
            Cause::Value => report_if_unrendered(&field, output),
            _ => report_if_key_unrendered(&field, &path_steps(&path).last().unwrap_or_default(), output),
        };
        if !is_unrendered {
            output.report(&SCHEMA, &field, message, advice);
        }
        return;
    };
    if report_if_unrendered(&field, output) {
        return;
    }
    if let Some(owner) = find_version_owner(&field).filter(|_| field.json().is_number()) {
        return check_version_type(owner, output);
    }
    let finding = output.report(&SCHEMA, &field, message, advice);
    if !fixed_block.as_ref().is_some_and(|block| path.starts_with(block)) {
        *fixed_block = Some(format!("{path}."));
        for edit in fix::build_edits(&field, node) {
            finding.fix(edit);
        }
    }
}

/// Returns the Cluster or node group if `field` is its Kubernetes version.
fn find_version_owner(field: &Field) -> Option<Managed> {
    let owner = Managed::from_resource(field.resource())
        .filter(|managed| managed.is(kinds::CLUSTER) || managed.is(kinds::NODE_GROUP));
    owner.filter(|owner| owner.get("version").path() == field.path())
}

/// Whether `violation` concerns the `sops` block, which the deployer removes when it decrypts the file.
fn is_sops_block(resource: &Resource, violation: &ValidationError) -> bool {
    violation.path == "sops" && resource.json.get("sops").is_object()
}
