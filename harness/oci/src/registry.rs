//! The push and pull flows of the OCI distribution specification.

use anyhow::{Context, Result, ensure};
use ureq::http::Method;

use crate::client::{Client, Request};
use crate::layout::{self, MANIFEST_MEDIA_TYPE, compute_digest};
use crate::reference::Reference;

const BLOB_MEDIA_TYPE: &str = "application/octet-stream";
const MAX_MANIFEST_BYTES: u64 = 4 << 20;

/// Pushes `component` and returns its digest-pinned reference.
pub fn push(reference: &str, component: Vec<u8>) -> Result<String> {
    let reference = Reference::parse(reference)?;
    ensure!(reference.digest.is_none(), "cannot push {reference}: push to a tag, not a digest");
    let push = || {
        upload_artifact(&mut Client::for_push(&reference)?, &reference, &layout::build_config(&component)?, &component)
    };
    Ok(reference.format_pinned(&push().with_context(|| format!("cannot push {reference}"))?))
}

/// Returns the manifest's digest.
pub(crate) fn upload_artifact(
    client: &mut Client,
    reference: &Reference,
    config: &[u8],
    component: &[u8],
) -> Result<String> {
    for blob in [component, config] {
        let url = client.resolve_path("blobs/uploads/")?;
        let upload = client.send(&Request { method: Method::POST, url, media_type: BLOB_MEDIA_TYPE, body: &[] })?;
        let url = upload.resolve_location()?.with_parameter("digest", &compute_digest(blob))?;
        client.send(&Request { method: Method::PUT, url, media_type: BLOB_MEDIA_TYPE, body: blob })?;
    }
    let manifest = layout::build_manifest(config, component);
    let url = client.resolve_path(&format!("manifests/{}", reference.manifest_id()))?;
    client.send(&Request { method: Method::PUT, url, media_type: MANIFEST_MEDIA_TYPE, body: &manifest })?;
    Ok(compute_digest(&manifest))
}

/// Returns the manifest and its single layer, after verifying their digests.
pub(crate) fn pull(client: &mut Client, reference: &Reference, max_bytes: usize) -> Result<(Vec<u8>, Vec<u8>)> {
    let url = client.resolve_path(&format!("manifests/{}", reference.manifest_id()))?;
    let manifest = client.send(&Request::get(url, MANIFEST_MEDIA_TYPE))?.read_body(MAX_MANIFEST_BYTES)?;
    let digest = compute_digest(&manifest);
    ensure!(
        reference.digest.as_ref().is_none_or(|pinned| *pinned == digest),
        "digest mismatch: the registry sent {digest}"
    );

    let layer = layout::parse_single_layer(&manifest)?;
    ensure!(layer.size <= max_bytes as u64, "the layer is larger than {} MiB", max_bytes >> 20);
    let url = client.resolve_path(&format!("blobs/{}", layer.digest))?;
    let component = client.send(&Request::get(url, "*/*"))?.read_body(layer.size)?;
    ensure!(layer.digest == compute_digest(&component), "the layer does not have the digest in its manifest");
    Ok((manifest, component))
}
