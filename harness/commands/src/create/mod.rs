//! Creates a cluster, or adds a resource to one.

mod kind;
mod report;
mod resume;

use anyhow::{Result, ensure};
use cubfn_engine::Selection;
use cubfn_model::{Argument, Arguments, Fleet, find_base_spaces};
use cubfn_reports::create::Creation;
use cubfn_store_fs::DirectoryStore;

pub use self::kind::CreateKind;
use self::kind::WITHIN_PARAMETER;
use self::report::PLACEHOLDER_CHECK;
pub use self::report::{CreateReport, CreationSummary};
use crate::options::{Options, take_location_arguments};
use crate::result::CommandResult;
use crate::session::Session;
use crate::write::WriteOptions;

pub struct CreateRequest {
    pub kind: CreateKind,
    /// For the parameters in [`CreateKind::load_parameters`]. Those in [`crate::LOCATION_PARAMETERS`] are also taken
    /// from the scope.
    pub arguments: Vec<Argument>,
    pub write: WriteOptions,
}

impl CreateRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<CreateReport>> {
        Session::run(options, |session| self.create_resources(session))
    }

    fn create_resources(self, session: &Session) -> Result<CommandResult<CreateReport>> {
        let Self { kind, mut arguments, mut write } = self;
        let (options, is_cluster) = (session.options, kind == CreateKind::Cluster);
        let function = session.engine.catalogue.get(&kind.format_function_name())?;

        // The rest of the scope disambiguates clusters of the same name.
        let mut scope = options.scope.clone();
        arguments.extend(take_location_arguments(function.descriptor(), &mut scope));
        if is_cluster {
            arguments.extend(find_relative_directory(options)?.map(|path| Argument::named(WITHIN_PARAMETER, path)));
        }
        let arguments = Arguments::bind(function.descriptor(), &arguments)?;

        let fleet = session.load_allowing_empty(true)?;
        if is_cluster {
            let has_filter = scope.unit_filter.is_some() || scope.resource_filter.is_some();
            ensure!(!has_filter && scope.units.is_empty() && scope.clusters.is_empty(), "a new cluster takes no scope");
        }
        write.allow.push(PLACEHOLDER_CHECK.into());
        let mut write_report = resume::create_or_resume(options, &fleet, &write, |fleet, write| {
            let selection = if is_cluster {
                Selection::all(fleet)
            } else {
                session.engine.select(&*session.store, fleet, &scope)?
            };
            write.mutate(session, function, &arguments, &selection)
        })?;
        let mut creation = write_report.take_output::<Creation>();
        if let Some(creation) = &mut creation {
            warn_about_new_base_space(&fleet, creation);
        }
        session.build_result(&fleet, CreateReport::new(kind, write_report, creation, options))
    }
}

/// Warns if the first variant of a Space makes it a base Space, which the views exclude.
fn warn_about_new_base_space(fleet: &Fleet, creation: &mut Creation) {
    let Some(from) = creation.settings.as_ref().and_then(|settings| settings.from.as_deref()) else { return };
    let upstreams = fleet.spaces.iter().filter_map(|space| space.upstream.as_deref());
    if find_base_spaces(fleet, [from]).contains(from) && !find_base_spaces(fleet, upstreams).contains(from) {
        let warning = format!(
            "{from} is now treated as a base Space, which `snapshot` and `versions` do not count; if it is deployed, \
             give its Space an Environment label"
        );
        creation.warnings.push(warning);
    }
}

/// Returns `--dir` relative to the fleet root, or `None` if they are equal. Space names are relative to the root, and a
/// new Space is created under `--dir`.
fn find_relative_directory(options: &Options) -> Result<Option<String>> {
    if options.hub || !options.dir().is_dir() {
        return Ok(None);
    }
    let (directory, store) = (options.dir().canonicalize()?, DirectoryStore::open(options.dir(), None)?);
    Ok(Some(directory.strip_prefix(store.root())?.to_string_lossy().into_owned())
        .filter(|relative_path| !relative_path.is_empty()))
}
