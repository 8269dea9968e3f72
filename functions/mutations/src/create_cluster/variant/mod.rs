//! Creates a cluster as a copy of a base Space. It has the base's Units, so later changes can be promoted to it.

mod copy;
mod identity;
mod placement;

use cubfn_eks::{Cluster, Fleet, Managed, Typed, calendar, text};
use cubfn_reports::create::ClusterSettings;
use cubfn_sdk::{Destination, Input, Output, Resource, Result, Space, invalid};

use super::arguments::{Arguments, check_creatable};
use super::{build_space_labels, check_name_is_unique};
use crate::generator::Report;
use crate::generator::names::require;
use copy::ResourceCopy;
use identity::Renamer;
pub use identity::UPSTREAM_NAME;
use placement::Placement;
pub use placement::{find_account_id, find_admin_entry, get_zone, list_zones};

/// The flags allowed with `--from`. The others configure what a variant inherits from its base.
const VARIANT_FLAGS: [&str; 14] = [
    "name",
    "from",
    "space",
    "within",
    "region",
    "environment",
    "version",
    "zones",
    "vpc-cidr",
    "subnet-ids",
    "provider-config",
    "account-id",
    "kms-key-arn",
    "admin-arn",
];

/// A Space that contains exactly one cluster.
pub struct ClusterSpace {
    pub space: &'static Space,
    pub cluster: Cluster,
    pub resources: Vec<&'static Resource>,
    pub managed: Vec<Managed>,
}

impl ClusterSpace {
    pub fn from_name(input: &Input, name: &str) -> Result<Self> {
        let space = find_space(input, name)?;
        let resources: Vec<_> =
            input.resources.iter().copied().filter(|resource| resource.unit.space.slug == space.slug).collect();
        let managed: Vec<_> = resources.iter().copied().filter_map(Managed::from_resource).collect();
        match managed.iter().copied().filter_map(Cluster::from_managed).collect::<Vec<_>>()[..] {
            [cluster] => Ok(Self { space, cluster, resources, managed }),
            ref clusters => {
                Err(invalid(format!("{} must contain exactly one cluster, found {}", space.slug, clusters.len())))
            }
        }
    }

    /// This variant's copy of a resource of its base.
    pub fn find_copy(&self, original: Managed) -> Option<Managed> {
        let is_copy = |resource: &Managed| resource.resource.get(UPSTREAM_NAME).str() == Some(original.name());
        self.managed.iter().copied().filter(|resource| resource.kind() == original.kind()).find(is_copy)
    }
}

/// Converts resources of a base Space into copies for one variant.
pub struct Copier<'a> {
    renamer: Renamer<'a>,
    placement: Placement<'a>,
}

impl<'a> Copier<'a> {
    pub fn new(base: &ClusterSpace, arguments: &'a Arguments) -> Result<Self> {
        let placement = Placement::new(arguments, base.cluster, &base.managed)?;
        Ok(Self { renamer: Renamer::new(base.cluster, &base.managed, &arguments.name), placement })
    }

    pub fn copy(&self, resource: &'static Resource) -> ResourceCopy {
        let mut copy = ResourceCopy::new(resource);
        if let Some(managed) = Managed::from_resource(resource) {
            self.renamer.apply(managed, &mut copy);
            self.placement.apply(managed, &mut copy);
        }
        copy
    }
}

pub(super) fn create(
    input: &Input,
    fleet: &Fleet,
    arguments: &Arguments,
    from: &str,
    output: &mut Output,
) -> Result<Report> {
    arguments
        .reject_flags_if(|flag| !VARIANT_FLAGS.contains(&flag), "with --from; create the variant, then edit it")?;
    let (source, space) = (ClusterSpace::from_name(input, from)?, arguments.resolve_space_slug());
    let (base, cluster) = (source.space, source.cluster);
    require(input.resources.iter().all(|resource| resource.unit.space.slug != space), || {
        format!("{space} already has Units; a variant requires an empty Space")
    })?;
    require(cluster.name() != arguments.name, || "a variant needs a name other than its base's".into())?;
    check_name_is_unique(fleet, &arguments.name, arguments.provider_config.as_deref().or(cluster.provider_config()))?;

    let mut report = Report::new(&arguments.name, &space, Vec::new());
    let (version, today) = (arguments.parse_version()?.or(cluster.version()), calendar::parse_today(input)?);
    let warning = version.map(|version| check_creatable(version, today)).transpose()?.flatten();
    warning.into_iter().for_each(|warning| report.warn(warning));

    let copier = Copier::new(&source, arguments)?;
    let placement = &copier.placement;
    for unit in source.resources.chunk_by(|left, right| std::ptr::eq(left.unit, right.unit)) {
        for &resource in unit {
            let (copy, slug) = (copier.copy(resource), &resource.unit.slug);
            report.add_unit(slug, resource.group, resource.kind);
            let name = copy.get_string("metadata.name").filter(|_| unit.len() > 1);
            for (path, missing_value) in copy.find_placeholders() {
                report.add_placeholder(slug, resource.kind, name.as_deref(), &path, &missing_value);
            }
            placement.collect_warnings(&copy).for_each(|warning| report.warn(format!("{slug}: {warning}")));
            output.copy(resource, copy.into_edits(), Destination::NewUnit { space: space.clone(), unit: slug.clone() });
        }
    }
    output.add_space(space, build_variant_labels(base, arguments, placement.region), Some(base.slug.clone()));
    Ok(report.with_settings(ClusterSettings {
        region: placement.region.into(),
        version: version.map(|version| version.to_string()),
        auto_mode: cluster.is_auto_mode(),
        zones: placement.zones(),
        nat: None,
        from: Some(base.slug.as_str().into()),
    }))
}

/// Finds a Space by its full slug or, if unambiguous, by the trailing segments of its path.
fn find_space(input: &Input, name: &str) -> Result<&'static Space> {
    let name = name.trim_end_matches('/');
    let mut spaces: Vec<&Space> = input.resources.iter().map(|resource| resource.unit.space).collect();
    spaces.retain(|space| space.slug.strip_suffix(name).is_some_and(|start| start.is_empty() || start.ends_with('/')));
    spaces.sort_by_key(|space| (space.slug.len(), &space.slug));
    spaces.dedup_by_key(|space| &space.slug);
    match spaces[..] {
        [] => Err(invalid(format!("no Space named {name} has any Units"))),
        [first, ..] if spaces.len() == 1 || first.slug == name => Ok(first),
        _ => Err(invalid(format!(
            "{name} is ambiguous: it matches the Spaces {}",
            text::format_list(spaces.iter().take(5).map(|space| &space.slug))
        ))),
    }
}

/// Returns the variant's labels plus the base's, except those that mark a Space as a base.
fn build_variant_labels(base: &Space, arguments: &Arguments, region: &str) -> Vec<(String, String)> {
    let mut labels = build_space_labels(arguments, region);
    for (key, value) in &base.labels.0 {
        match (&**key, &**value) {
            ("Variant", _) => labels.push((key.clone(), arguments.name.clone())),
            ("role", "base" | "policy") => {}
            _ if labels.iter().any(|(existing_key, _)| existing_key == key) => {}
            _ => labels.push((key.clone(), value.clone())),
        }
    }
    labels
}
