//! Paths with a version in them, for projects that keep a copy of a package for each release.

use std::collections::HashMap;

use super::Discovered;

/// Keeps only the newest version of each package. The others install older code than is checked.
pub fn newest_versions(mut packages: Vec<Discovered>) -> Vec<Discovered> {
    let path_of = |found: &Discovered| VersionedPath::with_latest(&found.package.name());
    let mut newest: HashMap<String, Vec<u64>> = HashMap::new();
    for path in packages.iter().map(path_of) {
        let version = newest.entry(path.family).or_default();
        if path.version > *version {
            *version = path.version;
        }
    }
    packages.retain(|found| {
        let path = path_of(found);
        newest[&path.family] == path.version
    });
    packages
}

/// A package's path, with the parts that are versions set apart.
pub struct VersionedPath {
    /// The same for all versions of one package.
    pub family: String,
    /// Empty if the path has no version.
    pub version: Vec<u64>,
}

impl VersionedPath {
    pub fn of(path: &str) -> Self {
        Self::read(path, version_in)
    }

    /// Like [`Self::of`], but a folder called `latest` is a version too, and the newest.
    pub fn with_latest(path: &str) -> Self {
        Self::read(path, |name| match name {
            "latest" => Some(vec![u64::MAX]),
            _ => version_in(name),
        })
    }

    fn read(path: &str, version_in: impl Fn(&str) -> Option<Vec<u64>>) -> Self {
        let mut family = Vec::new();
        let mut version = Vec::new();
        for part in path.split('/') {
            match version_in(part) {
                Some(numbers) => {
                    family.push("*");
                    version.extend(numbers);
                }
                None => family.push(part),
            }
        }
        Self {
            family: family.join("/"),
            version,
        }
    }
}

/// For `v1.10` and `1.10.0-rc1`, numbers that sort as the versions do.
fn version_in(name: &str) -> Option<Vec<u64>> {
    let (release, suffix) = name.split_once('-').unwrap_or((name, ""));
    let parts = release.trim_start_matches('v').split('.');
    let mut numbers: Vec<u64> = parts.map(|part| part.parse().ok()).collect::<Option<_>>()?;
    if numbers.len() < 2 {
        return None;
    }
    numbers.resize(3, 0);
    // A release comes after its candidates.
    numbers.push(u64::from(suffix.is_empty()));
    Some(numbers)
}
