//! The input of a function call.

use serde::de::DeserializeOwned;

use crate::bindings::wit;
use crate::{Kind, Labels, Resource, Result, Space, Unit, Value, invalid};

/// The arguments, context and resources of one call.
pub struct Input {
    /// `YYYY-MM-DD`.
    pub today: String,
    /// Whether the whole fleet was loaded. [`Input::is_complete_for`] tests specific kinds.
    pub complete: bool,
    /// Additional caller context as JSON, such as ConfigHub's function context.
    pub context: Option<String>,
    /// The resources under test and the related ones, in Unit order.
    pub resources: Vec<&'static Resource>,
    /// The previous revisions of the resources that were removed.
    pub removed: Vec<&'static Resource>,
    arguments: String,
    /// The kinds that may be defined outside the files, if nothing else makes the fleet incomplete.
    incomplete_kinds: Option<Vec<String>>,
}

impl Input {
    /// The arguments as a struct with a field for each parameter.
    pub fn arguments<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.arguments).map_err(|error| invalid(format!("arguments: {error}")))
    }

    /// The resources that findings and edits may target.
    pub fn under_test(&self) -> impl Iterator<Item = &'static Resource> {
        self.resources.iter().copied().filter(|resource| resource.under_test)
    }

    /// Whether every resource of these kinds was loaded. If not, a reference that finds none is undecided.
    pub fn is_complete_for(&self, kinds: &[Kind]) -> bool {
        let is_requested = |name: &String| kinds.iter().any(|kind| kind.kind == "*" || kind.kind == name);
        self.complete || self.incomplete_kinds.as_ref().is_some_and(|names| !names.iter().any(is_requested))
    }

    pub(crate) fn from_request(request: wit::Request) -> Result<&'static Input> {
        let spaces: &'static [Space] = leak_all(request.spaces, |space| Space {
            slug: space.slug,
            labels: Labels(space.labels),
            is_base: space.is_base,
        });
        let units: &'static [Unit] = leak_all(request.units, |unit| Unit {
            space: &spaces[unit.space as usize],
            slug: unit.slug,
            labels: Labels(unit.labels.unwrap_or_default()),
        });
        let mut resources = Vec::with_capacity(request.resources.len());
        let mut removed = Vec::new();
        for (index, resource) in (0..).zip(request.resources) {
            let list = if resource.current.is_some() { &mut resources } else { &mut removed };
            list.push(Resource::from_wit(index, &units[resource.unit as usize], resource)?);
        }
        let wit::Request { arguments, today, complete, mut context, .. } = request;
        let incomplete_kinds = take_incomplete_kinds(&mut context);
        Ok(Box::leak(Box::new(Input { today, complete, context, resources, removed, arguments, incomplete_kinds })))
    }
}

/// Removes `completeExcept` from `context`, which becomes None if it had no other key.
fn take_incomplete_kinds(context: &mut Option<String>) -> Option<Vec<String>> {
    const KEY: &str = "completeExcept";
    let json = context.as_deref().filter(|json| json.contains(KEY))?;
    let mut entries: serde_json::Map<String, Value> = serde_json::from_str(json).ok()?;
    let kinds = entries.remove(KEY)?;
    *context = (!entries.is_empty()).then(|| Value::Object(entries).to_string());
    serde_json::from_value(kinds).ok()
}

fn leak_all<From, To>(items: Vec<From>, convert: impl FnMut(From) -> To) -> &'static [To] {
    items.into_iter().map(convert).collect::<Vec<_>>().leak()
}
