pub(crate) mod arguments;
mod control_plane;
mod from_scratch;
mod network;
pub(crate) mod variant;

use arguments::Arguments;
use cubfn_eks::{Cluster, Fleet};
use cubfn_sdk::{Function, Input, Kind, Output, Reach, Result, refused};

pub static FUNCTION: Function = Function::mutation("create-cluster", run)
    .summary("Creates a cluster with its VPC, IAM roles and access, or a variant of a base")
    .documentation(
        "Writes one resource per Unit. The output is deterministic. Resources reference each other by Refs, so they \
         can be applied in any order. An unknown value is written as `confighubplaceholder`, and the output includes \
         the command that sets it.\n\n\
         With `from`, it copies a base Space instead, renames the copies, and changes only what the other arguments \
         specify.",
    )
    .parameters(arguments::PARAMETERS)
    // A base Space may contain any kind, and every resource is copied.
    .kinds(&[&[Kind::ANY]])
    .related(Reach::Fleet, &[])
    .creates_units();

fn run(input: &'static Input, output: &mut Output) -> Result {
    let arguments = Arguments::parse(input)?;
    let fleet = Fleet::new(input);
    let report = match &arguments.from {
        Some(base) => variant::create(input, &fleet, &arguments, base, output)?,
        None => from_scratch::create(input, &fleet, &arguments, output)?,
    };
    output.show(&report)
}

/// Two clusters with the same name and provider config would collide on object names and IAM roles.
fn check_name_is_unique(fleet: &Fleet, name: &str, provider_config: Option<&str>) -> Result {
    let has_same_name = |other: &Cluster| {
        (other.name() == name || other.aws_name() == Some(name))
            && !other.is_in_base()
            && other.provider_config() == provider_config
    };
    fleet.all().find(has_same_name).map_or(Ok(()), |cluster| {
        Err(refused(format!("a cluster named {name} already exists in {}", cluster.resource.unit.space.slug)))
    })
}

/// The labels by which cub-eks and ConfigHub find a cluster's Space.
fn build_space_labels(arguments: &Arguments, region: &str) -> Vec<(String, String)> {
    let labels = [("Cluster", &*arguments.name), ("Region", region), ("Provider", "aws"), ("app", "cubfn")];
    let environment = arguments.environment.as_deref().map(|environment| ("Environment", environment));
    labels.into_iter().chain(environment).map(|(key, value)| (key.into(), value.into())).collect()
}
