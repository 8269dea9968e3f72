//! Equivalent representations of a resource grade `none`, and never mask a real change.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::plan::grader::{DIRECTORY_FLAGS, run_grader};
use crate::plan::manifest::{
    build_subject, format_grade, list_changes, render_documents, write_revisions_with_context,
};

const RESOURCE_COUNT: usize = 60;

/// Resource type, settings to sample from, default values, and a field whose change forces a replacement.
const KINDS: [(&str, &str, &str, &str); 2] = [
    (
        "Cluster",
        "version: '1.35', enabledClusterLogTypes: [api, audit, scheduler], tags: {a: b, c: d}, \
         vpcConfig: {subnetIds: [s1, s2, s3], securityGroupIds: [g1, g2], endpointPrivateAccess: true}, \
         encryptionConfig: {resources: [secrets], provider: {keyArn: k}}, upgradePolicy: {supportType: EXTENDED}, \
         remoteNetworkConfig: {remoteNodeNetworks: {cidrs: [10.1.0.0/16, 10.2.0.0/16]}}, \
         computeConfig: {nodePools: [system, general-purpose]}, accessConfig: {authenticationMode: API}",
        "bootstrapSelfManagedAddons: true, deletionProtection: false, forceUpdateVersion: false, \
         vpcConfig: {endpointPublicAccess: true, publicAccessCidrs: [0.0.0.0/0]}, zonalShiftConfig: {enabled: false}, \
         kubernetesNetworkConfig: {ipFamily: ipv4, elasticLoadBalancing: {enabled: false}}, \
         storageConfig: {blockStorage: {enabled: false}}, controlPlaneScalingConfig: {tier: standard}",
        "roleArn",
    ),
    (
        "NodeGroup",
        "version: '1.35', subnetIdRefs: [{name: a}, {name: b}, {name: c}], labels: {a: b}, \
         scalingConfig: {minSize: 1, desiredSize: 2, maxSize: 3}, \
         taint: [{key: a, effect: NO_EXECUTE}, {key: b, effect: NO_SCHEDULE}], \
         remoteAccess: {ec2SshKey: k, sourceSecurityGroupIds: [g1, g2]}",
        "capacityType: ON_DEMAND, diskSize: 20, instanceTypes: [t3.medium], amiType: AL2023_x86_64_STANDARD, \
         updateConfig: {maxUnavailable: 1, updateStrategy: DEFAULT}, nodeRepairConfig: {enabled: false}",
        "nodeRoleArn",
    ),
];

fn for_provider_mut(resource: &mut Value) -> &mut Value {
    &mut resource["spec"]["forProvider"]
}

fn remove_random_fields(rng: &mut Rng, value: &mut Value) {
    if let Value::Object(map) = value {
        map.retain(|_, _| rng.u8(..4) > 0);
        map.values_mut().for_each(|value| remove_random_fields(rng, value));
    }
}

fn shuffle_lists(rng: &mut Rng, value: &mut Value) {
    match value {
        Value::Array(items) => rng.shuffle(items),
        Value::Object(map) => map.values_mut().for_each(|value| shuffle_lists(rng, value)),
        _ => {}
    }
}

fn insert_defaults(value: &mut Value, defaults: &Value) {
    match defaults {
        Value::Object(map) => map.iter().for_each(|(key, default)| insert_defaults(&mut value[key], default)),
        _ if value.is_null() => *value = defaults.clone(),
        _ => {}
    }
}

fn wrap_blocks(block: &mut Value) {
    for (key, value) in block.as_object_mut().unwrap() {
        if value.is_object() && key != "tags" && key != "labels" {
            wrap_blocks(value);
            *value = json!([value]);
        }
    }
}

/// Returns a random equivalent representation of `original`.
fn generate_equivalent(rng: &mut Rng, original: &Value, defaults: &Value) -> Value {
    let (mut resource, mut defaults) = (original.clone(), defaults.clone());
    remove_random_fields(rng, &mut defaults);
    insert_defaults(for_provider_mut(&mut resource), &defaults);
    shuffle_lists(rng, for_provider_mut(&mut resource));
    if rng.bool() {
        resource["apiVersion"] = "eks.aws.upbound.io/v1beta1".into();
        wrap_blocks(for_provider_mut(&mut resource));
    }
    resource
}

#[test]
fn shape_order_and_explicit_defaults_grade_none_and_mask_no_change() {
    let mut rng = Rng::with_seed(4);
    for (kind, all_settings, defaults, immutable_field) in KINDS {
        let defaults = for_provider_mut(&mut build_subject(kind, defaults)).take();
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for index in 0..RESOURCE_COUNT {
            let mut original = build_subject(kind, &format!("{all_settings}, $metadata: {{name: r{index}}}"));
            remove_random_fields(&mut rng, for_provider_mut(&mut original));
            for_provider_mut(&mut original)[immutable_field] = "old".into();
            before.push(generate_equivalent(&mut rng, &original, &defaults));
            after.push(generate_equivalent(&mut rng, &original, &defaults));
        }
        let equivalent_plan = run_grader(
            &write_revisions_with_context(&render_documents(&before), &render_documents(&after)),
            DIRECTORY_FLAGS,
        );
        assert!(list_changes(&equivalent_plan).len() > RESOURCE_COUNT, "expected more textual changes than resources");
        list_changes(&equivalent_plan).iter().for_each(|change| assert_eq!(change["disruption"], "none", "{change}"));

        after.iter_mut().for_each(|resource| for_provider_mut(resource)[immutable_field] = "new".into());
        let replacement_plan = run_grader(
            &write_revisions_with_context(&render_documents(&before), &render_documents(&after)),
            DIRECTORY_FLAGS,
        );
        assert_eq!(
            list_changes(&replacement_plan)
                .iter()
                .filter(|change| format_grade(change).ends_with("refused blocks"))
                .count(),
            RESOURCE_COUNT
        );
    }
}
