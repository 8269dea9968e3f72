//! Rules about the structure of the source code.

mod cycles;
mod imports;
mod layers;
