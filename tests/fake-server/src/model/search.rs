//! `where` expressions over stored entities.

use cubfn_model::filter::Filter;
use serde_json::Value;

use super::{Kind, State, as_text};
use crate::message::{ApiResult, reject};

pub fn parse_filter(expression: &str) -> ApiResult<Filter> {
    expression.parse().or_else(|error| reject(400, format!("{error}")))
}

impl Kind {
    pub(crate) fn parse_filter(self, expression: &str) -> ApiResult<Filter> {
        let filter = parse_filter(expression)?;
        let unknown = filter.fields().find(|field| *field != "Space" && !self.has_field(field)).map(str::to_owned);
        unknown.map_or(Ok(filter), |field| reject(400, format!("unrecognized attribute name {field}")))
    }
}

impl State {
    pub fn space_of(&self, entity: &Value) -> &Value {
        self.get(Kind::Space, as_text(&entity["SpaceID"])).unwrap_or(&Value::Null)
    }

    pub fn matches_filter(&self, filter: &Filter, entity: &Value) -> bool {
        self.matches_filter_in_space(filter, entity, &Value::Null)
    }

    pub(super) fn matches_filter_in_space(&self, filter: &Filter, entity: &Value, evaluating_space: &Value) -> bool {
        if !filter.to_string().contains("Space.") {
            return filter.matches(entity);
        }
        let mut expanded = entity.clone();
        for (name, space) in [("Space", self.space_of(entity)), ("EvaluatingSpace", evaluating_space)] {
            for field in ["SpaceID", "Slug", "Labels", "Annotations", "ReleaseTargetID"] {
                expanded[name][field] = space[field].clone();
            }
        }
        filter.matches(&expanded)
    }
}
