//! The closed set of reports. An output format matches on it, so it is compiled once and not per report.

use cubfn_reports::cluster::ClusterDetails;
use cubfn_reports::versions::Versions;
use serde::Serialize;

use crate::create::CreateReport;
use crate::findings::{FindingsReport, FixReport};
use crate::function::{ExportReport, FunctionInfo, FunctionListing, RegistryReport, ScaffoldReport, TestReport};
use crate::guardrails::{StatusReport, Steps};
use crate::invoke::{InvokeReport, ViewReport};
use crate::plan::PlanReport;
use crate::promote::PromoteReport;
use crate::replace::ReplaceReport;
use crate::result::CommandResult;
use crate::upgrade::UpgradeReport;
use crate::views::{ResourceListing, SnapshotReport};
use crate::write::WriteReport;

macro_rules! declare_any_report {
    ($($variant:ident($report:ty)),+ $(,)?) => {
        /// Serializes as the report that it contains.
        #[derive(Serialize)]
        #[serde(untagged)]
        pub enum AnyReport {
            $($variant(Box<$report>)),+
        }

        $(impl From<$report> for AnyReport {
            fn from(report: $report) -> Self {
                Self::$variant(Box::new(report))
            }
        })+
    };
}

declare_any_report! {
    Findings(FindingsReport),
    Fix(FixReport),
    Plan(PlanReport),
    Write(WriteReport),
    Create(CreateReport),
    Replace(ReplaceReport),
    Upgrade(UpgradeReport),
    Promote(PromoteReport),
    Snapshot(SnapshotReport),
    Versions(Versions),
    Resources(ResourceListing),
    Cluster(ClusterDetails),
    View(ViewReport),
    Functions(FunctionListing),
    Function(FunctionInfo),
    Export(ExportReport),
    Scaffold(ScaffoldReport),
    Test(TestReport),
    Registry(RegistryReport),
    GuardrailStatus(StatusReport),
    GuardrailSteps(Steps),
}

impl From<InvokeReport> for AnyReport {
    fn from(report: InvokeReport) -> Self {
        match report {
            InvokeReport::Findings(report) => Self::Findings(report),
            InvokeReport::Write(report) => Self::Write(report),
            InvokeReport::View(report) => report.into(),
        }
    }
}

impl<R: Into<AnyReport>> CommandResult<R> {
    pub fn into_any(self) -> CommandResult<AnyReport> {
        self.map(Into::into)
    }
}
