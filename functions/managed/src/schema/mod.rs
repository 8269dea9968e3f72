//! The fields, types and constraints of each kind, as its CRD defines them.
//!
//! They come from a [`FieldTable`], unless the caller supplied a CRD for the kind.

mod constraint;
mod crd;
mod names;
mod node;
mod render;
mod suggestions;
mod table;
mod validate;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

pub use crd::Crd;
use cubfn_sdk::{Input, Kind, Resource};
pub use names::{find_key_violation, find_label_value_violation, find_name_violation, find_namespace_violation};
pub use node::{Definition, FieldType, Member, Node, Requirement};
pub use render::render_table;
pub use suggestions::{edit_distance, find_near_miss, find_nearest};
pub use table::FieldTable;
use table::TableParser;
pub use validate::{Cause, ShapeMismatch, ValidationError, is_placeholder};

use crate::Action;
use crate::kinds::Kinds;

/// A function declares this as a related kind so that user-supplied CRDs override the table.
pub const CRDS: Kinds = &[Kind::new("apiextensions.k8s.io", "CustomResourceDefinition")];

/// The expansion of `*` in `managementPolicies`.
pub const ACTIONS: [Action; 5] =
    [Action::Observe, Action::Create, Action::Update, Action::Delete, Action::LateInitialize];

/// The top-level fields of every resource, in the table's format. A controller writes `status`, so it is not
/// validated.
const COMMON_FIELDS: &str = "\
\tapiVersion string
\tkind string
\tmetadata object
\t\tannotations map
\t\t\t* string
\t\tcreationTimestamp string
\t\tdeletionGracePeriodSeconds integer
\t\tdeletionTimestamp string
\t\tfinalizers list
\t\t\t* string
\t\tgenerateName string
\t\tgeneration integer
\t\tlabels map
\t\t\t* string
\t\tmanagedFields any
\t\tname string
\t\tnamespace string
\t\townerReferences any
\t\tresourceVersion string
\t\tselfLink string
\t\tuid string
\tstatus any";

/// An `apiVersion` and a kind.
pub type TypeMeta = (&'static str, &'static str);

/// The schema definitions of one call, parsed on first use.
pub struct Schemas {
    table: TableParser,
    common: &'static Node,
    /// By group and kind.
    crds: BTreeMap<(&'static str, &'static str), Crd>,
    definitions: RefCell<BTreeMap<TypeMeta, Option<Definition>>>,
    types: OnceCell<Vec<TypeMeta>>,
}

impl Schemas {
    pub fn new(input: &Input, table: &'static FieldTable) -> Self {
        let crds =
            input.resources.iter().filter(|resource| resource.is(CRDS)).filter_map(|resource| Crd::new(resource.json));
        let table = TableParser::new(table);
        Self {
            common: table.parse_object(COMMON_FIELDS),
            table,
            crds: crds.map(|crd| ((crd.group, crd.kind), crd)).collect(),
            definitions: RefCell::default(),
            types: OnceCell::new(),
        }
    }

    pub fn for_resource(&self, resource: &Resource) -> Option<Definition> {
        self.definition((resource.api_version, resource.kind))
    }

    /// None if the kind is not known, or does not serve this version.
    pub fn definition(&self, type_meta: TypeMeta) -> Option<Definition> {
        *self.definitions.borrow_mut().entry(type_meta).or_insert_with(|| {
            let (api_version, kind) = type_meta;
            let (group, version) = api_version.split_once('/')?;
            let definition = match self.crds.get(&(group, kind)) {
                Some(crd) => crd.definition(version),
                None => self.table.definition(api_version, kind),
            }?;
            let open = matches!(definition.root.field_type, FieldType::Object { open: true, .. });
            Some(Definition { root: self.with_common_fields(definition.root.members(), open), ..definition })
        })
    }

    /// The schema of a resource of which only the metadata is known.
    pub fn metadata_only_schema(&self) -> &'static Node {
        self.with_common_fields(&[], true)
    }

    /// Every type that has a definition, sorted.
    pub fn types(&self) -> &[TypeMeta] {
        self.types.get_or_init(|| {
            let built_in = self
                .table
                .list_types()
                .filter(|&(api_version, kind)| !self.crds.contains_key(&(get_api_group(api_version), kind)));
            let supplied = self
                .crds
                .values()
                .flat_map(|crd| crd.versions().map(|version| (&*format!("{}/{version}", crd.group).leak(), crd.kind)));
            let mut types: Vec<_> = built_in.chain(supplied).collect();
            types.sort_unstable();
            types
        })
    }

    fn with_common_fields(&self, members: &[Member], open: bool) -> &'static Node {
        let mut members = [self.common.members(), members].concat();
        members.sort_unstable_by_key(|member| member.name);
        Node::new(FieldType::Object { members, open }, Vec::new())
    }
}

/// The API group of an `apiVersion`.
pub fn get_api_group(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _version)| group)
}
