//! Finds invalid or ineffective disruption budgets.

use cubfn_eks::Managed;
use cubfn_eks::text::format_list;
use cubfn_sdk::{Check, Field, Output, Severity};

use super::schedule::{self, MINUTES_PER_WEEK, Schedule};
use crate::fields::{is_unresolved, quote_value, read_string};

pub static KARPENTER_BUDGET: Check = Check {
    id: "karpenter-budget",
    severity: Severity::Medium,
    finds: "Budgets that leave a reason for disruption with no limit, always or outside their schedules; a budget \
            that a stricter unscheduled one overrides. High: a schedule that Karpenter cannot parse. Low: windows of 0 \
            that together cover the whole week.",
    why: "A budget only restricts, and only while it is active, and listing any budget drops the default of 10%. A \
          window intended as \"only at night\" lets Karpenter disrupt every node at once by day. An invalid \
          schedule stops all disruption.",
    bad: karpenter!(
        NodePool,
        "general",
        "disruption:",
        "  budgets:",
        "    - {nodes: 10%, reasons: [Empty, Drifted]}",
        "    - {nodes: 10%, reasons: [Underutilized], schedule: 0 1 * * *, duration: 3h}"
    ),
    good: karpenter!(
        NodePool,
        "general",
        "disruption:",
        "  budgets:",
        "    - {nodes: 10%}",
        "    - {nodes: '0', reasons: [Underutilized], schedule: 0 4 * * *, duration: 21h}"
    ),
    before: None,
    source: "Karpenter, pkg/apis/v1/nodepool.go; https://github.com/aws/karpenter-provider-aws/issues/7026",
};

const REASONS: [&str; 3] = ["Underutilized", "Drifted", "Empty"];
/// The CRD's own limit.
const MAX_BUDGETS: usize = 50;

pub struct Budget(pub Field);

impl Budget {
    pub fn list(pool: Managed) -> Vec<Self> {
        pool.get("disruption.budgets").items().take(MAX_BUDGETS).map(Self).collect()
    }

    pub fn is_always_active(&self) -> bool {
        !self.0.get("schedule").is_set() && !self.0.get("duration").is_set()
    }

    pub fn is_zero(&self) -> bool {
        self.parse_node_limit().is_some_and(|(nodes, _)| nodes == 0)
    }

    /// The value of `nodes`, and whether it is a percentage.
    fn parse_node_limit(&self) -> Option<(u32, bool)> {
        let source_text = self.0.get("nodes").as_written()?;
        Some((source_text.trim_end_matches('%').parse().ok()?, source_text.ends_with('%')))
    }

    /// A count and a percentage cannot be compared, unless one is 0.
    fn is_stricter_than(&self, other: &Self) -> bool {
        self.parse_node_limit()
            .zip(other.parse_node_limit())
            .is_some_and(|(own, other)| own.0 < other.0 && (own.1 == other.1 || own.0 == 0))
    }

    /// An empty list of reasons applies to none.
    pub fn applies_to(&self, reason: &str) -> bool {
        !self.0.get("reasons").is_set() || self.lists_reason(reason)
    }

    fn lists_reason(&self, reason: &str) -> bool {
        self.0.get("reasons").strings().any(|named| named == reason || is_unresolved(named))
    }

    /// The start and length, in minutes, of each weekly window. `None` if the files do not determine them.
    fn compute_windows(&self) -> Option<Vec<(u32, u32)>> {
        let length = schedule::parse_minutes(read_string(&self.0.get("duration"))?)?;
        match Schedule::parse(read_string(&self.0.get("schedule"))?) {
            Schedule::Weekly(starts) => Some(starts.into_iter().map(|start| (start, length)).collect()),
            Schedule::ByDate | Schedule::Invalid => None,
        }
    }
}

pub fn check(pool: Managed, output: &mut Output) {
    let budgets = Budget::list(pool);
    let mut are_schedules_valid = true;
    for budget in &budgets {
        are_schedules_valid &= budget.is_always_active() || check_schedule(budget, output);
        check_overridden(budget, &budgets, output);
    }
    if are_schedules_valid && !budgets.is_empty() {
        check_gaps(pool, &budgets, output);
        check_permanent_freeze(pool, &budgets, output);
    }
}

