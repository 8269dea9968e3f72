//! When a disruption budget is active, as minutes of a week that starts on Sunday, UTC.

pub const MINUTES_PER_WEEK: u32 = 7 * 24 * 60;

pub enum Schedule {
    /// The start times, in minutes from the start of the week.
    Weekly(Vec<u32>),
    /// The start times depend on the day of the month or on the month.
    ByDate,
    Invalid,
}

const DAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

impl Schedule {
    /// Parses five cron fields or a shorthand, as Karpenter does.
    pub fn parse(text: &str) -> Self {
        let text = match text.trim() {
            "@hourly" => "0 * * * *",
            "@daily" | "@midnight" => "0 0 * * *",
            "@weekly" => "0 0 * * 0",
            "@monthly" | "@yearly" | "@annually" => return Self::ByDate,
            fields => fields,
        };
        Self::from_fields(&text.split_whitespace().collect::<Vec<_>>()).unwrap_or(Self::Invalid)
    }

    fn from_fields(fields: &[&str]) -> Option<Self> {
        let &[minutes, hours, dates, months, days] = fields else { return None };
        let (minutes, hours, days) = (
            parse_cron_field(minutes, 0, 59, &[])?,
            parse_cron_field(hours, 0, 23, &[])?,
            parse_cron_field(days, 0, 6, &DAYS)?,
        );
        if (parse_cron_field(dates, 1, 31, &[])?.len(), parse_cron_field(months, 1, 12, &MONTHS)?.len()) != (31, 12) {
            return Some(Self::ByDate);
        }
        let hours_of_week = days.iter().flat_map(|day| hours.iter().map(move |hour| day * 24 + hour));
        Some(Self::Weekly(
            hours_of_week.flat_map(|hour| minutes.iter().map(move |minute| hour * 60 + minute)).collect(),
        ))
    }
}

/// The values that the cron `field` selects, in ascending order.
fn parse_cron_field(field: &str, min: u32, max: u32, names: &[&str]) -> Option<Vec<u32>> {
    let parse_value = |text: &str| {
        let named = (min..).zip(names).find(|(_, name)| name.eq_ignore_ascii_case(text));
        named.map(|(value, _)| value).or_else(|| text.parse().ok()).filter(|value| (min..=max).contains(value))
    };
    let mut bitmask = 0_u64;
    for part in field.split(',') {
        let (range, step) = part.split_once('/').map_or((part, None), |(range, step)| (range, Some(step)));
        let (first, last) = match range.split_once('-') {
            Some((first, last)) => (parse_value(first)?, parse_value(last)?),
            None if matches!(range, "*" | "?") => (min, max),
            None => (parse_value(range)?, if step.is_some() { max } else { parse_value(range)? }),
        };
        let step = step.map_or(Some(1), |step| step.parse().ok()).filter(|&step| step > 0 && first <= last)?;
        bitmask = (first..=last).step_by(step).fold(bitmask, |bitmask, value| bitmask | 1 << value);
    }
    Some((min..=max).filter(|value| bitmask >> value & 1 == 1).collect())
}

/// Parses a duration such as `3h`, `90m` or `1h30m0s`.
pub fn parse_minutes(duration: &str) -> Option<u32> {
    let duration = duration.strip_suffix("0s").filter(|rest| rest.ends_with(['h', 'm'])).unwrap_or(duration);
    let (hours, rest) = duration.split_once('h').unwrap_or(("0", duration));
    let minutes = if rest.is_empty() { "0" } else { rest.strip_suffix('m')? };
    Some(hours.parse::<u32>().ok()?.saturating_mul(60).saturating_add(minutes.parse().ok()?))
}

/// The number of minutes in the week that are outside all `windows`, each a start and a length.
pub fn count_uncovered_minutes(windows: impl Iterator<Item = (u32, u32)>) -> u32 {
    let mut spans: Vec<(u32, u32)> = windows.map(|(start, length)| (start, start.saturating_add(length))).collect();
    spans.sort_unstable();
    // A window that extends past the end of the week wraps around to its start.
    let mut covered_until = spans.iter().map(|&(_, end)| end.saturating_sub(MINUTES_PER_WEEK)).max().unwrap_or(0);
    let mut gap_minutes = 0;
    for (start, end) in spans {
        gap_minutes += start.saturating_sub(covered_until);
        covered_until = covered_until.max(end);
    }
    gap_minutes + MINUTES_PER_WEEK.saturating_sub(covered_until)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cron_fields_select_ranges_steps_lists_and_names() {
        let cases: [(&str, &[u32]); 7] = [
            ("?", &[0, 1, 2, 3, 4, 5, 6]),
            ("*/3", &[0, 3, 6]),
            ("1/2", &[1, 3, 5]),
            ("1-5/3", &[1, 4]),
            ("MON-wed", &[1, 2, 3]),
            ("sat,0,0", &[0, 6]),
            ("4", &[4]),
        ];
        for (field, expected) in cases {
            assert_eq!(parse_cron_field(field, 0, 6, &DAYS).as_deref(), Some(expected), "{field}");
        }
        for field in ["", "7", "5-1", "*/0", "1,", "monday", "-1"] {
            assert_eq!(parse_cron_field(field, 0, 6, &DAYS), None, "{field}");
        }
    }

    #[test]
    fn schedules_are_weekly_by_date_or_invalid() {
        assert!(matches!(Schedule::parse("30 2 * * mon,tue"), Schedule::Weekly(starts) if starts == [1590, 3030]));
        assert!(matches!(Schedule::parse("@weekly"), Schedule::Weekly(starts) if starts == [0]));
        assert!(matches!(Schedule::parse("@hourly"), Schedule::Weekly(starts) if starts.len() == 168));
        for text in ["@monthly", "0 0 1 * *", "0 0 * dec *"] {
            assert!(matches!(Schedule::parse(text), Schedule::ByDate), "{text}");
        }
        for text in ["0 0 * *", "0 24 * * *", "0 0 0 * *", "CRON_TZ=UTC 0 0 * * *"] {
            assert!(matches!(Schedule::parse(text), Schedule::Invalid), "{text}");
        }
    }

    #[test]
    fn durations_are_hours_and_minutes() {
        for (text, expected) in [("3h", 180), ("90m", 90), ("1h30m", 90), ("1h30m0s", 90), ("2h0s", 120)] {
            assert_eq!(parse_minutes(text), Some(expected), "{text}");
        }
        for text in ["30s", "1h30s", "1d", "1.5h", "90"] {
            assert_eq!(parse_minutes(text), None, "{text}");
        }
    }

    #[test]
    fn uncovered_minutes_equal_a_brute_force_count() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let windows: Vec<_> = (0..rng.usize(..8)).map(|_| (rng.u32(..MINUTES_PER_WEEK), rng.u32(..6000))).collect();
            let is_covered = |minute: u32| {
                windows.iter().any(|&(start, length)| (minute + MINUTES_PER_WEEK - start) % MINUTES_PER_WEEK < length)
            };
            let expected = (0..MINUTES_PER_WEEK).filter(|&minute| !is_covered(minute)).count();
            assert_eq!(count_uncovered_minutes(windows.iter().copied()) as usize, expected, "{windows:?}");
        }
    }
}
