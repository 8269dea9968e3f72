use cubfn_eks::{NodeGroup, kinds};
use cubfn_sdk::{Function, Input, Output, Parameter, Result};

static FUNCTION: Function = Function::mutation("FUNCTION-NAME", run)
    .summary("Tags node groups with the team that owns them.")
    .parameters(&[Parameter::text("team", "The owning team").required()])
    .kinds(&[kinds::NODE_GROUP]);

#[derive(serde::Deserialize)]
struct Arguments {
    team: String,
}

// `get` resolves the field path for the resource's dialect, so one edit covers every Crossplane version and ACK.
fn run(input: &'static Input, output: &mut Output) -> Result {
    let Arguments { team } = input.arguments()?;
    cubfn_eks::judge_each(input, output, |group: NodeGroup, output| {
        output.edit(group.get("tags.team").set(team.as_str()));
    })
}

cubfn_sdk::export!(FUNCTION);
