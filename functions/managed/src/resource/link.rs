//! Extracts the references that a resource declares.

use cubfn_sdk::{Field, Json};

use super::Managed;
use crate::references::Reference;
use crate::{Dialect, filter_resolved};

/// One reference to another resource. [`Resolver::resolve`](crate::Resolver::resolve) finds its target.
#[derive(Clone)]
pub struct Link {
    pub from: Managed,
    pub reference: &'static Reference,
    /// The literal, the Ref or the Selector; in a list, the one item.
    pub field: Field,
    pub locator: Locator,
}

#[derive(Clone, Copy)]
pub enum Locator {
    /// An AWS name, id or ARN.
    Literal(&'static str),
    /// A Ref: the target's `metadata.name`.
    Name(&'static str),
    /// A Selector's `matchLabels`, which may be null.
    Selector(&'static Json),
}

impl Link {
    /// The target's namespace, if the dialect is namespaced and the files specify one.
    pub fn namespace(&self) -> Option<&'static str> {
        let declared = match self.from.dialect() {
            Dialect::Ack => self.field.json().get("from").get("namespace"),
            Dialect::Namespaced => self.field.json().get("namespace"),
            _ => return None,
        };
        declared.as_str().or(self.from.resource.namespace)
    }

    /// Whether Crossplane continues when the target is not found.
    pub fn is_optional(&self) -> bool {
        self.field.json().get("policy").get("resolution").as_str() == Some("Optional")
    }

    /// Whether the link is resolved on every reconcile. Otherwise Crossplane keeps the first result permanently.
    pub fn always_resolves(&self) -> bool {
        !self.from.dialect().is_crossplane()
            || self.field.json().get("policy").get("resolve").as_str() == Some("Always")
    }
}

impl Managed {
    /// The reference fields of its kind.
    pub fn references(self) -> &'static [Reference] {
        self.model.list_references(self.kind)
    }

    /// The name of the [`Parent`](super::Parent) that this resource is or references, without resolving the reference.
    pub fn declared_parent_name(self) -> Option<&'static str> {
        let parent = self.model.parent.as_ref()?;
        if self.is(parent.kinds) {
            return Some(self.name());
        }
        match self.links_at(parent.path).first()?.locator {
            Locator::Literal(name) | Locator::Name(name) => filter_resolved(name),
            Locator::Selector(_) => None,
        }
    }

    /// Whether it is of its model's [`Parent`](super::Parent) kind.
    pub(crate) fn is_parent(self) -> bool {
        self.model.is_parent_kind(self.kind)
    }

    /// Every link in effect.
    pub fn links(self) -> impl Iterator<Item = Link> {
        self.references().iter().flat_map(move |reference| self.links_of(reference))
    }

    /// The links in effect for the literal at a canonical path, such as `subnetIds`.
    pub fn links_at(self, path: &str) -> Vec<Link> {
        self.model.find_reference(self.kind, path).map_or_else(Vec::new, |reference| self.links_of(reference))
    }

    pub fn links_of(self, reference: &'static Reference) -> Vec<Link> {
        if !self.may_have_field(reference.path) {
            return Vec::new();
        }
        match reference.path.split_once('*') {
            None => self.links_in_item(reference, None),
            Some((list, _)) => {
                let items = 0..self.get(list.trim_end_matches('.')).json().as_array().map_or(0, <[_]>::len);
                items.flat_map(|index| self.links_in_item(reference, Some(index))).collect()
            }
        }
    }

    /// The order of precedence is literal, Ref, Selector.
    fn links_in_item(self, reference: &'static Reference, item_index: Option<usize>) -> Vec<Link> {
        let get = |path: &str| match item_index {
            Some(index) => self.get(&path.replace('*', &index.to_string())).into_field(),
            None => self.get(path).into_field(),
        };
        let link = |field: Field, locator| Link { from: self, reference, field, locator };
        let collect_links = |field: Field, get_locator: &dyn Fn(&Field) -> Option<Locator>| -> Vec<Link> {
            let to_link = |field: Field| get_locator(&field).map(|locator| link(field, locator));
            if reference.is_list {
                field.items().filter_map(to_link).collect()
            } else {
                to_link(field).into_iter().collect()
            }
        };

        let literals = collect_links(get(reference.path), &|field| match field.json() {
            Json::Str(text) if !text.is_empty() => Some(Locator::Literal(text)),
            Json::Number(_) => Some(Locator::Literal(field.as_written()?.into_owned().leak())),
            _ => None,
        });
        let is_ack = self.dialect() == Dialect::Ack;
        if !literals.is_empty() || !reference.has_ref_fields(self.dialect) {
            return literals;
        }
        let names = collect_links(get(&reference.ref_path()), &|field| {
            let ref_object = if is_ack { field.json().get("from") } else { field.json() };
            ref_object.get("name").as_str().map(Locator::Name)
        });
        if !names.is_empty() || is_ack {
            return names;
        }
        let selector = get(&reference.selector_path());
        let labels = selector.json().get("matchLabels");
        if selector.is_set() { vec![link(selector, Locator::Selector(labels))] } else { Vec::new() }
    }
}
