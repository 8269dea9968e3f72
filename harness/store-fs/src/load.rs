//! Reads a directory, a file or a stream into a fleet.

use std::sync::Arc;
use std::thread;

use anyhow::Result;
use cubfn_model::{Fleet, LoadOptions};

use crate::baseline::PendingBaseline;
use crate::deploy::Deployment;
use crate::inputs::{self, Inputs};
use crate::location::Source;
use crate::tree::Tree;
use crate::{DirectoryStore, links, policy_files, spaces};

pub(crate) fn load_fleet(store: &DirectoryStore, options: &LoadOptions) -> Result<Fleet> {
    let location = &store.location;
    let (current, baseline) = thread::scope(|scope| {
        let baseline = options.baseline.then(|| scope.spawn(|| PendingBaseline::read(store, options)));
        let current = Tree::read(location, options);
        (current, baseline.map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
    });
    let (mut current, listing) = current?;
    let baseline = baseline.transpose()?.flatten();
    let baseline = baseline.map(|baseline| baseline.complete(location, &mut current, &listing, options)).transpose()?;

    let mut fleet = Fleet {
        complete: matches!(location.source, Source::Directory) && location.start.is_empty(),
        baseline: baseline.as_ref().map(|baseline| baseline.name.clone()),
        ..Fleet::default()
    };
    let Inputs { mut units, spaces } =
        inputs::collect_inputs(location, &options.scope, &current, baseline.as_ref(), &mut fleet)?;
    inputs::report_missing_files(location, &listing, baseline.as_ref(), &mut fleet);
    links::report_external_directories(location, &listing.external_directories, &options.scope, &mut fleet);
    if let Some(baseline) = &baseline {
        baseline.set_space_labels(&current, &mut units);
    }
    (fleet.spaces, fleet.units) = spaces::group_into_spaces(location, units, &spaces, &mut fleet.load_errors);
    if store.checks_policy_files {
        fleet.load_errors.extend(policy_files::find_unused(location, &current));
    }
    fleet.load_errors.sort_by(|left, right| left.file.cmp(&right.file));
    if let Some(deployment) = Deployment::new(location, &options.scope, current, baseline) {
        deployment.add_to(&mut fleet);
        fleet.renderer = Some(Arc::new(deployment));
    }
    Ok(fleet)
}
