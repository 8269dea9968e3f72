//! The files that were read from the work tree or from the baseline.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use cubfn_model::{Exclusions, LoadOptions, Resource};
use rayon::prelude::*;

use crate::file::{self, Classifier, Content, File};
use crate::kustomize::{self, BuildInputs, Kustomizations, PatchFiles};
use crate::listing::Listing;
use crate::location::{InputLocation, STREAM_PATH, Source};
use crate::{file_names, helm, paths};

/// Reads files by root-relative path. A missing file is `None`.
pub(crate) type Fetch<'a> = &'a dyn Fn(&[String]) -> Result<Vec<Option<Vec<u8>>>>;

#[derive(Clone, Default)]
pub(crate) struct Tree {
    pub files: BTreeMap<String, File>,
    pub kustomizations: Kustomizations,
    /// Symbolic links that deploy a listed manifest a second time. They are in `files`, with `is_listed` false.
    pub aliases: Vec<String>,
    /// The paths that a kustomization may refer to and that `exclude` matches.
    pub excluded: HashSet<String>,
    /// The documents of each patch file. `None` if it is missing or cannot be parsed.
    pub patches: PatchFiles,
}

impl Tree {
    /// Reads the work tree. The listing is empty unless `location` is a directory.
    pub fn read(location: &InputLocation, options: &LoadOptions) -> Result<(Self, Listing)> {
        let classifier = Classifier { scope: &options.scope, kinds: None };
        let (mut tree, mut listing) = (Self::default(), Listing::default());
        match &location.source {
            Source::Stream { .. } => {
                let bytes = location
                    .read_stream()
                    .map(|(_, bytes)| bytes.as_ref().cloned().map_err(|error| error.kind().into()));
                tree.files.extend(
                    bytes.map(|bytes| (STREAM_PATH.to_owned(), parse_explicit_file(classifier, STREAM_PATH, bytes))),
                );
                return Ok((tree, listing));
            }
            Source::File(path) => {
                tree.files
                    .insert(path.clone(), parse_explicit_file(classifier, path, file::read(&location.root.join(path))));
            }
            Source::Directory => {
                listing = Listing::read(location, &options.exclude)?;
                tree.files = read_listed(location, &mut listing, options);
                tree.aliases.clone_from(&listing.aliases);
            }
        }
        // An input that git ignores is not committed, so a kustomization cannot include it.
        let is_ignored = |path: &str| {
            let absolute_path = location.root.join(path);
            location.is_in_listed_directory(path)
                && file_names::is_input(paths::file_name(path))
                && listing.files.binary_search_by(|file| file.as_str().cmp(path)).is_err()
                && !options.exclude.is_match(path)
                && absolute_path.canonicalize().is_ok_and(|canonical| canonical == absolute_path)
        };
        let fetch = |paths: &[String]| {
            Ok(paths.iter().map(|path| location.read_file(path).filter(|_| !is_ignored(path))).collect())
        };
        tree.load_references(location, classifier, &options.exclude, &fetch)?;
        Ok((tree, listing))
    }

    /// Adds the `space.yaml` files and kustomizations in ancestor directories, and every file that kustomizations
    /// reference.
    pub fn load_references(
        &mut self,
        location: &InputLocation,
        classifier: Classifier,
        exclude: &Exclusions,
        fetch: Fetch,
    ) -> Result<()> {
        let mut requested = HashSet::new();
        let mut missing = list_ancestor_config_paths(location);
        missing.extend_from_slice(&self.aliases);
        loop {
            missing.retain(|path| {
                !self.files.contains_key(path) && !exclude.is_match(path) && requested.insert(path.clone())
            });
            for (path, bytes) in missing.iter().zip(fetch(&missing)?) {
                let is_listed =
                    location.is_in_listed_directory(path) && !file_names::is_yaml_candidate(paths::file_name(path));
                self.files
                    .extend(bytes.map(|bytes| (path.clone(), File { is_listed, ..classifier.parse(path, bytes) })));
            }
            // A resource such as `nodes.k8s` is a manifest only because a kustomization lists it.
            self.index_kustomizations(location);
            let mut patch_files = self.kustomizations.list_patch_files(&self.patches);
            patch_files.retain(|path| !self.patches.contains_key(path));
            let patch_files: Vec<_> = patch_files.into_iter().collect();
            for (path, bytes) in patch_files.iter().zip(fetch(&patch_files)?) {
                let documents = bytes.and_then(|bytes| cubfn_yaml::read_values(&cubfn_yaml::decode(bytes).ok()?).ok());
                self.patches.insert(path.clone(), documents.map(Arc::new));
            }
            let includes =
                self.kustomizations.directories().flat_map(|directory| self.kustomizations.list_includes(directory));
            let unknown =
                includes.filter(|path| !self.files.contains_key(path) && self.kustomizations.get(path).is_none());
            missing = unknown
                .flat_map(|path| kustomize::list_file_paths(&path).chain([path.clone()]).collect::<Vec<_>>())
                .collect();
            self.excluded.extend(missing.extract_if(.., |path| exclude.is_match(path.as_str())));
            missing.retain(|path| !requested.contains(path));
            if missing.is_empty() && patch_files.is_empty() {
                return Ok(());
            }
        }
    }

