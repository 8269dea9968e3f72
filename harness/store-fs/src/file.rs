//! Reads one file and classifies it.

use std::collections::BTreeSet;
use std::fs;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use cubfn_model::descriptor::Kind;
use cubfn_model::{CoverageGap, InputScope, Revision, kind_matches, parse_group};
use cubfn_yaml::{Error, MAX_UNIT_BYTES};

use crate::{file_names, helm, paths};

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

/// The classification of a listed file. `inputs::collect_inputs` handles every variant.
#[derive(Clone)]
pub(crate) enum Content {
    Manifest(Arc<Revision>),
    /// The text of a `space.yaml`.
    Space(String),
    Kustomization(String),
    /// Out of scope, with the parse error if it is not valid YAML.
    OutOfScope(Option<Error>),
    /// In scope, and cannot be parsed.
    Invalid(Error),
    /// It cannot be opened, so its scope is unknown.
    Inaccessible(String),
    /// In scope, and not a manifest that a function could read.
    Opaque(Box<CoverageGap>),
    ChartTemplate(Box<helm::Template>),
    /// A Terraform file that contains in-scope manifests.
    Terraform,
}

#[derive(Clone)]
pub(crate) struct File {
    pub content: Content,
    /// The in-scope kinds that its text mentions, if it is not a manifest and they are known.
    pub kinds: Option<BTreeSet<String>>,
    /// The hash of its lines. Zero for a manifest, whose text is compared instead.
    pub digest: u64,
    /// False if it is outside the listed files and was read only because a kustomization references it.
    pub is_listed: bool,
}

/// The settings that determine a file's classification.
#[derive(Clone, Copy)]
pub(crate) struct Classifier<'a> {
    pub scope: &'a InputScope,
    /// If given, the JSON of resources that are not of these kinds may be omitted.
    pub kinds: Option<&'a [Kind]>,
}

pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_from(fs::File::open(path)?)
}

