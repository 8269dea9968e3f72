//! OCI references: `[REGISTRY/]REPOSITORY[:TAG][@DIGEST]`, with Docker's defaults.

use std::fmt;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

pub(crate) const DOCKER_HUB: &str = "docker.io";
const MAX_REPOSITORY_BYTES: usize = 255;
const MAX_TAG_BYTES: usize = 128;

/// The first path segment is a registry only if it is `localhost`, or has a dot or a port.
static GRAMMAR: LazyLock<Regex> = LazyLock::new(|| {
    let label = "[a-zA-Z0-9](?:[a-zA-Z0-9_-]*[a-zA-Z0-9])?";
    let registry = format!(r"localhost|{label}(?:\.{label})+|{label}(?:\.{label})*:[0-9]+");
    let segment = "[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*";
    let tag = "[a-zA-Z0-9_][a-zA-Z0-9_.-]*";
    Regex::new(&format!("^(?:({registry})/)?({segment}(?:/{segment})*)(?::({tag}))?(?:@(sha256:[0-9a-f]{{64}}))?$"))
        .expect("the pattern is valid")
});

/// Has a tag, a digest or both. Every field is safe to put in a URL without encoding.
pub(crate) struct Reference {
    pub registry: String,
    pub repository: String,
    tag: Option<String>,
    pub digest: Option<String>,
}

impl Reference {
    pub fn parse(text: &str) -> Result<Self> {
        let parse = || {
            let captures = GRAMMAR.captures(text)?;
            let [registry, repository, tag, digest] = [1, 2, 3, 4].map(|index| Some(captures.get(index)?.as_str()));
            let registry = registry.filter(|registry| *registry != "index.docker.io").unwrap_or(DOCKER_HUB);
            let repository = repository.filter(|repository| repository.len() <= MAX_REPOSITORY_BYTES)?;
            let namespace = if registry == DOCKER_HUB && !repository.contains('/') { "library/" } else { "" };
            tag.is_none_or(|tag| tag.len() <= MAX_TAG_BYTES).then(|| Self {
                registry: registry.into(),
                repository: format!("{namespace}{repository}"),
                tag: tag.or(digest.is_none().then_some("latest")).map(String::from),
                digest: digest.map(String::from),
            })
        };
        parse().with_context(|| {
            format!(
                "{text} is not an OCI reference: expected REGISTRY/REPOSITORY:TAG or REGISTRY/REPOSITORY@sha256:HEX"
            )
        })
    }

    /// The digest, or else the tag.
    pub fn manifest_id(&self) -> &str {
        self.digest.as_deref().or(self.tag.as_deref()).unwrap_or_default()
    }

    pub fn format_pinned(&self, digest: &str) -> String {
        format!("{}/{}@{digest}", self.registry, self.repository)
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.registry, self.repository)?;
        self.tag.iter().try_for_each(|tag| write!(formatter, ":{tag}"))?;
        self.digest.iter().try_for_each(|digest| write!(formatter, "@{digest}"))
    }
}

#[cfg(test)]
mod tests {
    use super::Reference;

    #[test]
    fn applies_docker_defaults() {
        let pinned = format!("registry.example.com/a/b:1@sha256:{}", "0".repeat(64));
        for (text, expected) in [
            ("tags", "docker.io/library/tags:latest"),
            ("team/tags:1.0", "docker.io/team/tags:1.0"),
            ("index.docker.io/tags", "docker.io/library/tags:latest"),
            ("localhost/tags", "localhost/tags:latest"),
            ("host:5000/a__b/c--d", "host:5000/a__b/c--d:latest"),
            ("my_registry.corp/a", "my_registry.corp/a:latest"),
            (&pinned, &pinned),
        ] {
            assert_eq!(Reference::parse(text).unwrap().to_string(), expected);
        }
    }

    #[test]
    fn rejects_invalid_references() {
        let (long_tag, long_repository) = (format!("a:{}", "1".repeat(129)), "a".repeat(256));
        for text in
            ["", "a.io/Tags", "a.io/../b", "https://a.io/b", "a:1?x", "a@sha256:00", &long_tag, &long_repository]
        {
            assert!(Reference::parse(text).is_err(), "{text}");
        }
    }
}
