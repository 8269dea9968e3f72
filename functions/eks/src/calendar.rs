//! The EKS support dates of each Kubernetes version, from endoflife.date as of 2026-08-22.

use cubfn_sdk::{Input, Result, invalid};
pub use jiff::civil::Date;
use jiff::civil::date;

use crate::KubeVersion;

pub struct Release {
    pub version: KubeVersion,
    pub available: Date,
    /// The first day of extended support.
    pub standard_ends: Date,
    /// The first day without support.
    pub extended_ends: Date,
}

/// Oldest first.
pub static RELEASES: &[Release] = &[
    new_release(28, date(2023, 9, 26), date(2024, 11, 26), date(2025, 11, 26)),
    new_release(29, date(2024, 1, 23), date(2025, 3, 23), date(2026, 3, 23)),
    new_release(30, date(2024, 5, 23), date(2025, 7, 23), date(2026, 7, 23)),
    new_release(31, date(2024, 9, 26), date(2025, 11, 26), date(2026, 11, 26)),
    new_release(32, date(2025, 1, 25), date(2026, 3, 23), date(2027, 3, 23)),
    new_release(33, date(2025, 5, 28), date(2026, 7, 29), date(2027, 7, 29)),
    new_release(34, date(2025, 10, 6), date(2026, 12, 2), date(2027, 12, 2)),
    new_release(35, date(2026, 1, 28), date(2027, 3, 27), date(2028, 3, 27)),
    new_release(36, date(2026, 6, 2), date(2027, 8, 2), date(2028, 8, 2)),
];

const fn new_release(minor: u16, available: Date, standard_ends: Date, extended_ends: Date) -> Release {
    Release { version: KubeVersion::new(minor), available, standard_ends, extended_ends }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Standard {
        ends: Date,
    },
    Extended {
        ends: Date,
    },
    /// The date is None for a version older than the calendar.
    Ended {
        on: Option<Date>,
    },
    /// Newer than the calendar, which is not an error.
    Unknown,
}

/// Parses `input.today`.
pub fn parse_today(input: &Input) -> Result<Date> {
    input.today.parse().map_err(|_| invalid(format!("today's date is not YYYY-MM-DD: {}", input.today)))
}

pub fn find_release(version: KubeVersion) -> Option<&'static Release> {
    RELEASES.iter().find(|release| release.version == version)
}

pub fn get_support(version: KubeVersion, today: Date) -> Support {
    match find_release(version) {
        Some(release) if today < release.standard_ends => Support::Standard { ends: release.standard_ends },
        Some(release) if today < release.extended_ends => Support::Extended { ends: release.extended_ends },
        Some(release) => Support::Ended { on: Some(release.extended_ends) },
        None if version < RELEASES[0].version => Support::Ended { on: None },
        None => Support::Unknown,
    }
}

/// Returns the newest version that is known to be available on EKS on `today`.
pub fn find_newest_version(today: Date) -> KubeVersion {
    RELEASES.iter().rfind(|release| release.available <= today).unwrap_or(&RELEASES[0]).version
}

/// Negative if `day` has passed.
pub fn days_until(day: Date, today: Date) -> i64 {
    today.duration_until(day).as_hours() / 24
}
