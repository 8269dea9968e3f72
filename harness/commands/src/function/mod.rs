//! Lists, explains, tests, creates and shares functions.

mod catalogue;
mod fixture;
mod info;
mod registry;
mod scaffold;
mod test;

pub use catalogue::{ExplainRequest, ExportReport, ExportRequest, FunctionListing, ListFunctionsRequest};
pub use info::{CheckInfo, FunctionInfo, ParameterInfo};
pub use registry::{PinnedFunction, PullRequest, PushRequest, RegistryReport};
pub use scaffold::{ScaffoldReport, ScaffoldRequest, ScaffoldRole};
pub use test::{CaseResult, TestReport, TestRequest};
