//! Generates IAM roles with the trust policy and managed policies for each purpose.

use cubfn_eks::aws::roles::{self, RoleRequirements};
use cubfn_eks::{kinds, text};
use cubfn_sdk::Result;

use super::names::{Arn, require, slugify};
use super::{ClusterContext, MissingValue, Target, UnitBuilder};

const MAX_ROLE_NAME_LENGTH: usize = 64;

/// Formats the JSON with the indentation that IAM displays.
fn format_trust_policy(purpose: &RoleRequirements, partition: &str) -> String {
    let suffix = if partition == "aws-cn" && purpose.service == roles::NODE.service { ".cn" } else { "" };
    let actions =
        if purpose.needs_tag_session { r#"["sts:AssumeRole", "sts:TagSession"]"# } else { r#""sts:AssumeRole""# };
    format!(
        r#"{{
  "Version": "2012-10-17",
  "Statement": [
    {{
      "Effect": "Allow",
      "Principal": {{"Service": "{}{suffix}"}},
      "Action": {actions}
    }}
  ]
}}
"#,
        purpose.service
    )
}

/// Returns the name suffix of the node groups' role. With Auto Mode, `node-role` belongs to Auto Mode's nodes and
/// cannot be shared: a role has one access entry, and the two kinds of node need different entry types.
pub fn node_group_role_suffix(auto_mode: bool) -> &'static str {
    if auto_mode { "nodegroup-role" } else { "node-role" }
}

/// Adds a role with the policies that `purpose` requires, plus `extra_policy_arns`.
pub fn add_role(
    builder: &mut UnitBuilder,
    purpose: &RoleRequirements,
    suffix: &str,
    extra_policy_arns: &[String],
) -> Result<Target> {
    let (name, partition) = (builder.context.format_name(suffix), builder.context.partition);
    require(name.len() <= MAX_ROLE_NAME_LENGTH, || {
        format!("the role {name} would be longer than IAM's {MAX_ROLE_NAME_LENGTH} characters; choose a shorter name")
    })?;
    let required_policies = purpose.policies.iter().chain((*purpose == roles::NODE).then_some(&roles::CNI));
    let managed = required_policies.map(|alternatives| format!("arn:{partition}:iam::aws:policy/{}", alternatives[0]));
    let policies: Vec<_> = managed.chain(extra_policy_arns.iter().cloned()).collect();

    let role = builder
        .add(kinds::ROLE, suffix, suffix)
        .set_aws_name(&name)
        .set("assumeRolePolicy", format_trust_policy(purpose, partition));
    if role.is_ack() {
        role.set("managedPolicyArns", policies);
        return Ok(Target::from_name(name));
    }
    role.set_default_tags();
    for arn in policies {
        let suffix = format!("{suffix}-{}", slugify(text::get_arn_name(&arn)));
        let attachment = builder.add(kinds::ROLE_POLICY_ATTACHMENT, &suffix, &suffix);
        attachment.set_reference("role", Target::from_name(&name)).set("policyArn", arn);
    }
    Ok(Target::from_name(name))
}

/// Validates the role ARN that was passed to `flag`.
pub fn parse_role_arn(context: &ClusterContext, flag: &str, arn: &str) -> Result<Target> {
    Arn::parse_and_validate(flag, arn, context.partition, "iam", &["role"]).map(|_| Target::Literal(arn.into()))
}

/// Returns the ARN of the role `name`, or a placeholder if `account` is `None`.
pub fn build_role_arn(partition: &str, account: Option<&str>, name: &str, description: &'static str) -> Target {
    let arn = |account| format!("arn:{partition}:iam::{account}:role/{name}");
    Target::from_optional_literal(account.map(arn), MissingValue { description, example: arn("ACCOUNT_ID") })
}
