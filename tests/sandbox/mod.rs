//! What a component can and cannot do. Each claim of docs/security.md has a test here.

mod cache;
mod interface;
mod invalid_responses;
mod limits;
mod text;

use cubfn_testkit::{RunOutput, TempFleet, build_misbehaving_guardrail, build_misbehaving_mutation};

const CONFIG_MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  key: value\n";
const OPEN_CLUSTER: &str = "\
apiVersion: eks.aws.upbound.io/v1beta2
kind: Cluster
metadata:
  name: open
spec:
  forProvider:
    region: us-east-1
";

/// A fleet with a ConfigMap, and the misbehaving function as `guardrail.wasm` and `mutation.wasm`.
fn create_fleet() -> TempFleet {
    let fleet = TempFleet::with_files(&[("settings.yaml", CONFIG_MAP)]);
    fleet.write("guardrail.wasm", build_misbehaving_guardrail());
    fleet.write("mutation.wasm", build_misbehaving_mutation());
    fleet
}

fn run_guardrail(behavior: &str) -> RunOutput {
    create_fleet().run_with_args(&["do", "./guardrail.wasm", behavior])
}
