//! A package's images, and what has been proved about replacing them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::reference::Reference;

/// For each repository that a package names, the image to run in its place.
pub type Replacements = BTreeMap<String, Reference>;

/// What the trials of one package found. `method` makes its commands.
pub struct Proved<M> {
    pub images: Vec<PackageImage>,
    pub method: M,
}

/// An image that a package runs, or hands to a program that will run it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackageImage {
    pub repository: String,
    /// A render has proved that it can be replaced by an image with a tag of these kinds.
    pub proved_with: Vec<TagKind>,
}

impl PackageImage {
    pub fn is_proved_for(&self, built: &Reference) -> bool {
        self.proved_with.contains(&TagKind::of(built))
    }
}

/// A chart may compare its tag with a version, and then refuse or alter a tag of another kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TagKind {
    Word,
    Version,
    /// A digest in place of a tag.
    Digest,
}

impl TagKind {
    pub const ALL: [Self; 3] = [Self::Word, Self::Version, Self::Digest];

    fn of(image: &Reference) -> Self {
        match &image.tag {
            None => Self::Digest,
            Some(tag) if semver::Version::parse(tag.trim_start_matches('v')).is_ok() => {
                Self::Version
            }
            Some(_) => Self::Word,
        }
    }

    /// A made-up image in `repository`.
    pub fn stand_in(self, repository: &str) -> Reference {
        Reference::unchecked(&match self {
            Self::Word => format!("{repository}:stand-in"),
            Self::Version => format!("{repository}:999.0.0"),
            Self::Digest => format!("{repository}@sha256:{}", "b".repeat(64)),
        })
    }
}
