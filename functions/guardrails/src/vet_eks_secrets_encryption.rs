use cubfn_eks::{Cluster, cluster_yaml, judge_each, kinds};
use cubfn_sdk::{Check, Function, Output, Severity};

pub static FUNCTION: Function =
    Function::guardrail("vet-eks-secrets-encryption", |input, output| judge_each(input, output, check_customer_key))
        .short_name("secrets-encryption")
        .summary("Kubernetes API data is encrypted with a customer-managed KMS key")
        .kinds(&[kinds::CLUSTER])
        .checks(&[&CUSTOMER_KEY]);

pub static CUSTOMER_KEY: Check = Check {
    id: "customer-key",
    severity: Severity::Low,
    finds: "A Cluster with no customer-managed KMS key.",
    why: "From 1.28, EKS encrypts all API data with a key that AWS owns. A customer-managed key can be audited and \
          revoked, which some policies require. There is no automatic fix, since a key cannot be removed again.",
    bad: cluster_yaml!("version: '1.36'"),
    good: cluster_yaml!(
        "version: '1.36'",
        "encryptionConfig:",
        "  resources: [secrets]",
        "  provider:",
        "    keyArn: arn:aws:kms:us-east-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab",
    ),
    before: None,
    source: "Amazon EKS User Guide, on default envelope encryption",
};

pub fn check_customer_key(cluster: Cluster, output: &mut Output) {
    const KEY_ARN_PATH: &str = "encryptionConfig.provider.keyArn";
    let key = cluster.get(KEY_ARN_PATH);
    if (key.is_missing() || key.str() == Some("")) && cluster.links_at(KEY_ARN_PATH).is_empty() {
        let block = cluster.get("encryptionConfig");
        let field = cluster.resource.get(block.path().trim_end_matches(".0"));
        let advice = format!(
            "If your policy requires one, set {} and `resources: [secrets]`. AWS adds it in place, irreversibly.",
            key.path()
        );
        output.report(&CUSTOMER_KEY, &field, "no customer key: API data is encrypted with a key that AWS owns", advice);
    }
}
