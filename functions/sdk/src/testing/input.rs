//! Builds a request from YAML.

use serde_json::Map;

use super::output::TestOutput;
use crate::bindings::wit;
use crate::{Function, Input, Result, Value};

/// The resources and arguments of one call.
///
/// # Panics
///
/// Each method that takes YAML panics if it cannot be parsed.
#[derive(Clone)]
pub struct TestInput {
    units: Vec<TestUnit>,
    arguments: Map<String, Value>,
    today: String,
    complete: bool,
}

#[derive(Clone)]
struct TestUnit {
    space: String,
    slug: String,
    current: Vec<cubfn_yaml::Resource>,
    baseline: Option<Vec<cubfn_yaml::Resource>>,
}

impl TestInput {
    /// A complete fleet of one Unit, `test/input`, with no baseline, on 2027-01-01.
    #[track_caller]
    pub fn new(yaml: &str) -> Self {
        let empty = Self { units: Vec::new(), arguments: Map::new(), today: "2027-01-01".into(), complete: true };
        empty.with_unit("test", "input", yaml)
    }

    #[track_caller]
    pub fn with_unit(mut self, space: &str, slug: &str, yaml: &str) -> Self {
        self.units.push(TestUnit { space: space.into(), slug: slug.into(), current: parse_yaml(yaml), baseline: None });
        self
    }

    /// Sets the baseline of the Unit that was added last. Resources are paired by API group, kind, namespace and name.
    #[track_caller]
    pub fn with_baseline(mut self, yaml: &str) -> Self {
        self.units.last_mut().expect("`new` adds a Unit").baseline = Some(parse_yaml(yaml));
        self
    }

    pub fn with_argument(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.arguments.insert(name.into(), value.into());
        self
    }

    /// `today` is `YYYY-MM-DD`.
    pub fn with_today(self, today: &str) -> Self {
        Self { today: today.into(), ..self }
    }

    /// Marks the fleet as partly loaded, so that a reference with no target is undecided.
    pub fn with_partial_fleet(self) -> Self {
        Self { complete: false, ..self }
    }

    /// Returns an input in which every resource is under test, for code that takes an [`Input`].
    pub fn build(&self) -> &'static Input {
        Input::from_request(self.build_request(None)).expect("parsed YAML should be valid JSON")
    }

    /// Runs `function`. As in cubfn, it receives only the kinds that it declares, the baseline only if it reads it, and
    /// the default of each omitted argument.
    pub fn run(&self, function: &Function) -> Result<TestOutput> {
        let request = self.build_request(Some(&function.describe()));
        let response = function.invoke(request.clone())?;
        Ok(TestOutput::new(&request, response))
    }

    fn build_request(&self, descriptor: Option<&wit::Descriptor>) -> wit::Request {
        let mut arguments = self.arguments.clone();
        for parameter in descriptor.iter().flat_map(|descriptor| &descriptor.parameters) {
            if let Some(default) = parse_default(parameter) {
                arguments.entry(&parameter.name).or_insert(default);
            }
        }
        let (mut spaces, mut units, mut resources) = (Vec::<wit::Space>::new(), Vec::new(), Vec::new());
        for (index, unit) in (0..).zip(&self.units) {
            let space = spaces.iter().position(|space| space.slug == unit.space).unwrap_or_else(|| {
                spaces.push(wit::Space { slug: unit.space.clone(), labels: Vec::new(), is_base: false });
                spaces.len() - 1
            });
            units.push(wit::Unit { space: space as u32, slug: unit.slug.clone(), labels: None });
            resources.extend(unit.select_resources(index, descriptor));
        }
        let (arguments, today) = (Value::Object(arguments).to_string(), self.today.clone());
        wit::Request { arguments, today, spaces, units, resources, complete: self.complete, context: None }
    }
}

impl TestUnit {
    fn select_resources(&self, unit: u32, descriptor: Option<&wit::Descriptor>) -> Vec<wit::Resource> {
        let baseline = self.baseline.as_ref().filter(|_| descriptor.is_none_or(|descriptor| descriptor.reads_previous));
        let select = |resource: &cubfn_yaml::Resource, current, previous| {
            let under_test = descriptor.is_none_or(|descriptor| is_any_kind(resource, &descriptor.kinds));
            let is_related = descriptor.is_some_and(|descriptor| is_any_kind(resource, &descriptor.related_kinds));
            (under_test || is_related).then_some(wit::Resource { unit, current, previous, under_test })
        };
        let mut unpaired: Vec<_> = baseline.into_iter().flatten().collect();
        let mut resources = Vec::new();
        for resource in &self.current {
            let index = unpaired.iter().position(|previous| get_identity(previous) == get_identity(resource));
            let previous = match index.map(|index| unpaired.remove(index)) {
                Some(previous) if (&previous.json, &previous.spellings) == (&resource.json, &resource.spellings) => {
                    wit::Previous::Unchanged
                }
                Some(previous) => wit::Previous::Changed(to_document(previous)),
                None if baseline.is_some() => wit::Previous::Absent,
                None => wit::Previous::Unknown,
            };
            resources.extend(select(resource, Some(to_document(resource)), previous));
        }
        for removed in unpaired {
            resources.extend(select(removed, None, wit::Previous::Changed(to_document(removed))));
        }
        resources
    }
}

#[track_caller]
fn parse_yaml(yaml: &str) -> Vec<cubfn_yaml::Resource> {
    match cubfn_yaml::read(yaml) {
        Ok(resources) => resources,
        Err(error) => panic!("cannot parse the test's YAML: {error}"),
    }
}

fn parse_default(parameter: &wit::Parameter) -> Option<Value> {
    let text = parameter.default.as_deref()?;
    let value = match parameter.value_type {
        wit::ValueType::Integer | wit::ValueType::Boolean => text.parse().ok()?,
        wit::ValueType::TextList => text.split(',').filter(|item| !item.is_empty()).collect(),
        wit::ValueType::Text | wit::ValueType::Choice(_) | wit::ValueType::Cel => text.into(),
    };
    Some(if parameter.repeated { Value::Array(vec![value]) } else { value })
}

fn to_document(resource: &cubfn_yaml::Resource) -> wit::Document {
    wit::Document { json: resource.json.clone(), spellings: Some(resource.spellings.clone()) }
}

fn get_group(resource: &cubfn_yaml::Resource) -> &str {
    resource.api_version.split_once('/').map_or("", |(group, _version)| group)
}

fn get_identity(resource: &cubfn_yaml::Resource) -> (&str, &str, Option<&str>, &str) {
    (get_group(resource), &resource.kind, resource.namespace.as_deref(), &resource.name)
}

fn is_any_kind(resource: &cubfn_yaml::Resource, kinds: &[wit::Kind]) -> bool {
    let group = get_group(resource);
    kinds.iter().any(|kind| {
        (kind.kind == "*" || kind.kind == resource.kind)
            && kind.group.strip_prefix('*').map_or(kind.group == group, |suffix| group.ends_with(suffix))
    })
}
