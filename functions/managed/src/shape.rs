//! How a canonical path is written in each dialect.

use cubfn_sdk::{Json, path_steps};

use crate::Dialect;
use crate::kinds::{self, Kinds};

/// A canonical path, and ACK's name for its last segment.
pub type Rename = (&'static str, &'static str);

/// Where a service's dialects differ from the canonical shape. Each function takes a canonical kind, and each path is
/// canonical, without list indexes.
pub struct ShapeTables {
    /// The blocks that Crossplane's list shape writes as one-item lists.
    pub get_crossplane_blocks: fn(&str) -> &'static [&'static str],
    /// The kinds that have a Crossplane `v1beta2` although they have no such block.
    pub other_v1beta2_kinds: &'static [&'static str],
    /// The blocks that ACK writes as one-item lists.
    pub get_ack_blocks: fn(&str) -> &'static [&'static str],
    pub get_ack_names: fn(&str) -> &'static [Rename],
    /// The renames that apply to every kind that has the field.
    pub common_ack_names: &'static [Rename],
    /// Each canonical kind that ACK names differently, and ACK's name for it.
    pub ack_kinds: &'static [(&'static str, &'static str)],
    pub ack_wrappers: &'static [AckWrapper],
}

/// A block in which ACK nests every setting of `kind` except `top_level_keys`.
pub struct AckWrapper {
    pub kind: &'static str,
    pub key: &'static str,
    pub top_level_keys: &'static [&'static str],
}

impl ShapeTables {
    /// Every dialect has the canonical shape.
    pub const EMPTY: Self = Self {
        get_crossplane_blocks: |_| &[],
        other_v1beta2_kinds: &[],
        get_ack_blocks: |_| &[],
        get_ack_names: |_| &[],
        common_ack_names: &[],
        ack_kinds: &[],
        ack_wrappers: &[],
    };

    /// The `apiVersion` and `kind` of a new AWS resource; None if the dialect does not have the kind.
    pub fn get_type_meta(&self, kinds: Kinds, dialect: Dialect) -> Option<(String, &'static str)> {
        let name = kinds::name(kinds);
        let has_v1beta2 = self.other_v1beta2_kinds.contains(&name) || !(self.get_crossplane_blocks)(name).is_empty();
        let (suffix, version) = match dialect {
            Dialect::Object if has_v1beta2 => (".aws.upbound.io", "v1beta2"),
            Dialect::List | Dialect::Object => (".aws.upbound.io", "v1beta1"),
            Dialect::Namespaced => (".aws.m.upbound.io", "v1beta1"),
            Dialect::Ack => (".services.k8s.aws", "v1alpha1"),
            Dialect::Plain => return None,
        };
        let kind = kinds.iter().find(|kind| kind.group.ends_with(suffix))?;
        Some((format!("{}/{version}", kind.group), kind.kind))
    }
}

/// One kind in one dialect.
#[derive(Clone, Copy)]
pub struct Shape {
    pub dialect: Dialect,
    /// Crossplane's name for the kind.
    pub kind: &'static str,
    pub tables: &'static ShapeTables,
}

impl Shape {
    /// Converts a canonical path to this dialect's path. Both are relative to [`Dialect::root`]. A path that ends at a
    /// one-item block names the item: `versioning.0`.
    pub fn to_written_path(self, canonical: &str) -> String {
        let mut written = String::new();
        self.resolve_path(&Json::Null, canonical, &mut written);
        written
    }

    /// The inverse of [`Shape::to_written_path`]. An already canonical path is returned unchanged.
    pub fn to_canonical_path(self, written: &str) -> String {
        let (mut canonical, mut unindexed_path) = (String::new(), String::new());
        let unwrapped = written.split_once('.').filter(|&(first, rest)| self.find_wrapper_key(rest) == Some(first));
        let written = unwrapped.map_or(written, |(_, rest)| rest);
        for step in written.split('.') {
            if !is_index(step) {
                let step = self.to_canonical_step(&unindexed_path, step);
                push_step(&mut unindexed_path, step);
                push_step(&mut canonical, step);
            } else if step != "0" || !self.is_block(&unindexed_path) {
                push_step(&mut canonical, step);
            }
        }
        canonical
    }

