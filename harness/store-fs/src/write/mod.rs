//! Converts `Changes` into file writes.

mod atomic;
mod journal;
mod permissions;
mod resource_lists;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};
use cubfn_model::{
    AuxiliaryFileChange, ChangeSet, CommitResult, Failure, Fleet, Preview, RunError, Space, UnitWrite, WriteTarget,
};
use cubfn_yaml::Change;

use self::journal::Journal;
use crate::location::{InputLocation, Source};
use crate::spaces::SpaceFile;
use crate::{file, file_names, paths, upstream};

/// A change to one file. `before` or `after` is `None` if the file does not exist in that state.
struct FileChange<'c> {
    path: String,
    before: Option<Cow<'c, str>>,
    after: Option<Cow<'c, str>>,
}

struct WritePlan<'c> {
    /// One for each of `Changes::writes`.
    units: Vec<FileChange<'c>>,
    /// Written after the Units, so that none references a file that does not exist.
    auxiliary_files: Vec<FileChange<'c>>,
}

pub(crate) fn preview(location: &InputLocation, fleet: &Fleet, changes: &ChangeSet) -> Result<Preview> {
    if matches!(location.source, Source::Stream { .. }) {
        return Ok(Preview::default());
    }
    let WritePlan { units, auxiliary_files } = WritePlan::new(location, fleet, changes, false)?;
    let created = units.iter().enumerate().filter(|(_, change)| change.before.is_none());
    let to_auxiliary_change = |FileChange { path, before, after }| AuxiliaryFileChange {
        file: location.display_path(&path),
        before: before.map(Into::into),
        after: after.unwrap_or_default().into(),
    };
    Ok(Preview {
        new_files: created.map(|(index, change)| (index, location.display_path(&change.path))).collect(),
        auxiliary_files: auxiliary_files.into_iter().map(to_auxiliary_change).collect(),
    })
}

pub(crate) fn commit(location: &InputLocation, fleet: &Fleet, changes: &ChangeSet) -> Result<CommitResult> {
    ensure!(
        !matches!(location.source, Source::Stream { .. }),
        "standard input cannot be written; save it to a file and pass that as --dir"
    );
    let _lock = atomic::lock_directory(&location.root)?;
    let WritePlan { mut units, auxiliary_files } = WritePlan::new(location, fleet, changes, true)?;
    units.extend(auxiliary_files);
    let sources = permissions::find_sources(location, fleet, changes)?;
    let journal = Journal::read(location);
    let created = units.iter().filter(|change| change.before.is_none()).map(|change| change.path.clone());
    let created: journal::Entry = created.chain(journal.list_promoted_files(location, fleet, changes)).collect();
    if created.is_empty() {
        return atomic::write_files(location, &units, &sources);
    }
    journal.begin(&created).context("cannot write the journal of new files")?;
    let result = atomic::write_files(location, &units, &sources);
    // An entry that cannot be removed only lets the same command rewrite identical files.
    let _ = match &result {
        Ok(committed) if committed.failed.is_empty() => journal.complete(&created),
        Ok(_) => Ok(()),
        Err(_) => journal.restore(),
    };
    result
}

impl<'c> WritePlan<'c> {
    /// Writes git objects only if `is_commit`.
    fn new(location: &InputLocation, fleet: &'c Fleet, changes: &'c ChangeSet, is_commit: bool) -> Result<Self> {
        let mut directories: HashMap<_, _> = fleet.spaces.iter().map(|space| (&*space.slug, &*space.id)).collect();
        for space in &changes.spaces {
            check_slug("Space", &space.slug)?;
            directories.entry(&space.slug).or_insert(&space.slug);
        }
        let mut units = Vec::with_capacity(changes.writes.len());
        let (mut created, journal) = (HashSet::new(), Journal::read(location));
        for write in &changes.writes {
            let text = write.revision.text.as_str();
            let after = (!text.trim().is_empty()).then_some(text.into());
            units.push(match write.target {
                WriteTarget::Existing(unit) => {
                    let before = Some(fleet.units[unit].current.text.as_str().into());
                    FileChange { path: resolve_unit_path(location, fleet, unit)?, before, after }
                }
                WriteTarget::New { next_to: beside, .. } => {
                    let directory =
                        directories.get(&*write.space).with_context(|| format!("no Space is named {}", write.space))?;
                    let sibling = beside.map(|unit| resolve_unit_path(location, fleet, unit)).transpose()?;
                    let path = choose_new_path(location, directory, sibling.as_deref(), write, &journal)?;
                    ensure!(
                        created.insert(path.clone()),
                        "two new Units would both be written to {}",
                        location.display_path(&path)
                    );
                    FileChange { path, before: None, after }
                }
            });
        }
        // An interrupted `promote` may have created files without listing them.
        let unlisted = journal.list_promoted_files(location, fleet, changes).into_iter();
        units.extend(unlisted.map(|path| FileChange { path, before: None, after: Some("".into()) }));
        let mut auxiliary_files = resource_lists::compute_changes(location, &units)?;
        units.truncate(changes.writes.len());
        auxiliary_files.extend(plan_space_files(location, fleet, changes, is_commit)?);
        Ok(Self { units, auxiliary_files })
    }
}

fn resolve_unit_path(location: &InputLocation, fleet: &Fleet, unit: usize) -> Result<String> {
    location.parse_display_path(fleet.units[unit].file.as_deref().context("a Unit has no file")?)
}

