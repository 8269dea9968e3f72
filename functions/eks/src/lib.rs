//! The EKS model that every built-in function shares.
//!
//! It gives `cubfn_managed` the tables of EKS, and re-exports the types that a rule needs.
//!
//! A rule names fields by their **canonical path**: Crossplane's object shape,
//! below `spec.forProvider` (for Karpenter and Auto Mode kinds, below `spec`). The returned field has the path as
//! written in the file, whether that uses the list shape, a namespaced group or ACK.
//!
//! ```ignore
//! use cubfn_eks::{Cluster, Fleet, Managed, NodeGroup, kinds};
//!
//! // One resource at a time, with no index: `.kinds(&[kinds::CLUSTER])`.
//! fn guardrail(input: &'static Input, output: &mut Output) -> Result {
//!     cubfn_eks::judge_each(input, output, |cluster: Cluster, output| {
//!         let public = cluster.get("vpcConfig.endpointPublicAccess"); // a `Setting`, which derefs to a `Field`
//!         if public.bool() == Some(true) { // defaults are filled in; `None` means undecided
//!             output.report(&CHECK, &public, "the endpoint is public", format!("Set {} to false.", public.path()));
//!         }
//!     })
//! }
//!
//! // Following references: `.kinds(&[kinds::NODE_GROUP]).related(Reach::Fleet, &[kinds::CLUSTER, kinds::SUBNET])`.
//! fn analyzer(input: &'static Input, output: &mut Output) -> Result {
//!     cubfn_eks::analyze(input, output, |fleet, output| {
//!         for group in fleet.under_test::<NodeGroup>() {
//!             let cluster: Option<Cluster> = fleet.cluster_of(*group);
//!             let subnets: Option<Vec<Managed>> = fleet.resolve_targets(*group, "subnetIds"); // `None` if any is missing
//!         }
//!     })
//! }
//! ```
//!
//! A function sees only the kinds it declares, so it must declare every kind to which it follows a reference. It
//! should declare no more, since each is parsed on every call.
//!
//! | To | Use |
//! |---|---|
//! | Match a kind in all its API groups | [`kinds`] |
//! | Read a field, its AWS name, region or policies | [`Managed`], [`Setting`] |
//! | Convert between canonical and dialect paths | [`Shape`], [`Managed::written_path`] |
//! | List a resource's references | [`Managed::links`], [`references`] |
//! | Find the target, the referrers or the cluster | [`Fleet`] |
//! | Compare versions and dates | [`KubeVersion`], [`AddonVersion`], [`calendar`] |
//! | Format a message or a command | [`text`] |

pub mod aws;
pub mod calendar;
pub mod checks;
pub mod cidr;
mod fleet;
pub mod grading;
pub mod kinds;
mod model;
pub mod schema;
pub mod text;
mod typed;
mod version;

pub use cubfn_managed::{
    Action, DefaultValue, Dialect, Link, Locator, Managed, PLACEHOLDER, Resolved, Setting, Shape, filter_resolved,
    has_manual_placeholder, has_placeholder, has_placeholder_text, has_variable, is_encrypted, is_unresolved,
    limit_findings_on_unresolved, references,
};
use cubfn_sdk::{Input, Output, Result};
pub use fleet::Fleet;
pub use model::MODEL;
pub use typed::{Addon, Cluster, NodeGroup, Typed};
pub use version::{AddonVersion, KubeVersion};

/// Runs `rule` on each resource of type `T` under test, then sets each finding's cluster name.
pub fn judge_each<T: Typed>(input: &'static Input, output: &mut Output, rule: impl Fn(T, &mut Output)) -> Result {
    for resource in input.under_test().filter_map(T::from_resource) {
        rule(resource, output);
    }
    output.name_clusters(|resource| Managed::from_resource(resource)?.declared_parent_name().map(Into::into));
    Ok(())
}

/// Runs `rule` on the indexed fleet, then sets each finding's cluster name.
pub fn analyze(input: &'static Input, output: &mut Output, rule: impl FnOnce(&Fleet, &mut Output)) -> Result {
    let fleet = Fleet::new(input);
    rule(&fleet, output);
    limit_findings_on_unresolved(output);
    fleet.assign_clusters(output);
    Ok(())
}
