//! What a planner returns. See [`crate::Function::planner`].

use std::fmt;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use crate::bindings::planner::{Disruption, GradedChange, GradedResource, Outcome};

/// Converts a WIT enum to and from the names of its cases.
macro_rules! name_cases {
    ($type:ident { $($case:ident => $name:literal,)* }) => {
        impl $type {
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$case => $name,)*
                }
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.pad(self.as_str())
            }
        }

        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                match String::deserialize(deserializer)?.as_str() {
                    $($name => Ok(Self::$case),)*
                    unknown => Err(D::Error::unknown_variant(unknown, &[$($name),*])),
                }
            }
        }
    };
}

name_cases!(Disruption {
    None => "none",
    InPlace => "in-place",
    InPlaceDisruptive => "in-place-disruptive",
    Rolling => "rolling",
    Replace => "replace",
    ReplaceCluster => "replace-cluster",
});

name_cases!(Outcome {
    Applies => "applies",
    Refused => "refused",
    Rejected => "rejected",
    Ignored => "ignored",
    Duplicated => "duplicated",
    Created => "created",
    Deleted => "deleted",
    Unknown => "unknown",
});
