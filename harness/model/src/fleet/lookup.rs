//! Finds Spaces and Units by the names that users type.

use anyhow::{Result, bail};
use globset::{Glob, GlobSet};

use super::Fleet;
use crate::format_suggestion;

/// Returns whether each of `names` matches a pattern. An exact match takes precedence over suffix matches.
pub fn match_names(entity_type: &str, patterns: &[String], names: &[String]) -> Result<Vec<bool>> {
    let mut selected = vec![false; names.len()];
    for pattern in patterns {
        let mut matches: Vec<_> = (0..names.len()).filter(|&index| names[index] == *pattern).collect();
        if matches.is_empty() {
            let globs = GlobSet::new([Glob::new(pattern)?, Glob::new(&format!("**/{pattern}"))?])?;
            matches = (0..names.len()).filter(|&index| globs.is_match(&names[index])).collect();
        }
        if matches.is_empty() {
            bail!(
                "no {entity_type} is named {pattern}{}",
                format_suggestion(pattern, names.iter().map(String::as_str))
            );
        }
        matches.into_iter().for_each(|index| selected[index] = true);
    }
    Ok(selected)
}

impl Fleet {
    /// Finds the single Unit that matches `name`: `SPACE/UNIT`, a suffix of that, or a file path.
    pub fn find_unit(&self, name: &str) -> Result<usize> {
        if let Some(by_file) = self.units.iter().position(|unit| unit.file.as_deref() == Some(name)) {
            return Ok(by_file);
        }
        let deployed = self.deployed();
        let rendered =
            (self.units.len()..deployed.units.len()).find(|&index| deployed.unit_name(&deployed.units[index]) == name);
        if let Some(source) = rendered.and_then(|index| deployed.source_unit(index)) {
            return Ok(source);
        }
        let names: Vec<_> = self.units.iter().map(|unit| self.unit_name(unit)).collect();
        let selected = match_names("Unit", &[name.to_owned()], &names)?;
        match (0..names.len()).filter(|&index| selected[index]).take(3).collect::<Vec<_>>()[..] {
            [index] => Ok(index),
            ref indexes => {
                let examples: Vec<_> = indexes.iter().map(|&index| names[index].as_str()).collect();
                bail!("{name} matches more than one Unit, such as {}", examples.join(" and "))
            }
        }
    }
}
