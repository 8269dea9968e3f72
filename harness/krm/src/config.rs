//! A `ResourceList`'s `functionConfig`.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use cubfn_model::descriptor::Descriptor;
use cubfn_model::{Argument, Arguments};
use serde_json::Value;

/// The functionConfig's settings.
pub struct FunctionConfig(pub BTreeMap<String, String>);

impl FunctionConfig {
    pub fn from_value(config: &Value) -> Result<Self> {
        let parse_setting = |(key, value): (&String, &Value)| {
            // An unquoted 1.30 has already been parsed as 1.3.
            ensure!(!value.is_f64(), "quote the value of {key} in the functionConfig");
            Ok((key.clone(), value.as_str().map_or_else(|| value.to_string(), Into::into)))
        };
        let settings = config["data"].as_object().or(config["spec"].as_object());
        settings.into_iter().flatten().map(parse_setting).collect::<Result<_>>().map(Self)
    }

    pub fn take(&mut self, key: &str) -> Option<String> {
        self.0.remove(key)
    }

    pub fn bind(self, descriptor: &Descriptor, args: &[String]) -> Result<Arguments> {
        let mut arguments = Argument::from_words(descriptor, args)?;
        arguments.extend(self.0.into_iter().map(|(name, value)| Argument::named(&name, value)));
        Arguments::bind(descriptor, &arguments)
    }
}
