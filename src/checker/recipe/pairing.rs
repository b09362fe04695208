//! Decides which of a build's images takes the place of which image of a package.

use std::cmp::Reverse;

use super::images::{PackageImage, Replacements};
use super::reference::Reference;
use crate::checker::package::placeholder;
use crate::checker::source::path::{base_name, directory};

/// The one that most clusters run comes first.
const ARCHITECTURES: &[&str] = &[
    "amd64", "x86_64", "arm64", "aarch64", "arm", "armv7", "ppc64le", "s390x", "riscv64", "windows",
];
/// What CI adds to a name, to keep its images apart from the released ones.
const CI_SUFFIXES: &[&str] = &["ci", "dev", "pr", "staging", "snapshot", "nightly"];
/// The last words of images that a project builds beside its operator, for OLM or for itself.
const NOT_OPERATORS: &[&str] = &[
    "bundle", "catalog", "index", "builder", "docs", "e2e", "test", "tests",
];
/// The name that kubebuilder leaves for `make deploy` to replace.
const KUBEBUILDER_IMAGE: &str = "controller";
/// ko appends this many hexadecimal digits to a name.
const KO_HASH_LENGTH: usize = 32;

/// `commit` is the build's, since a tag that holds it is the surest way to this build's image.
pub fn pair(images: &[PackageImage], built: &[Reference], commit: &str) -> Replacements {
    let mut replacements = Replacements::new();
    for image in images {
        let mut candidates: Vec<&Reference> = built
            .iter()
            .filter(|built| best_fit(images, built) == Some(&image.repository))
            .collect();
        if candidates.is_empty() && is_left_blank(&image.repository) {
            candidates = versions_of_only_image(images, built);
        }
        let preferred = candidates.into_iter().min_by_key(|built| Preference {
            likeness: Reverse(likeness(&image.repository, built)),
            architecture: architecture_rank(built),
            version: VersionKind::of(built, commit),
            tag_length: built.tag.as_ref().map(String::len),
        });
        if let Some(preferred) = preferred {
            replacements.insert(image.repository.clone(), with_one_version(preferred));
        }
    }
    replacements
}

/// The architecture that an image's name or tag says it is for.
pub fn architecture(image: &Reference) -> Option<&'static str> {
    let tag = image.tag.as_deref().unwrap_or_default();
    let last_of_name = image.name().rsplit('-').next();
    let words: Vec<&str> = tag.split(['-', '.']).chain(last_of_name).collect();
    let mut known = ARCHITECTURES.iter().copied();
    known.rfind(|architecture| words.contains(architecture))
}

/// The least is chosen.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Preference {
    likeness: Reverse<Option<Likeness>>,
    architecture: Option<usize>,
    version: VersionKind,
    /// A longer tag is often a variant, such as `-debug`.
    tag_length: Option<usize>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum VersionKind {
    TagWithCommit,
    OtherTag,
    Digest,
    Latest,
}

impl VersionKind {
    fn of(image: &Reference, commit: &str) -> Self {
        let tag = image.tag.as_deref().unwrap_or_default();
        if commit.get(..7).is_some_and(|short| tag.contains(short)) {
            Self::TagWithCommit
        } else if image.has_own_tag() {
            Self::OtherTag
        } else if image.digest.is_some() {
            Self::Digest
        } else {
            Self::Latest
        }
    }
}

/// An image for every architecture has none, and so comes first.
fn architecture_rank(image: &Reference) -> Option<usize> {
    let own = architecture(image)?;
    ARCHITECTURES.iter().position(|known| *known == own)
}

/// Most charts have a value for a tag, and few have one for a digest.
fn with_one_version(image: &Reference) -> Reference {
    let mut image = image.clone();
    if image.has_own_tag() {
        image.digest = None;
    } else if image.digest.is_some() {
        image.tag = None;
    } else {
        image.tag = Some("latest".to_owned());
    }
    image
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    /// The names are the same but for a suffix from CI, or a slash that has become a hyphen.
    Similar,
    SameName,
    SameNameAndOwner,
}

/// The package's image that `built` is most like. `None` if two are equally like it.
fn best_fit<'a>(images: &'a [PackageImage], built: &Reference) -> Option<&'a String> {
    let likeness_of = |image: &PackageImage| likeness(&image.repository, built);
    let best = images.iter().filter_map(likeness_of).max()?;
    let mut fits = images
        .iter()
        .filter(|image| likeness_of(image) == Some(best));
    match (fits.next(), fits.next()) {
        (Some(only), None) => Some(&only.repository),
        _ => None,
    }
}

fn likeness(repository: &str, built: &Reference) -> Option<Likeness> {
    let (owner, name) = owner_and_name(repository);
    let (built_owner, built_name) = owner_and_name(&built.repository);
    if name == built_name && owner == built_owner {
        return Some(Likeness::SameNameAndOwner);
    }
    if name == built_name {
        return Some(Likeness::SameName);
    }
    let name = without_suffix(name, CI_SUFFIXES);
    let built_name = without_suffix(built_name, CI_SUFFIXES);
    let is_similar = name == built_name
        || format!("{owner}-{name}") == built_name
        || format!("{built_owner}-{built_name}") == name;
    is_similar.then_some(Likeness::Similar)
}

/// The last two parts of a repository, without what a build tool appends.
fn owner_and_name(repository: &str) -> (&str, &str) {
    let mut name = without_suffix(base_name(repository), ARCHITECTURES);
    if let Some((stem, hash)) = name.rsplit_once('-')
        && hash.len() == KO_HASH_LENGTH
        && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
    {
        name = stem;
    }
    (base_name(directory(repository)), name)
}

fn without_suffix<'a>(name: &'a str, suffixes: &[&str]) -> &'a str {
    match name.rsplit_once('-') {
        Some((stem, suffix)) if suffixes.contains(&suffix) => stem,
        _ => name,
    }
}

/// Whether the package leaves the image's name to whoever installs it.
fn is_left_blank(repository: &str) -> bool {
    // A name such as `IMAGE`, which no registry allows.
    let is_a_variable = repository.contains(char::is_uppercase);
    matches!(repository, "" | KUBEBUILDER_IMAGE) || is_a_variable || placeholder::is_in(repository)
}

/// If the build has one image that the package has no other place for, all its tags.
fn versions_of_only_image<'a>(
    images: &[PackageImage],
    built: &'a [Reference],
) -> Vec<&'a Reference> {
    let mut versions: Vec<&Reference> = Vec::new();
    for image in built {
        let (_, name) = owner_and_name(&image.repository);
        let last_word = name.rsplit('-').next().unwrap_or(name);
        if NOT_OPERATORS.contains(&last_word) || best_fit(images, image).is_some() {
            continue;
        }
        if let Some(first) = versions.first()
            && owner_and_name(&first.repository).1 != name
        {
            return Vec::new();
        }
        versions.push(image);
    }
    versions
}
