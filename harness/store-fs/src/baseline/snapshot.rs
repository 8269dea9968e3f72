//! A directory, a file or a stream as the baseline.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use cubfn_model::{LoadOptions, RunError};

use super::{Baseline, BaselineSource};
use crate::file::Content;
use crate::location::{InputLocation, Source};
use crate::paths;
use crate::tree::Tree;

pub(crate) struct Snapshot {
    name: String,
    location: InputLocation,
    tree: Tree,
}

impl Snapshot {
    pub fn read(fleet_location: &InputLocation, name: &str, options: &LoadOptions) -> Result<Self> {
        let reads_stdin = matches!(&fleet_location.source, Source::Stream { path, .. } if path == "-");
        ensure!(name != "-" || !reads_stdin, "--dir and --against cannot both read standard input");
        let location = InputLocation::resolve(Path::new(name))?;
        let (tree, _) = Tree::read(&location, options)?;
        let is_empty = |file: &crate::file::File| matches!(file.content, Content::OutOfScope(_) | Content::Space(_));
        ensure!(!tree.files.values().all(is_empty), "the baseline {name} contains no Kubernetes resources");
        // A single file is the entire baseline, so failing to read it is fatal.
        if let Some(path) = location.single_path() {
            match &tree.files[path].content {
                Content::Invalid(error) => Err(RunError::from_yaml_error(location.display_path(path), error.clone())),
                Content::Inaccessible(reason) => Err(RunError::in_file(location.display_path(path), reason)),
                _ => Ok(()),
            }
            .context("cannot read the baseline")?;
        }
        Ok(Self { name: name.to_owned(), location, tree })
    }

    pub fn complete(self, location: &InputLocation, current: &mut Tree) -> Baseline {
        // Exclude a baseline that is stored inside the fleet directory from the fleet.
        let baseline_path = self.location.root.join(self.location.single_path().unwrap_or(&self.location.start));
        let start = location.root.join(&location.start);
        if matches!(location.source, Source::Directory)
            && self.location.read_stream().is_none()
            && baseline_path.starts_with(&start)
            && baseline_path != start
        {
            current.files.retain(|path, _| !location.root.join(path).starts_with(&baseline_path));
            current.index_kustomizations(location);
        }

        let to_fleet_path = |path: &str| match location.single_path() {
            Some(single) if self.location.single_path() == Some(path) => single.to_owned(),
            _ => paths::rebase(path, &self.location.start, &location.start),
        };
        let mut tree = Tree::default();
        let is_single = self.location.single_path().is_some();
        // Files adjacent to a single-file baseline are unrelated to the fleet.
        let files = self.tree.files.into_iter().filter(|(_, file)| file.is_listed || !is_single);
        tree.files.extend(files.map(|(path, file)| (to_fleet_path(&path), file)));
        tree.aliases = self.tree.aliases.iter().map(|path| to_fleet_path(path)).collect();
        tree.patches.extend(self.tree.patches.into_iter().map(|(path, documents)| (to_fleet_path(&path), documents)));
        // A copy of a directory lacks the files outside it, so those are assumed to be unchanged.
        for (path, file) in
            current.files.iter().filter(|(path, file)| !file.is_listed && !location.is_in_listed_directory(path))
        {
            tree.files.entry(path.clone()).or_insert_with(|| file.clone());
        }
        for (path, documents) in current.patches.iter().filter(|(path, _)| !location.is_in_listed_directory(path)) {
            tree.patches.entry(path.clone()).or_default().get_or_insert_with(|| documents.clone().unwrap_or_default());
        }
        tree.index_kustomizations(location);
        Baseline::new(self.name, tree, BaselineSource::Path(Box::new(self.location)))
    }
}