    /// Whether this dialect writes the block at a canonical path, given without indexes, as a one-item list.
    pub fn is_one_item_list(self, unindexed_path: &str) -> bool {
        matches!(self.dialect, Dialect::List | Dialect::Ack) && self.is_block(unindexed_path)
    }

    /// Returns the key of the [`AckWrapper`] that contains the field at a canonical path.
    fn find_wrapper_key(self, canonical: &str) -> Option<&'static str> {
        if self.dialect != Dialect::Ack {
            return None;
        }
        let wrapper = self.tables.ack_wrappers.iter().find(|wrapper| wrapper.kind == self.kind)?;
        let first = canonical.split('.').next()?;
        (!first.is_empty() && first != wrapper.key && !wrapper.top_level_keys.contains(&first)).then_some(wrapper.key)
    }

    fn is_block(self, unindexed_path: &str) -> bool {
        let blocks =
            if self.dialect == Dialect::Ack { self.tables.get_ack_blocks } else { self.tables.get_crossplane_blocks };
        blocks(self.kind).contains(&unindexed_path)
    }

    fn renames(self) -> impl Iterator<Item = &'static Rename> {
        let tables = (self.dialect == Dialect::Ack)
            .then(|| [(self.tables.get_ack_names)(self.kind), self.tables.common_ack_names]);
        tables.into_iter().flatten().flatten()
    }

    fn to_canonical_step<'a>(self, parent: &str, written: &'a str) -> &'a str {
        let mut candidates = self.renames().filter(|(_, ack)| *ack == written);
        let renamed = candidates.find_map(|(path, _)| {
            let (parent_path, step) = path.rsplit_once('.').unwrap_or(("", path));
            (parent_path == parent).then_some(step)
        });
        renamed.unwrap_or(written)
    }

    /// Resolves a canonical path in `value` and appends the dialect's path to `written`. An existing block is read in
    /// its actual shape, so a file with the wrong shape for its version is still checked.
    pub(crate) fn resolve_path(self, mut value: &'static Json, canonical: &str, written: &mut String) -> &'static Json {
        let mut unindexed_path = String::with_capacity(canonical.len());
        if let Some(key) = self.find_wrapper_key(canonical) {
            push_step(written, key);
            value = get_child(value, key);
        }
        for step in canonical.split('.').filter(|step| !step.is_empty()) {
            if is_index(step) {
                push_step(written, step);
                value = get_child(value, step);
                continue;
            }
            push_step(&mut unindexed_path, step);
            let step = self.renames().find(|(path, _)| *path == unindexed_path).map_or(step, |(_, ack)| ack);
            push_step(written, step);
            value = get_child(value, step);
            let is_wrapped = match value {
                Json::Array(_) => self.is_block(&unindexed_path),
                Json::Object(_) => false,
                _ => self.is_one_item_list(&unindexed_path),
            };
            if is_wrapped {
                push_step(written, "0");
                value = get_child(value, "0");
            }
        }
        value
    }
}

/// The child of a string is the string itself, so that a placeholder for a whole block is detected.
fn get_child(value: &'static Json, step: &str) -> &'static Json {
    let found = match value {
        Json::Array(items) => step.parse().ok().and_then(|index: usize| items.get(index)),
        Json::Object(map) if step.contains('~') => path_steps(step).next().and_then(|key| map.get(&key)),
        Json::Object(map) => map.get(step),
        Json::Str(_) => Some(value),
        _ => None,
    };
    found.unwrap_or(&Json::Null)
}

fn is_index(step: &str) -> bool {
    step == "*" || step.bytes().all(|byte| byte.is_ascii_digit())
}

fn push_step(path: &mut String, step: &str) {
    if !path.is_empty() {
        path.push('.');
    }
    path.push_str(step);
}
