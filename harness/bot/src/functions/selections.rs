//! Parses the other Units in a request's `OtherData`: one YAML stream per key, and the origin of each document.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, anyhow, ensure};
use cubfn_confighub::{FLEET, SIBLINGS};
use cubfn_model::{Resource, Revision, Space, Unit, group_of};
use serde_json::{Map, Value, json};

use super::related::RelatedUnits;
use super::wire::{Request, format_resource_name};

/// Returns `None` if the request has neither `SIBLINGS` nor `FLEET`. Excludes the target Unit, whose stored copy is
/// stale.
pub fn parse_related_units<'r>(request: &'r Request, target_revision: &Revision) -> Result<Option<RelatedUnits>> {
    let keys: Vec<_> = [SIBLINGS, FLEET].into_iter().filter(|key| request.other_data.contains_key(*key)).collect();
    if keys.is_empty() {
        return Ok(None);
    }
    let context = &request.context;
    let mut related = RelatedUnits::new(context, keys.contains(&FLEET));
    // Each Unit's origin and documents. The two selections may overlap, and may select different parts of one Unit.
    let mut units: Vec<(&Value, Vec<&str>)> = Vec::new();
    let (mut unit_indexes, mut seen) = (HashMap::new(), HashSet::new());
    let target_identities: HashSet<_> = target_revision.resources.iter().map(resource_identity).collect();
    // A document without an origin is matched to the target Unit by resource identity.
    let is_target = |document: &str, id: Option<&str>| match id {
        Some(_) => id == context.ids.unit.as_deref(),
        None => cubfn_yaml::read(document).is_ok_and(|resources| {
            resources.iter().any(|resource| target_identities.contains(&resource_identity(resource)))
        }),
    };
    for key in keys {
        let mut documents = get_documents(request, key)?;
        let document_key = |(document, origin): &(&'r str, &'r Value)| (origin["UnitID"].as_str(), document.trim());
        documents
            .retain(|entry| !seen.contains(&document_key(entry)) && !is_target(entry.0, entry.1["UnitID"].as_str()));
        seen.extend(documents.iter().map(document_key));
        for (document, origin) in documents {
            let index = *unit_indexes.entry(origin["UnitID"].as_str()).or_insert_with(|| {
                units.push((origin, Vec::new()));
                units.len() - 1
            });
            units[index].1.push(document);
        }
    }
    for (origin, documents) in units {
        let get_string = |key: &str| origin[key].as_str().map(String::from);
        let space = Space {
            id: get_string("SpaceID").or(context.ids.space.clone()).unwrap_or_default(),
            slug: get_string("SpaceSlug").or(get_string("SpaceID")).unwrap_or_default(),
            ..Space::default()
        };
        let slug = get_string("UnitSlug").unwrap_or_else(|| SIBLINGS.into());
        let labels = serde_json::from_value(origin["UnitLabels"].clone()).unwrap_or_default();
        related.add(
            space,
            Unit { slug, id: get_string("UnitID"), labels, ..Unit::default() },
            documents.join("\n---\n"),
        )?;
    }
    Ok(Some(related))
}

fn resource_identity(resource: &Resource) -> [String; 3] {
    [group_of(resource).to_owned(), resource.kind.clone(), format_resource_name(resource)]
}

/// Returns the values of the CEL variables `other` and `otherOrigins`.
pub fn build_cel_variables(request: &Request) -> Result<(Value, Value)> {
    let (mut other, mut origins) = (Map::new(), Map::new());
    for key in request.other_data.keys() {
        let parse_document = |(document, origin): (&str, &Value)| {
            let value = cubfn_yaml::read_value(document).map_err(|error| anyhow!("a document under {key}: {error}"))?;
            Ok((value, if origin.is_null() { json!({}) } else { origin.clone() }))
        };
        let (values, document_origins): (Vec<_>, Vec<_>) =
            get_documents(request, key)?.into_iter().map(parse_document).collect::<Result<_>>()?;
        other.insert(key.clone(), values.into());
        origins.insert(key.clone(), document_origins.into());
    }
    Ok((other.into(), origins.into()))
}

/// Returns the documents under `key` with their origins. The origin is null for data from a single Unit or revision.
fn get_documents<'r>(request: &'r Request, key: &str) -> Result<Vec<(&'r str, &'r Value)>> {
    let documents = split_documents(request.other_data.get(key).context("no such OtherData")?);
    let origins = request.other_data_origins.get(key).and_then(Option::as_deref).unwrap_or_default();
    let (actual, expected) = (documents.len(), origins.len());
    ensure!(
        expected == 0 || expected == actual,
        "OtherData has {actual} documents under {key}, and {expected} origins"
    );
    Ok(documents.into_iter().zip(origins.iter().chain(std::iter::repeat(&Value::Null))).collect())
}

/// Returns the non-empty documents without their markers. `---` at the start of a line is a marker even inside a
/// scalar.
fn split_documents(text: &str) -> Vec<&str> {
    let text = text.trim_start_matches('\u{feff}');
    let (mut documents, mut start, mut end) = (Vec::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        let after = line.strip_prefix("---").or(line.strip_prefix("..."));
        if after.is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '\t', '\r', '\n'])) {
            documents.push(&text[start..end]);
            start = end + "---".len();
        }
        end += line.len();
    }
    documents.push(&text[start..]);
    let is_content =
        |line: &str| !(line.trim().is_empty() || line.trim_start().starts_with('#') || line.starts_with('%'));
    documents.retain(|document| document.lines().any(is_content));
    documents
}

#[cfg(test)]
mod tests {
    #[test]
    fn splits_at_document_markers_and_skips_empty_documents() {
        let text = "%YAML 1.1\n# head\n---\na: |\n  ---\n---x: 1\n--- # two\r\nb: 2\r\n...\n---\n\n--- {c: 3}";
        assert_eq!(super::split_documents(text), ["\na: |\n  ---\n---x: 1\n", " # two\r\nb: 2\r\n", " {c: 3}"]);
    }
}
