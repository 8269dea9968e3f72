use super::{Change, TestEdit, TestInput};
use crate::{Failure, Function, Input, Kind, Output, Parameter, Previous, Reach, Result, Value, json, refused};

const CONFIG_MAP: &[Kind] = &[Kind::new("", "ConfigMap")];

fn render_resource(kind: &str, name: &str, data: &str) -> String {
    format!("---\n{{apiVersion: v1, kind: {kind}, metadata: {{name: {name}}}, data: {data}}}\n")
}

fn show_input(input: &'static Input, output: &mut Output) -> Result {
    let resources = input.resources.iter().map(|resource| {
        let state = match resource.previous() {
            Previous::Unknown => "unknown",
            Previous::Absent => "added",
            Previous::Present(_) if resource.is_unchanged() => "unchanged",
            Previous::Present(_) => "changed",
        };
        format!("{} {state} {}", resource.name, if resource.under_test { "under-test" } else { "related" })
    });
    let removed = input.removed.iter().map(|resource| format!("{} removed", resource.name));
    output.show(&resources.chain(removed).collect::<Vec<_>>())
}

#[test]
fn function_receives_only_its_declared_kinds() {
    let function = Function::view("show", show_input)
        .kinds(&[CONFIG_MAP])
        .related(Reach::Fleet, const { &[&[Kind::new("", "Service")]] });
    let yaml =
        [("ConfigMap", "a"), ("Service", "b"), ("Pod", "c")].map(|(kind, name)| render_resource(kind, name, "{}"));
    let output = TestInput::new(&yaml.concat()).run(&function).unwrap();
    assert_eq!(output.json, json!(["a unknown under-test", "b unknown related"]));
}

#[test]
fn baseline_is_paired_by_identity_and_passed_only_on_request() {
    let render =
        |resources: [(&str, &str); 3]| resources.map(|(name, data)| render_resource("ConfigMap", name, data)).concat();
    let input = TestInput::new(&render([("a", "{}"), ("b", "{x: 2}"), ("c", "{}")])).with_baseline(&render([
        ("d", "{}"),
        ("b", "{x: 1}"),
        ("a", "{}"),
    ]));
    let function = Function::view("show", show_input).kinds(&[CONFIG_MAP]);
    assert_eq!(
        input.run(&function).unwrap().json,
        json!(["a unknown under-test", "b unknown under-test", "c unknown under-test"])
    );
    assert_eq!(
        input.run(&function.reads_previous()).unwrap().json,
        json!(["a unchanged under-test", "b changed under-test", "c added under-test", "d removed"])
    );
}

#[test]
fn scalars_are_read_as_kubernetes_reads_them() {
    let resource =
        TestInput::new(&render_resource("ConfigMap", "a", "{version: 1.30, flag: off}")).build().resources[0];
    assert_eq!(resource.get("data").to_value(), json!({"version": 1.3, "flag": false}));
    assert_eq!(resource.get("data.version").as_written().as_deref(), Some("1.30"));
}

#[test]
fn edits_use_given_and_default_arguments() {
    static FUNCTION: Function = Function::mutation("set-data", |input, output| {
        output.edit(input.resources[0].get("data").set(input.arguments::<Value>()?));
        Ok(())
    })
    .kinds(&[CONFIG_MAP])
    .parameters(&[
        Parameter::text("team", "").default("none"),
        Parameter::integer("size", "").default("3"),
        Parameter::text_list("zones", "").default("a,b"),
    ]);
    let output = TestInput::new(&render_resource("ConfigMap", "a", "{}")).with_argument("team", "web").run(&FUNCTION);
    let change = Change::Set(json!({"team": "web", "size": 3, "zones": ["a", "b"]}));
    assert_eq!(output.unwrap().edits, [TestEdit::Update { name: "a".into(), path: "data".into(), change }]);
}

#[test]
fn failure_is_returned() {
    let result = TestInput::new("").run(&Function::mutation("refuse", |_, _| Err(refused("no"))));
    assert!(matches!(result, Err(Failure::Refused(message)) if message == "no"));
}
