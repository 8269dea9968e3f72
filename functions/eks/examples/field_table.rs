//! Prints the field table for the CRD files named as arguments. `make field-table` runs it.

use std::error::Error;
use std::io::Write;
use std::{env, fs, io};

use cubfn_eks::schema::{Crd, render_table};
use cubfn_sdk::Json;
use serde::Deserialize;

fn main() -> Result<(), Box<dyn Error>> {
    let mut crds = Vec::new();
    for file in env::args().skip(1) {
        for document in yaml_serde::Deserializer::from_str(fs::read_to_string(&file)?.leak()) {
            let document = Box::leak(Box::new(Json::deserialize(document)?));
            crds.push(Crd::new(document).ok_or_else(|| format!("{file} contains a document that is not a CRD"))?);
        }
    }
    if crds.is_empty() {
        return Err("usage: field_table CRD-FILE...".into());
    }
    Ok(io::stdout().write_all(render_table(&crds).as_bytes())?)
}