/// Reads at most `MAX_UNIT_BYTES + 1` bytes, which is enough to detect oversized input.
pub(crate) fn read_from(source: impl Read) -> io::Result<Vec<u8>> {
    // Fits most manifests, which avoids a `stat` call per file.
    let mut bytes = Vec::with_capacity(4096);
    source.take(MAX_UNIT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(crate) fn read_text(path: &Path) -> anyhow::Result<String> {
    Ok(cubfn_yaml::decode(read(path)?)?)
}

/// Whether `directory` has a `space.yaml` that is not a manifest.
pub(crate) fn is_space_directory(directory: &Path) -> bool {
    let path = directory.join(file_names::SPACE_FILE);
    path.is_file()
        && read(&path)
            .is_ok_and(|bytes| !matches!(Content::from_bytes(file_names::SPACE_FILE, bytes), Content::Manifest(_)))
}

impl Content {
    /// Classifies `bytes` with every kind in scope.
    pub fn from_bytes(path: &str, bytes: Vec<u8>) -> Self {
        Classifier { scope: &InputScope::everything(), kinds: None }.parse(path, bytes).content
    }
}

impl File {
    pub fn new(content: Content) -> Self {
        Self { content, kinds: None, digest: 0, is_listed: true }
    }

    pub fn revision(&self) -> Option<&Arc<Revision>> {
        if let Content::Manifest(revision) = &self.content { Some(revision) } else { None }
    }

    /// Ignores line endings, because git may convert them.
    pub fn equals(&self, other: &Self) -> bool {
        match (self.revision(), other.revision()) {
            (Some(left), Some(right)) => Arc::ptr_eq(left, right) || left.text.lines().eq(right.text.lines()),
            (None, None) => self.digest == other.digest,
            _ => false,
        }
    }
}

pub(crate) fn digest_lines(bytes: &[u8]) -> u64 {
    static STATE: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    let mut hasher = STATE.build_hasher();
    bytes.split(|&byte| byte == b'\n').for_each(|line| line.strip_suffix(b"\r").unwrap_or(line).hash(&mut hasher));
    hasher.finish()
}

impl Classifier<'_> {
    /// Classifies a listed file by its path.
    pub fn classify(self, path: &str, bytes: Vec<u8>, is_chart_template: bool) -> File {
        if !is_chart_template && file_names::is_yaml_candidate(paths::file_name(path)) {
            // JSON files are often large data files, which need not be parsed.
            let is_data = path.ends_with(".json") && !may_be_manifest(&bytes);
            if !is_data {
                return self.parse(path, bytes);
            }
        }
        let is_source = is_chart_template || file_names::is_template(path) || path.ends_with(".tf");
        let kinds = is_source.then(|| self.scope.find_defined_kinds(&bytes)).flatten();
        let content = match &kinds {
            _ if is_chart_template => Content::ChartTemplate(Box::new(helm::Template::read(path, &bytes))),
            Some(_) if path.ends_with(".tf") => Content::Terraform,
            Some(_) => Content::Opaque(Box::new(CoverageGap {
                kinds: kinds.clone(),
                ..CoverageGap::new("it is a template", "check the rendered output with `cubfn --dir - findings`")
            })),
            None => Content::OutOfScope(None),
        };
        File { content, kinds, digest: digest_lines(&bytes), is_listed: true }
    }

    /// Classifies a file that is expected to be YAML or JSON.
    pub fn parse(self, path: &str, bytes: Vec<u8>) -> File {
        let is_space_file = paths::file_name(path) == file_names::SPACE_FILE;
        let with_digest = |content, bytes: &[u8]| File { digest: digest_lines(bytes), ..File::new(content) };
        let classify_invalid = |error: Error, bytes: &[u8]| {
            let kinds = self.scope.find_defined_kinds(bytes);
            // Encrypted text, UTF-16 and the part past the size limit cannot be searched.
            let is_unsearchable = bytes.contains(&0) || bytes.len() > MAX_UNIT_BYTES && may_be_manifest(bytes);
            let is_in_scope = kinds.is_some() || is_unsearchable || is_space_file;
            let content = if is_in_scope { Content::Invalid(error) } else { Content::OutOfScope(Some(error)) };
            File { kinds, ..with_digest(content, bytes) }
        };
        let text = match cubfn_yaml::decode(&bytes) {
            Ok(text) => text,
            Err(_) if file_names::is_kustomization_file(path) => {
                return with_digest(Content::Kustomization("[".into()), &bytes);
            }
            Err(error) => return classify_invalid(error, &bytes),
        };
        drop(bytes);
        let resources =
            cubfn_yaml::read_with_metadata_filter(&text, &|api_version, kind| self.is_metadata_only(api_version, kind));
        // Flux's Kustomization is often saved as kustomization.yaml.
        let is_resource = |resource: &cubfn_model::Resource| {
            !resource.api_version.is_empty() && !resource.api_version.starts_with("kustomize.config.k8s.io/")
        };
        if file_names::is_kustomization_file(path)
            && !resources.as_ref().is_ok_and(|resources| !resources.is_empty() && resources.iter().all(is_resource))
        {
            return File { digest: digest_lines(text.as_bytes()), ..File::new(Content::Kustomization(text)) };
        }
        let content = match resources {
            Ok(resources) if !resources.is_empty() => {
                return File::new(Content::Manifest(Revision::from_partial(text, resources)));
            }
            _ if is_space_file => Content::Space(text.clone()),
            Ok(_) if text.as_bytes().starts_with(LFS_POINTER) => {
                Content::Opaque(Box::new(CoverageGap::new("it is a Git LFS pointer", "run `git lfs pull`")))
            }
            Ok(_) => {
                self.scope.find_embedded(&text).map_or(Content::OutOfScope(None), |gap| Content::Opaque(Box::new(gap)))
            }
            Err(error) => return classify_invalid(error, text.as_bytes()),
        };
        with_digest(content, text.as_bytes())
    }

    /// An out-of-scope custom resource may be a deployer or a composite, so its JSON is always retained.
    fn is_metadata_only(self, api_version: &str, kind: &str) -> bool {
        let group = parse_group(api_version);
        let is_built_in = !group.contains('.') || group.ends_with(".k8s.io");
        self.kinds.is_some_and(|kinds| !kind_matches(kinds, group, kind))
            && !api_version.is_empty()
            && !kind.is_empty()
            && !kind.starts_with("ENC[")
            && (is_built_in && kind != "ConfigMap" || self.scope.contains_type(api_version, kind))
    }
}

/// Whether `bytes` contain the keys of a resource, or cannot be searched because they are UTF-16 or encrypted.
fn may_be_manifest(bytes: &[u8]) -> bool {
    let contains = |word: &[u8]| bytes.windows(word.len()).any(|window| window.eq_ignore_ascii_case(word));
    bytes.contains(&0) || contains(b"apiVersion") || contains(b"\"kind\"") && contains(b"\"spec\"")
}

/// Encodes `text` in the encoding of `original`, including its byte-order mark.
pub(crate) fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let utf_16 = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
    match original {
        [0xff, 0xfe, ..] => utf_16().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => utf_16().flat_map(u16::to_be_bytes).collect(),
        [0xef, 0xbb, 0xbf, ..] => ["\u{feff}", text].concat().into(),
        _ => text.into(),
    }
}