    pub fn index_kustomizations(&mut self, location: &InputLocation) {
        self.kustomizations = Kustomizations::new(location);
        for (path, file) in &self.files {
            if let Content::Kustomization(text) = &file.content
                && let Err(error) = self.kustomizations.add(path, text)
            {
                self.kustomizations.add_invalid(path, text, &error);
            }
        }
    }

    pub fn as_build_inputs(&self) -> BuildInputs<'_> {
        let Self { files, kustomizations, patches, excluded, .. } = self;
        BuildInputs { files, kustomizations, patches, excluded }
    }

    /// The files at or below `directory`.
    pub fn list_descendants<'t>(&'t self, directory: &str) -> impl Iterator<Item = (&'t String, &'t File)> + use<'t> {
        let prefix = if directory.is_empty() { String::new() } else { format!("{directory}/") };
        let descendants = self.files.range(prefix.clone()..).take_while(move |(path, _)| path.starts_with(&prefix));
        descendants.filter(|(_, file)| file.is_listed)
    }

    /// Each resource, with the path of its file.
    pub fn list_resources(&self) -> impl Iterator<Item = (&str, &Resource)> {
        let revisions = self.files.iter().filter_map(|(path, file)| Some((path, file.revision()?)));
        revisions.flat_map(|(path, revision)| revision.resources.iter().map(move |resource| (path.as_str(), resource)))
    }

    /// Whether a file or a patch is not the same in both trees.
    pub fn differs_at(&self, other: &Self, path: &str) -> bool {
        match (self.files.get(path), other.files.get(path)) {
            (Some(left), Some(right)) => !left.equals(right),
            (None, None) => self.patches.get(path) != other.patches.get(path),
            _ => true,
        }
    }
}

/// An explicitly specified file is expected to be a manifest, so any parse error is reported.
pub(crate) fn parse_explicit_file(classifier: Classifier, path: &str, bytes: std::io::Result<Vec<u8>>) -> File {
    let file = bytes.map_or_else(create_inaccessible_file, |bytes| classifier.parse(path, bytes));
    match file.content {
        Content::OutOfScope(Some(error)) => File { content: Content::Invalid(error), ..file },
        _ => file,
    }
}

fn create_inaccessible_file(error: std::io::Error) -> File {
    File::new(Content::Inaccessible(format!("cannot read it: {}", error.kind())))
}

fn read_listed(location: &InputLocation, listing: &mut Listing, options: &LoadOptions) -> BTreeMap<String, File> {
    let mut paths = listing.files.clone();
    let charts = location.find_charts(paths.iter().map(String::as_str));
    paths.retain(|path| helm::is_input(path, &charts));
    // A patch may target any resource and needs its complete JSON.
    let has_kustomization = || {
        let ancestor_files =
            list_ancestor_config_paths(location).into_iter().filter(|path| location.root.join(path).is_file());
        paths.iter().any(|path| file_names::is_kustomization_file(path))
            || ancestor_files.into_iter().any(|path| file_names::is_kustomization_file(&path))
    };
    let classifier =
        Classifier { scope: &options.scope, kinds: options.kinds.as_deref().filter(|_| !has_kustomization()) };
    let read_file = |path: String| {
        let is_template = !charts.is_empty() && helm::is_template(&path, |directory| charts.contains(directory));
        let bytes = file::read(&location.root.join(&path));
        let file = bytes.map_or_else(create_inaccessible_file, |bytes| classifier.classify(&path, bytes, is_template));
        (path, file)
    };
    let files: Vec<_> = paths.into_par_iter().map(read_file).collect();
    let inaccessible =
        listing.inaccessible.drain(..).map(|(path, reason)| (path, File::new(Content::Inaccessible(reason))));
    files.into_iter().chain(inaccessible).collect()
}

/// Lists the candidate paths of `space.yaml` files up to the fleet root, and of kustomizations up to the repository
/// root.
pub(crate) fn list_ancestor_config_paths(location: &InputLocation) -> Vec<String> {
    let start = location.root.join(&location.start);
    let ancestor_count = start
        .ancestors()
        .take_while(|ancestor| {
            location.repository.as_ref().is_none_or(|repository_root| ancestor.starts_with(repository_root))
        })
        .count();
    let directories =
        std::iter::successors(Some(location.start.clone()), |directory| Some(paths::join(directory, "..")));
    let directories = directories.take(ancestor_count).skip(usize::from(matches!(location.source, Source::Directory)));
    let list_candidates = |directory: String| {
        let space_file = (!directory.starts_with("..")).then(|| paths::join(&directory, file_names::SPACE_FILE));
        kustomize::list_file_paths(&directory).chain(space_file).collect::<Vec<_>>()
    };
    directories.flat_map(list_candidates).collect()
}
