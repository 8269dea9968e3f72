//! The notation of `tables/`: small fleets, and exactly the findings that they produce.
//!
//! ```text
//! &name = text                            A snippet. `snippets.txt` defines those that every table shares.
//! == what the scenario shows              Starts a scenario. Directives before the first one apply to all.
//! NodeGroup web {capacityType: spot}      A resource, with its `forProvider` or `spec`. ` ; ` separates several.
//! ack:Nodegroup web {capacityType: spot}  Also `list:`, `namespaced:`, `observed:`, `adopted:` or an `apiVersion`.
//! &cluster | a.b=1 | -c | ^d              Sets `a.b`, removes `c`, and moves `d` to `initProvider`.
//! ! high api-value web capacityType       A finding's severity, check, resource and path. Severity `none` omits it.
//! ! high … | advice ~ text | file = a     Conditions on its `advice`, `message`, `cluster` or `file`.
//!
//! @only FUNCTIONS                         Runs `findings --only FUNCTIONS`. The default is the table's name.
//! @run ARGUMENTS                          Runs another command.
//! @dialects all                           Converts resources and paths to each of `list`, `object`, `namespaced`
//!                                         and `ack`. `crossplane` is the first three.
//! @for &a &b in 1 x ; 2 y z               Repeats the scenario for each row. The last name takes the rest of the row.
//! @file PATH                              The file of the next resources. `DIRECTORY/` gives each its own.
//! @write PATH TEXT                        Writes any other file.
//! @commit                                 The resources above are the baseline, and those below replace them.
//! ```
//!
//! A path is relative to `forProvider` or `spec`, or to the resource's root if it starts with `/`. An indented line
//! continues the previous one.

mod dialect;
mod expectation;
mod manifest;
mod parser;

use std::collections::BTreeMap;

use cubfn_testkit::TempFleet;
pub use dialect::{ALL, CROSSPLANE, Dialect};
pub use expectation::{Expectation, compare_findings};
pub use manifest::render_manifest;
pub use parser::{expand_snippets, parse_table};

#[derive(Clone, Default)]
pub struct Scenario {
    pub title: String,
    pub command: String,
    /// Empty if the resources are rendered as written.
    pub dialects: Vec<Dialect>,
    pub baseline: Option<Vec<ResourceLine>>,
    pub resources: Vec<ResourceLine>,
    /// Pairs of path and text.
    pub other_files: Vec<(String, String)>,
    pub expected: Vec<Expectation>,
}

#[derive(Clone)]
pub struct ResourceLine {
    /// A file, or a directory that ends in `/`.
    pub path: String,
    pub text: String,
}

impl Scenario {
    pub fn create_fleet(&self, dialect: Option<Dialect>) -> TempFleet {
        let fleet = TempFleet::new();
        self.other_files.iter().for_each(|(path, text)| drop(fleet.write(path, text)));
        if let Some(baseline) = &self.baseline {
            // The commit needs a file even if it has no resource.
            fleet.write("README.md", "A fleet.\n");
            let files: Vec<_> =
                render_files(baseline, dialect).iter().map(|(path, text)| fleet.write(path, text)).collect();
            fleet.commit();
            files.iter().for_each(|file| std::fs::remove_file(file).unwrap());
        }
        render_files(&self.resources, dialect).iter().for_each(|(path, text)| drop(fleet.write(path, text)));
        fleet
    }
}

/// Creates the fleet of one scenario, given without its title. With no `dialect`, resources are rendered as written.
pub fn create_fleet(dialect: impl Into<Option<Dialect>>, scenario: &str) -> TempFleet {
    parse_table("", &format!("== untitled\n{scenario}"))[0].create_fleet(dialect.into())
}

/// Renders one resource line, which may use the shared snippets.
pub fn render_resource(dialect: impl Into<Option<Dialect>>, line: &str) -> String {
    render_manifest(&expand_snippets(line), dialect.into())
}

fn render_files(resources: &[ResourceLine], dialect: Option<Dialect>) -> BTreeMap<String, String> {
    let mut files = BTreeMap::<String, String>::new();
    for (index, ResourceLine { path, text }) in resources.iter().enumerate() {
        let number = resources[..index].iter().filter(|earlier| earlier.path == *path).count();
        let file = if path.ends_with('/') { format!("{path}{number}.yaml") } else { path.clone() };
        files.entry(file).or_default().push_str(&render_manifest(text, dialect));
    }
    files
}
