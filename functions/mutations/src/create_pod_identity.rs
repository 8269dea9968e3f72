use cubfn_eks::aws::roles;
use cubfn_eks::{Fleet, Managed, kinds};
use cubfn_sdk::{Function, Input, Output, Parameter, Reach, Result, refused};
use serde::Deserialize;

use crate::generator::names::{Arn, MAX_LABEL_LENGTH, check_name, require};
use crate::generator::{Target, addons, existing, iam};

pub static FUNCTION: Function = Function::mutation("create-pod-identity", run)
    .summary("Grants a workload AWS permissions through EKS Pod Identity")
    .documentation(
        "Writes an IAM role that Pod Identity may assume, its policies, and the association with a service account. \
         It also adds the agent add-on, unless the cluster has it or all its nodes are Auto Mode's. In ACK the role \
         is for the IAM controller; without that controller, pass `role-arn`.",
    )
    .parameters(&[
        existing::CLUSTER,
        Parameter::text("name", "A name for the identity, such as cert-manager").required(),
        Parameter::text("namespace", "The workload's namespace").required(),
        Parameter::text_list("policy-arn", "The IAM policies to grant"),
        Parameter::text("service-account", "The workload's service account [default: NAME]"),
        Parameter::text("role-arn", "An existing role to use, in place of --policy-arn"),
    ])
    .kinds(&[kinds::CLUSTER])
    .related(Reach::Fleet, &[kinds::ADDON, kinds::NODE_GROUP, kinds::POD_IDENTITY_ASSOCIATION])
    .creates_units();

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Arguments {
    cluster: String,
    name: String,
    namespace: String,
    #[serde(default)]
    policy_arn: Vec<String>,
    service_account: Option<String>,
    role_arn: Option<String>,
}

fn run(input: &'static Input, output: &mut Output) -> Result {
    let Arguments { cluster, name, namespace, policy_arn, service_account, role_arn } = input.arguments()?;
    let account = service_account.as_deref().unwrap_or(&name);
    check_name("the identity's name", &name, MAX_LABEL_LENGTH)?;
    check_name("--namespace", &namespace, MAX_LABEL_LENGTH)?;
    account.split('.').try_for_each(|part| check_name("--service-account", part, 253))?;
    require(policy_arn.is_empty() == role_arn.is_some(), || "pass exactly one of --policy-arn and --role-arn".into())?;

    let fleet = Fleet::new(input);
    let cluster = fleet.find_cluster_by_name(&cluster)?;
    let has_same_service_account = |association: &&Managed| {
        association.get("namespace").str() == Some(&namespace)
            && association.get("serviceAccount").str() == Some(account)
    };
    if let Some(duplicate) =
        fleet.children(cluster, kinds::POD_IDENTITY_ASSOCIATION).iter().find(has_same_service_account)
    {
        return Err(refused(format!("{namespace}/{account} already has the association {}", duplicate.name())));
    }

    let mut builder = existing::create_builder(&fleet, cluster);
    for arn in &policy_arn {
        Arn::parse_and_validate("policy-arn", arn, builder.context.partition, "iam", &["policy"])?;
    }
    let role = match role_arn {
        Some(arn) => iam::parse_role_arn(&builder.context, "role-arn", &arn)?,
        None => iam::add_role(&mut builder, &roles::POD_IDENTITY, &format!("pod-{name}"), &policy_arn)?,
    };
    let suffix = format!("pod-identity-{name}");
    let association = builder.add(kinds::POD_IDENTITY_ASSOCIATION, &suffix, &suffix).set_default_tags();
    association.set_reference("clusterName", Target::from_name(cluster.name())).set_reference("roleArn", role);
    association.set("namespace", namespace.as_str()).set("serviceAccount", account);

    let is_built_in = cluster.is_auto_mode() && fleet.node_groups(cluster).next().is_none();
    if !is_built_in && !existing::has_addon(&fleet, cluster, addons::POD_IDENTITY_AGENT) {
        addons::add(&mut builder, addons::POD_IDENTITY_AGENT, None)?;
    }
    existing::emit_units(builder, cluster, output)
}
