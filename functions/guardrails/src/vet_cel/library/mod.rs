//! The functions that ConfigHub's `vet-cel` adds to CEL's standard library.

use cel::common::types::CelString;
use cel::{DeclarationError, Env, ExecutionError, extensions};

use super::values::BoxedValue;

/// Makes a Rust type a CEL type whose values can only be compared for equality and passed to functions.
macro_rules! opaque {
    ($type:ty, $name:literal) => {
        impl cel::common::value::StaticVal for $type {}

        impl cel::common::value::Val for $type {
            fn get_type(&self) -> &cel::common::types::Type {
                Self::cel_type()
            }

            fn cel_type() -> &'static cel::common::types::Type {
                use cel::common::types::{Kind, Type};
                static TYPE: Type = Type::simple_type(Kind::Opaque, $name);
                &TYPE
            }

            fn equals(&self, other: &dyn cel::common::value::Val) -> bool {
                other.downcast_ref::<Self>() == Some(self)
            }

            fn clone_as_boxed<'v>(&self) -> Box<dyn cel::common::value::Val + 'v> {
                Box::new(self.clone())
            }

            fn as_any(&self) -> Option<&dyn std::any::Any> {
                Some(self)
            }
        }
    };
}

mod formats;
mod labels;
mod lists;
mod patterns;
mod quantity;
mod url;

type DeclarationResult = Result<(), DeclarationError>;
type CelResult<T> = Result<T, ExecutionError>;

pub fn build_environment() -> Result<Env, DeclarationError> {
    let mut environment = Env::stdlib();
    let libraries: [fn(&mut Env) -> DeclarationResult; 11] = [
        extensions::strings,
        extensions::sets,
        extensions::lists,
        extensions::encoders,
        extensions::network,
        formats::declare,
        labels::declare,
        lists::declare,
        patterns::declare,
        quantity::declare,
        url::declare,
    ];
    libraries.into_iter().try_for_each(|declare| declare(&mut environment))?;
    Ok(environment)
}

fn to_cel_strings<'a>(items: impl Iterator<Item = &'a str>) -> Vec<BoxedValue> {
    items.map(|item| Box::new(CelString::from(item.to_owned())) as BoxedValue).collect()
}
