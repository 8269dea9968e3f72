//! The manifest and config of the CNCF's Wasm OCI artifact layout.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};
use wit_component::DecodedWasm;

pub(crate) const MANIFEST_MEDIA_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";
const CONFIG_MEDIA_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_MEDIA_TYPE: &str = "application/wasm";

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Descriptor {
    media_type: String,
    pub digest: String,
    pub size: u64,
}

impl Descriptor {
    fn from_blob(media_type: &str, blob: &[u8]) -> Self {
        Self { media_type: media_type.into(), digest: compute_digest(blob), size: blob.len() as u64 }
    }
}

pub(crate) fn compute_digest(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

pub(crate) fn build_config(component: &[u8]) -> Result<Vec<u8>> {
    let DecodedWasm::Component(resolve, world) = wit_component::decode(component)? else {
        bail!("expected a component, found a WIT package");
    };
    let world = &resolve.worlds[world];
    let [exports, imports] = [&world.exports, &world.imports]
        .map(|items| items.keys().map(|key| resolve.name_world_key(key)).collect::<Vec<_>>());
    let config = json!({
        "created": jiff::Timestamp::now(),
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [compute_digest(component)],
        "component": {"exports": exports, "imports": imports},
    });
    Ok(config.to_string().into())
}

pub(crate) fn build_manifest(config: &[u8], component: &[u8]) -> Vec<u8> {
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": MANIFEST_MEDIA_TYPE,
        "config": Descriptor::from_blob(CONFIG_MEDIA_TYPE, config),
        "layers": [Descriptor::from_blob(LAYER_MEDIA_TYPE, component)],
    });
    manifest.to_string().into()
}

pub(crate) fn parse_single_layer(manifest: &[u8]) -> Result<Descriptor> {
    #[derive(Deserialize)]
    struct Manifest {
        layers: Vec<Descriptor>,
    }
    let manifest: Manifest = serde_json::from_slice(manifest).context("the response is not an image manifest")?;
    let layer = match <[_; 1]>::try_from(manifest.layers) {
        Ok([layer]) if layer.media_type == LAYER_MEDIA_TYPE => layer,
        _ => bail!("not a Wasm artifact: expected one layer of type {LAYER_MEDIA_TYPE}"),
    };
    // The digest becomes part of a URL.
    let is_sha256 = layer.digest.strip_prefix("sha256:").is_some_and(|hash| hex::decode(hash).is_ok());
    ensure!(is_sha256, "the layer's digest {:?} is not a SHA-256 digest", layer.digest);
    Ok(layer)
}
