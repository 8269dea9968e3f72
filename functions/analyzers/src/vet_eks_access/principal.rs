//! Resolves the IAM principal of an access entry or a node role.

use cubfn_eks::text::get_arn_name;
use cubfn_eks::{Fleet, Locator, Managed, kinds};

use crate::fields::is_unresolved;

/// The name of the IAM role or user at the canonical `path`. An ARN and a Ref to the same role yield the same name.
pub fn resolve_principal(fleet: &Fleet, resource: Managed, path: &str) -> Option<&'static str> {
    let link = resource.links_at(path).into_iter().next()?;
    let name = match link.locator {
        Locator::Literal(arn) => get_arn_name(arn),
        Locator::Name(_) | Locator::Selector(_) => match fleet.resolve(&link).single()? {
            entry if entry.is(kinds::ACCESS_ENTRY) => resolve_principal(fleet, entry, "principalArn")?,
            role => role.aws_name()?,
        },
    };
    (!is_unresolved(name)).then_some(name)
}