fn check_overridden(budget: &Budget, budgets: &[Budget], output: &mut Output) {
    let is_overridden = |reason: &&str| {
        budgets
            .iter()
            .any(|other| other.is_always_active() && other.is_stricter_than(budget) && other.applies_to(reason))
    };
    let mut reasons = REASONS.iter().filter(|reason| budget.applies_to(reason)).peekable();
    if reasons.peek().is_some() && reasons.all(is_overridden) {
        let message = "this budget never applies: the strictest active one wins, and an unscheduled one is stricter";
        let advice = "Restrict the stricter budget to the other hours or reasons, or remove this one.";
        output.report(&KARPENTER_BUDGET, &budget.0, message, advice);
    }
}

fn check_permanent_freeze(pool: Managed, budgets: &[Budget], output: &mut Output) {
    let is_frozen = |reason: &&str| {
        let freezes = budgets.iter().filter(|budget| budget.is_zero() && budget.applies_to(reason));
        schedule::count_uncovered_minutes(freezes.filter_map(Budget::compute_windows).flatten()) == 0
    };
    let frozen: Vec<&str> = REASONS.into_iter().filter(is_frozen).collect();
    if !frozen.is_empty() {
        let message =
            format!("the windows of 0 cover the whole week, so {} nodes are never disrupted", format_list(frozen));
        let advice = "Shorten a duration, so that some hours allow disruption.";
        output.report(&KARPENTER_BUDGET, &pool.get("disruption.budgets"), message, advice).severity(Severity::Low);
    }
}

fn check_schedule(Budget(budget): &Budget, output: &mut Output) -> bool {
    let (schedule, duration) = (budget.get("schedule"), budget.get("duration"));
    let (field, message, advice) = match read_string(&schedule) {
        _ if !schedule.is_set() => {
            (&schedule, "a budget with a duration needs a schedule".into(), "Set both or neither.")
        }
        _ if !duration.is_set() => {
            (&duration, "a budget with a schedule needs a duration".into(), "Set both or neither.")
        }
        Some(cron) if matches!(Schedule::parse(cron), Schedule::Invalid) => (
            &schedule,
            format!("Karpenter cannot parse the schedule {}, so it disrupts nothing", quote_value(cron)),
            "Use five cron fields, in UTC and with Sunday as 0.",
        ),
        _ => return true,
    };
    output.report(&KARPENTER_BUDGET, field, message, advice).severity(Severity::High);
    false
}

fn check_gaps(pool: Managed, budgets: &[Budget], output: &mut Output) {
    let consolidates = pool.get("disruption.consolidationPolicy").str() != Some("WhenEmpty")
        && pool.get("disruption.consolidateAfter").str() != Some("Never")
        && !pool.get("replicas").is_set();
    let needs_limit = |reason: &&str| match *reason {
        "Underutilized" => consolidates,
        // Removing empty nodes evicts no pod, so it needs a limit only if a budget lists `Empty`.
        "Empty" => budgets.iter().any(|budget| budget.lists_reason("Empty")),
        _ => true,
    };
    let gaps = REASONS.into_iter().filter(needs_limit).filter_map(|reason| {
        let period = describe_gap(&budgets.iter().filter(|budget| budget.applies_to(reason)).collect::<Vec<_>>())?;
        Some(format!("{reason} nodes {period}"))
    });
    let gaps: Vec<String> = gaps.collect();
    if !gaps.is_empty() {
        let message = format!("no budget limits the disruption of {}", format_list(gaps));
        let advice =
            "Add a budget with no schedule and no reasons. To block some hours, schedule a budget of 0 for them.";
        output.report(&KARPENTER_BUDGET, &pool.get("disruption.budgets"), message, advice);
    }
}

/// Describes the period in which none of `budgets`, which apply to one reason, is active.
fn describe_gap(budgets: &[&Budget]) -> Option<String> {
    if budgets.iter().any(|budget| budget.is_always_active()) {
        return None;
    }
    let windows = budgets.iter().map(|budget| budget.compute_windows()).collect::<Option<Vec<_>>>();
    let Some(windows) = windows else { return is_brief_freeze(budgets).then(|| "outside the schedule".into()) };
    match schedule::count_uncovered_minutes(windows.into_iter().flatten()) {
        0 => None,
        MINUTES_PER_WEEK => Some("at any time".into()),
        minutes @ ..120 => Some(format!("for {} a week", cubfn_eks::text::format_count(minutes, "minute"))),
        minutes => Some(format!("for {} hours a week", minutes / 60)),
    }
}

/// Whether `budgets` is a single date-based budget with a duration of at most one day.
fn is_brief_freeze(budgets: &[&Budget]) -> bool {
    let [Budget(only)] = budgets else { return false };
    read_string(&only.get("schedule")).is_some()
        && read_string(&only.get("duration")).and_then(schedule::parse_minutes).is_some_and(|length| length <= 24 * 60)
}
