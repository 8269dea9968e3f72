//! Properties of every generated file.

use cubfn_yaml::{Change, edit, extract, read_value, to_yaml};
use fastrand::Rng;
use serde_json::Value;

use crate::{build_field_edit, model, parse_resources, yaml_generator};

fn create_seeded_rngs() -> impl Iterator<Item = Rng> {
    (0..600).map(Rng::with_seed)
}

#[test]
fn every_layout_parses_to_its_values() {
    for mut rng in create_seeded_rngs() {
        let (text, resources) = yaml_generator::generate_file(&mut rng);
        assert_eq!(parse_resources(&text), resources, "\n{text}");
    }
}

#[test]
fn to_yaml_round_trips() {
    for mut rng in create_seeded_rngs() {
        let value = serde_json::json!([yaml_generator::generate_value(&mut rng, 4)]);
        assert_eq!(read_value(&to_yaml(&value)), Ok(value));
    }
}

#[test]
fn valid_edits_succeed() {
    create_seeded_rngs().for_each(|mut rng| check_edits(&mut rng));
}

/// Applies random edits to a generated file, and checks that its format and line endings are preserved.
pub fn check_edits(rng: &mut Rng) {
    let (text, resources) = yaml_generator::generate_file(rng);
    let (edits, expected) = model::generate_edits(rng, &resources);
    let result = edit(&text, &edits).unwrap_or_else(|error| panic!("{error}\n{edits:?}\n{text}"));
    assert_eq!(parse_resources(&result), expected, "\n{edits:?}\n{text}");
    if text.contains('\r') {
        assert!(!result.replace("\r\n", "").contains(['\r', '\n']), "{edits:?}\n{text}");
    }
    if text.starts_with('{') {
        assert!(serde_json::Deserializer::from_str(&result).into_iter::<Value>().all(|json| json.is_ok()), "{result}");
    }
}

#[test]
fn adding_a_key_only_inserts_and_removing_it_restores_every_byte() {
    for mut rng in create_seeded_rngs() {
        let (text, resources) = yaml_generator::generate_file(&mut rng);
        let resource = rng.usize(..resources.len());
        let added =
            edit(&text, &[build_field_edit(resource, "new", Change::Set(yaml_generator::generate_value(&mut rng, 2)))])
                .unwrap();
        let common_prefix_length = text.bytes().zip(added.bytes()).take_while(|(old, new)| old == new).count();
        assert!(added.as_bytes().ends_with(&text.as_bytes()[common_prefix_length..]), "{text}\n{added}");
        assert_eq!(edit(&added, &[build_field_edit(resource, "new", Change::Unset)]).unwrap(), text);
    }
}

#[test]
fn setting_resource_to_itself_is_noop() {
    for mut rng in create_seeded_rngs() {
        let (text, resources) = yaml_generator::generate_file(&mut rng);
        let edits: Vec<_> = resources
            .into_iter()
            .enumerate()
            .map(|(index, value)| build_field_edit(index, "", Change::Set(value)))
            .collect();
        assert_eq!(edit(&text, &edits).unwrap(), text);
    }
}

#[test]
fn extracted_resource_equals_original() {
    for mut rng in create_seeded_rngs() {
        let (text, resources) = yaml_generator::generate_file(&mut rng);
        for (index, resource) in resources.into_iter().enumerate() {
            assert_eq!(parse_resources(&extract(&text, index).unwrap()), [resource], "\n{text}");
        }
    }
}
