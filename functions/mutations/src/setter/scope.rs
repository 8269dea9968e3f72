//! A setter's arguments, and the resources that they select.

use cubfn_eks::schema::{GROUPS, Schemas, find_nearest};
use cubfn_eks::{Managed, Typed};
use cubfn_sdk::{Input, Result, invalid};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Request {
    pub(super) path: String,
    value: Option<String>,
    kind: Option<String>,
}

impl Request {
    /// Accepts `PATH [VALUE] [KIND]`, or ConfigHub's order, `KIND PATH [VALUE]`.
    pub fn parse(input: &Input) -> Result<Self> {
        let mut request = match input.arguments()? {
            Self { path: kind, value: Some(path), kind: value @ Some(_) } if is_kind(&kind) => {
                Self { path, value, kind: Some(kind) }
            }
            Self { path: kind, value: None, kind: Some(path) } if is_kind(&kind) => {
                Self { path, value: None, kind: Some(kind) }
            }
            request => request,
        };
        request.kind.take_if(|kind| kind == "*");
        request.path = request.path.trim_start_matches('.').replace('[', ".").replace(']', "");
        if request.path.split('.').any(str::is_empty) {
            return Err(invalid(format!(
                "{:?} is not a valid path; expected a path such as scalingConfig.maxSize",
                request.path
            )));
        }
        Ok(request)
    }

    pub fn value(&self) -> &str {
        self.value.as_deref().unwrap_or_default()
    }

    pub(super) fn select_resources(&self, input: &Input, schemas: &Schemas) -> Result<Vec<Managed>> {
        let resources = input.under_test().filter_map(Managed::from_resource);
        let Some(kind) = self.kind.as_deref() else { return Ok(resources.collect()) };
        let (scope, name) = kind.rsplit_once('/').map_or((None, kind), |(scope, name)| (Some(scope), name));
        let is_selected = |managed: &Managed| {
            [managed.kind(), managed.resource.kind].iter().any(|kind| kind.eq_ignore_ascii_case(name))
                && scope.is_none_or(|scope| scope == managed.resource.api_version || scope == managed.resource.group)
        };
        let selected: Vec<_> = resources.filter(is_selected).collect();
        if !selected.is_empty() {
            return Ok(selected);
        }
        let known =
            schemas.types().iter().map(|&(_, kind)| kind).chain(input.resources.iter().map(|resource| resource.kind));
        match find_nearest(name, known).filter(|suggestion| !suggestion.eq_ignore_ascii_case(name)) {
            Some(suggestion) => Err(invalid(format!("there is no {kind} in scope; did you mean {suggestion}?"))),
            // ConfigHub invokes the function once per Unit, so most invocations have no resource of this kind.
            None if input.context.is_some() => Ok(selected),
            None => Err(invalid(format!("there is no {kind} in scope"))),
        }
    }
}

/// Distinguishes a kind from a path: no path starts with an upper-case letter or an API group.
fn is_kind(argument: &str) -> bool {
    let is_supported_group = |(group, _)| GROUPS.iter().copied().flatten().any(|kind| kind.group == group);
    argument == "*"
        || argument.split_once('/').is_some_and(is_supported_group)
        || (argument.starts_with(char::is_uppercase) && argument.chars().all(char::is_alphanumeric))
}
