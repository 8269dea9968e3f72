//! Converts a manifest to each dialect, without sharing any table with the model under test.

use serde_json::{Map, Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    List,
    Object,
    Namespaced,
    Ack,
}

pub const ALL: &[Dialect] = &[Dialect::List, Dialect::Object, Dialect::Namespaced, Dialect::Ack];
pub const CROSSPLANE: &[Dialect] = &[Dialect::List, Dialect::Object, Dialect::Namespaced];

const LIST_WRAPPED_KEYS: &[&str] = &[
    "vpcConfig",
    "encryptionConfig",
    "provider",
    "computeConfig",
    "kubernetesNetworkConfig",
    "elasticLoadBalancing",
    "storageConfig",
    "blockStorage",
    "upgradePolicy",
    "scalingConfig",
    "launchTemplate",
];

const ACK_NAMES: &[(&str, &str)] = &[
    ("vpcConfig", "resourcesVPCConfig"),
    ("publicAccessCidrs", "publicAccessCIDRs"),
    ("keyArn", "keyARN"),
    ("roleArn", "roleARN"),
    ("roleArnRef", "roleRef"),
    ("nodeRoleArnRef", "nodeRoleRef"),
    ("clusterNameRef", "clusterRef"),
    ("subnetIdRefs", "subnetRefs"),
    ("vpcIdRef", "vpcRef"),
    ("addonName", "name"),
    ("principalArn", "principalARN"),
];

impl Dialect {
    /// Parses one name of an `@dialects` directive.
    pub fn parse_list(name: &str) -> &'static [Self] {
        match name {
            "all" => ALL,
            "crossplane" => CROSSPLANE,
            "list" => &[Self::List],
            "object" => &[Self::Object],
            "namespaced" => &[Self::Namespaced],
            "ack" => &[Self::Ack],
            _ => panic!("unknown dialect: {name}"),
        }
    }

    /// Translates a path below `forProvider` in the object shape to the path that a finding reports in this dialect.
    pub fn translate_path(self, kind: &str, path: &str) -> String {
        if (self, path) == (Self::Ack, "enabledClusterLogTypes") {
            return "spec.logging.clusterLogging".into();
        }
        let (root, path) = match path.strip_prefix("initProvider.") {
            Some(path) => ("spec.initProvider", path),
            None => (if self == Self::Ack { "spec" } else { "spec.forProvider" }, path),
        };
        let segments = path
            .split('.')
            .map(|key| [self.translate_key(kind, key), if self.is_list_wrapped(key) { ".0" } else { "" }].concat());
        let path = format!("{root}.{}", segments.collect::<Vec<_>>().join("."));
        if path.ends_with("encryptionConfig.0") { path.trim_end_matches(".0").into() } else { path }
    }

    /// Converts a Crossplane manifest from the object shape.
    pub fn convert_manifest(self, root: &mut Value) {
        let service = root["apiVersion"].as_str().unwrap().split('.').next().unwrap().to_owned();
        let kind = root["kind"].as_str().unwrap().to_owned();
        for block in ["forProvider", "initProvider"] {
            if let Some(settings) = root["spec"].get_mut(block) {
                *settings = self.convert_value(&kind, settings);
            }
        }
        root["apiVersion"] = json!(match self {
            Self::Object if kind == "Cluster" || kind == "NodeGroup" => format!("{service}.aws.upbound.io/v1beta2"),
            Self::List | Self::Object => format!("{service}.aws.upbound.io/v1beta1"),
            Self::Namespaced => format!("{service}.aws.m.upbound.io/v1beta1"),
            Self::Ack => format!("{service}.services.k8s.aws/v1alpha1"),
        });
        if matches!(self, Self::Namespaced | Self::Ack) && root["metadata"].get("namespace").is_none() {
            root["metadata"]["namespace"] = json!("infra");
        }
        if self == Self::Ack {
            convert_to_ack(root);
        }
    }

    fn translate_key<'a>(self, kind: &str, key: &'a str) -> &'a str {
        match (self, kind, key) {
            (Self::Ack, "Cluster", "subnetIds") => "subnetIDs",
            (Self::Ack, "Cluster", "nodeRoleArn") => "nodeRoleARN",
            (Self::Ack, _, "subnetIds") => "subnets",
            (Self::Ack, _, "nodeRoleArn") => "nodeRole",
            (Self::Ack, ..) => {
                ACK_NAMES.iter().find(|(crossplane_key, _)| *crossplane_key == key).map_or(key, |(_, ack_key)| ack_key)
            }
            _ => key,
        }
    }

    fn is_list_wrapped(self, key: &str) -> bool {
        (self == Self::List && LIST_WRAPPED_KEYS.contains(&key)) || (self == Self::Ack && key == "encryptionConfig")
    }

    fn convert_value(self, kind: &str, value: &Value) -> Value {
        let Some(map) = value.as_object() else { return value.clone() };
        let entries = map.iter().map(|(key, value)| {
            let value = match (self, self.convert_value(kind, value)) {
                (Self::Ack, reference) if key.ends_with("Ref") => json!({"from": reference}),
                (Self::Ack, Value::Array(references)) if key.ends_with("Refs") => {
                    references.iter().map(|reference| json!({"from": reference})).collect()
                }
                (_, block @ Value::Object(_)) if self.is_list_wrapped(key) => json!([block]),
                (_, other) => other,
            };
            (self.translate_key(kind, key).to_owned(), value)
        });
        Value::Object(entries.collect())
    }
}

fn convert_to_ack(root: &mut Value) {
    let crossplane_spec = root["spec"].take();
    let mut spec: Map<_, _> = crossplane_spec["forProvider"].as_object().unwrap().clone();
    let mut annotations = root["metadata"]["annotations"].as_object().cloned().unwrap_or_default();
    let aws_name =
        annotations.remove("crossplane.io/external-name").unwrap_or_else(|| root["metadata"]["name"].clone());
    spec.entry("name").or_insert(aws_name);
    if let Some(types) = spec.remove("enabledClusterLogTypes") {
        spec.insert("logging".into(), json!({"clusterLogging": [{"enabled": true, "types": types}]}));
    }
    let ack_annotations = [
        ("region", spec.remove("region")),
        ("read-only", (crossplane_spec["managementPolicies"] == json!(["Observe"])).then(|| json!("true"))),
        ("deletion-policy", (crossplane_spec["deletionPolicy"] == "Orphan").then(|| json!("retain"))),
    ];
    annotations.extend(
        ack_annotations.into_iter().filter_map(|(key, value)| Some((format!("services.k8s.aws/{key}"), value?))),
    );
    if root["kind"] == "NodeGroup" {
        root["kind"] = json!("Nodegroup");
    }
    root["metadata"]["annotations"] = annotations.into();
    root["spec"] = spec.into();
}
