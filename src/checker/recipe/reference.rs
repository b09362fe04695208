//! The name of a container image.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::checker::source::path::base_name;

const MAX_BYTES: usize = 400;

/// Whatever matches this is harmless in a shell, in Markdown and in an argument of `--set`.
static GRAMMAR: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u) ^
        [a-z0-9][a-z0-9._-]* ( (:[0-9]+)? (/[a-z0-9][a-z0-9._-]*)+ )?
        (:\w[\w.-]*)?
        (@sha256:[0-9a-f]{64})? $";
    Regex::new(pattern).expect("the pattern is valid")
});

/// `repository:tag@digest`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reference {
    /// Includes the registry.
    pub repository: String,
    pub tag: Option<String>,
    pub digest: Option<String>,
}

impl Reference {
    /// `None` unless `text` is a valid name.
    pub fn parse(text: &str) -> Option<Self> {
        if text.len() > MAX_BYTES || !GRAMMAR.is_match(text) {
            return None;
        }
        Some(Self::unchecked(text))
    }

    /// For a package's own image, whose tag may be left for the user to fill in.
    pub(super) fn unchecked(text: &str) -> Self {
        let (repository, version) = split_version(text);
        let (tag, digest) = match version.split_once('@') {
            Some((tag, digest)) => (tag, Some(digest.to_owned())),
            None => (version, None),
        };
        Self {
            repository: repository.to_owned(),
            tag: tag.strip_prefix(':').map(str::to_owned),
            digest,
        }
    }

    /// The last part of the repository.
    pub fn name(&self) -> &str {
        base_name(&self.repository)
    }

    pub fn has_version(&self) -> bool {
        self.tag.is_some() || self.digest.is_some()
    }

    /// Whether it has a tag that later builds do not move, as they move `latest`.
    pub fn has_own_tag(&self) -> bool {
        self.tag.as_ref().is_some_and(|tag| tag != "latest")
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.repository)?;
        if let Some(tag) = &self.tag {
            write!(f, ":{tag}")?;
        }
        if let Some(digest) = &self.digest {
            write!(f, "@{digest}")?;
        }
        Ok(())
    }
}

/// Splits `host:5000/app:v1@digest` into `host:5000/app` and `:v1@digest`.
pub(super) fn split_version(text: &str) -> (&str, &str) {
    let name_start = text.rfind('/').map_or(0, |slash| slash + 1);
    match text[name_start..].find([':', '@']) {
        Some(offset) => text.split_at(name_start + offset),
        None => (text, ""),
    }
}