/// Slugs come from arguments and from components, so reject any that would escape the fleet or enter `.git`.
fn check_slug(entity_kind: &str, slug: &str) -> Result<()> {
    let is_name = |part: &str| {
        !part.is_empty()
            && !part.starts_with('.')
            && !part.contains(|character: char| character == '\\' || character.is_control())
    };
    ensure!(
        slug.split('/').all(is_name),
        "{slug:?} is not a valid {entity_kind} slug: it must be a path inside the fleet, with no part starting with a dot"
    );
    Ok(())
}

/// A new file outside the directory that was read would be missed by the next command, and may conflict with existing
/// files.
fn check_inside_start_directory(location: &InputLocation, path: &str) -> Result<()> {
    ensure!(
        paths::strip_directory(&location.start, path).is_some(),
        "{} would be outside the directory that was read; start the Space's name with {}/, or pass the fleet's root as --dir",
        location.display_path(path),
        location.start
    );
    location.resolve_write_path(path).map(drop)
}

fn choose_new_path(
    location: &InputLocation,
    space: &str,
    sibling: Option<&str>,
    write: &UnitWrite,
    journal: &Journal,
) -> Result<String> {
    check_slug("Unit", &write.unit)?;
    let directory = sibling.filter(|_| !write.unit.contains('/')).map_or(space, paths::parent_directory);
    let stem = paths::join(directory, &write.unit);
    let path = match sibling.and_then(|sibling| sibling.rsplit('.').next()) {
        // A slug includes its extension if it would otherwise collide with another file's slug.
        _ if paths::strip_extension(&stem).is_some() => stem.clone(),
        Some("yml") => format!("{stem}.yml"),
        _ if write.revision.text.starts_with("{\n") || write.revision.text.starts_with("{\"") => format!("{stem}.json"),
        _ => format!("{stem}.yaml"),
    };
    let is_reserved = file_names::is_kustomization_file(&path)
        || [file_names::SPACE_FILE, file_names::POLICY_FILE].contains(&paths::file_name(&path));
    ensure!(
        !is_reserved,
        "{:?} is not a valid Unit slug: {} is a reserved file name",
        write.unit,
        paths::file_name(&path)
    );
    let mut same_slug_paths =
        paths::EXTENSIONS.iter().map(|extension| format!("{stem}.{extension}")).chain([path.clone()]);
    let is_resumed =
        |path: &str| journal.contains(path) && atomic::has_text(&location.root.join(path), &write.revision.text);
    if let Some(existing) =
        same_slug_paths.find(|path| location.root.join(path).symlink_metadata().is_ok() && !is_resumed(path))
    {
        let message = "exists already, and a new Unit never overwrites one".into();
        bail!(Failure { function: location.display_path(&existing), message, refused: true });
    }
    check_inside_start_directory(location, &path)?;
    Ok(path)
}

/// Creates a `space.yaml` for each new Space and updates `upstreamRevision` in each promoted variant.
fn plan_space_files(
    location: &InputLocation,
    fleet: &Fleet,
    changes: &ChangeSet,
    is_commit: bool,
) -> Result<Vec<FileChange<'static>>> {
    let mut trees = BTreeMap::new();
    let mut compute_upstream_revision = |variant: &Space| -> Result<Option<String>> {
        if !trees.contains_key(&variant.upstream) {
            let tree = upstream::compute_tree_id(location, &upstream::find_base_space(fleet, variant)?.id, is_commit)?;
            trees.insert(variant.upstream.clone(), tree);
        }
        Ok(trees[&variant.upstream].clone())
    };
    let mut files = Vec::new();
    for space in &changes.spaces {
        let path = paths::join(&space.slug, file_names::SPACE_FILE);
        check_inside_start_directory(location, &path)?;
        if location.root.join(&path).exists() {
            continue;
        }
        let file = SpaceFile {
            labels: Some(space.labels.clone()).filter(|labels| !labels.is_empty() || space.upstream.is_none()),
            annotations: Some(space.annotations.clone()).filter(|annotations| !annotations.is_empty()),
            upstream: space.upstream.clone(),
            upstream_revision: if space.upstream.is_some() { compute_upstream_revision(space)? } else { None },
        };
        files.push(FileChange {
            path,
            before: None,
            after: Some(cubfn_yaml::to_yaml(&serde_json::to_value(file)?).into()),
        });
    }
    for variant in changes.promoted.iter().map(|&variant| &fleet.spaces[variant]) {
        let record = ("upstreamRevision", Change::Set(compute_upstream_revision(variant)?.into()));
        let path = paths::join(&variant.id, file_names::SPACE_FILE);
        let before = file::read_text(&location.root.join(&path))?;
        files.extend(FileChange::from_edits(location, path, before, &[record])?);
    }
    Ok(files)
}

impl FileChange<'static> {
    /// Edits a file that is a single map, such as a kustomization. Returns `None` if the text is unchanged.
    fn from_edits(
        location: &InputLocation,
        path: String,
        before: String,
        changes: &[(&str, Change)],
    ) -> Result<Option<Self>> {
        let after = cubfn_yaml::edit_value(&before, changes)
            .map_err(|error| RunError::from_yaml_error(location.display_path(&path), error))?;
        if after != before && !cubfn_yaml::find_sops_documents(&before).is_empty() {
            let message = "the SOPS MAC covers every value in the file, so it would not decrypt after this change; \
                nothing was written";
            bail!(Failure { function: location.display_path(&path), message: message.into(), refused: true });
        }
        Ok((after != before).then(|| Self { path, before: Some(before.into()), after: Some(after.into()) }))
    }
}
