//! Groups files into Spaces and reads each `space.yaml`.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use cubfn_model::{Labels, RunError, Space, Unit};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::file_names::SPACE_FILE;
use crate::location::InputLocation;
use crate::paths;

#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct SpaceFile {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels: Option<Labels>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub annotations: Option<Labels>,
    /// The Space that this is a variant of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upstream: Option<String>,
    /// The git tree id of the upstream Space's directory, or a commit, at the last merge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upstream_revision: Option<String>,
}

impl SpaceFile {
    pub fn parse(display_path: &str, text: &str) -> Result<Self, RunError> {
        // `cubfn_yaml` reports syntax errors and duplicate keys; serde preserves the source text of a label like
        // `1.30`.
        if cubfn_yaml::read_value(text).map_err(|error| RunError::from_yaml_error(display_path, error))?.is_null() {
            return Ok(Self::default());
        }
        let first = yaml_serde::Deserializer::from_str(text).next();
        first.map_or_else(|| Ok(Self::default()), Self::deserialize).map_err(|error| {
            let message = error.to_string();
            let message = message.split(" at line ").next().unwrap_or_default();
            RunError {
                line: error.location().map(|position| position.line()),
                ..RunError::in_file(display_path, message)
            }
        })
    }
}

/// Finds the Space directory of `path`: the nearest ancestor with a `space.yaml`, or else its parent.
pub(crate) fn find_space_directory(path: &str, is_declared: impl Fn(&str) -> bool) -> &str {
    paths::ancestors(path).find(|directory| is_declared(directory)).unwrap_or(paths::parent_directory(path))
}

/// Computes each file's slug: its path relative to `space`, without the extension unless that would collide.
pub(crate) fn compute_slugs<'p>(
    space: &str,
    files: impl Iterator<Item = &'p str> + Clone,
) -> impl Iterator<Item = String> {
    let mut stem_counts = HashMap::<_, usize>::new();
    for stem in files.clone().filter_map(paths::strip_extension) {
        *stem_counts.entry(stem).or_default() += 1;
    }
    files.map(move |path| {
        let is_unique = |stem: &&str| {
            stem_counts[stem] == 1 && paths::strip_extension(stem).is_none() && !paths::file_name(stem).is_empty()
        };
        let name = paths::strip_extension(path).filter(is_unique).unwrap_or(path);
        paths::strip_directory(space, name).unwrap_or(name).to_owned()
    })
}

/// Returns the Spaces sorted by directory, and the Units sorted by Space and slug.
pub(crate) fn group_into_spaces(
    location: &InputLocation,
    files: Vec<(String, Unit)>,
    declared: &BTreeMap<String, String>,
    problems: &mut Vec<RunError>,
) -> (Vec<Space>, Vec<Arc<Unit>>) {
    let mut members: BTreeMap<String, Vec<_>> =
        declared.keys().map(|directory| (directory.clone(), Vec::new())).collect();
    let mut files = files.into_iter().peekable();
    while let Some((first, _)) = files.peek() {
        let parent = paths::parent_directory(first).to_owned();
        let space = members
            .entry(find_space_directory(first, |directory| declared.contains_key(directory)).into())
            .or_default();
        let siblings = std::iter::from_fn(|| files.next_if(|(path, _)| paths::parent_directory(path) == parent));
        space.extend(siblings.map(|(path, unit)| (path, Arc::new(unit))));
    }
    let (directories, members): (Vec<_>, Vec<_>) = members.into_iter().unzip();
    let exists = |directory: &String| directories.binary_search(directory).is_ok();
    let root_slug = Some(location.root_name()).filter(|name| !exists(name)).unwrap_or_else(|| ".".into());
    let to_slug = |directory: &str| if directory.is_empty() { root_slug.clone() } else { directory.to_owned() };

    let parse = |directory: &String| {
        let file = declared
            .get(directory)
            .map(|text| SpaceFile::parse(&location.display_path(&paths::join(directory, SPACE_FILE)), text));
        file.unwrap_or_else(|| Ok(SpaceFile::default()))
    };
    let parsed: Vec<_> = directories.par_iter().map(parse).collect();
    let create_space = |(directory, file): (&String, Result<SpaceFile, RunError>)| {
        let SpaceFile { labels, annotations, upstream, .. } =
            file.map_err(|error| problems.push(error)).unwrap_or_default();
        Space {
            slug: to_slug(directory),
            id: directory.clone(),
            labels: labels.unwrap_or_default(),
            annotations: annotations.unwrap_or_default(),
            has_unknown_labels: false,
            upstream: upstream.map(|name| find_upstream(directory, &name, exists).map_or(name, |base| to_slug(&base))),
        }
    };
    let spaces = directories.iter().zip(parsed).map(create_space).collect();
    let units = members
        .into_par_iter()
        .enumerate()
        .flat_map_iter(|(space, files)| assign_unit_names(location, space, &directories[space], files));
    (spaces, units.collect())
}

fn assign_unit_names(
    location: &InputLocation,
    space: usize,
    directory: &str,
    files: Vec<(String, Arc<Unit>)>,
) -> Vec<Arc<Unit>> {
    let slugs: Vec<_> = compute_slugs(directory, files.iter().map(|(path, _)| path.as_str())).collect();
    let assign_name = |((path, mut shared), slug): ((String, Arc<Unit>), String)| {
        let unit = Arc::make_mut(&mut shared);
        (unit.space, unit.slug) = (space, slug);
        unit.file.get_or_insert_with(|| location.display_path(&path));
        unit.id = Some(path);
        shared
    };
    let mut units: Vec<_> = files.into_iter().zip(slugs).map(assign_name).collect();
    units.sort_by(|left, right| left.slug.cmp(&right.slug));
    units
}

/// `name` is relative to the fleet root, but the fleet may be read from an ancestor of that directory.
fn find_upstream(variant: &str, name: &str, exists: impl Fn(&String) -> bool) -> Option<String> {
    let starts = std::iter::once(if name.starts_with('.') { variant } else { "" }).chain(paths::ancestors(variant));
    starts.map(|start| paths::join(start, name)).find(|base| base != variant && exists(base))
}
