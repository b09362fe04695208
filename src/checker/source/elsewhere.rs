//! How a report names a file of another repository on GitHub: `../OWNER/NAME@REVISION/PATH`.

use super::Location;

pub struct Elsewhere<'a> {
    /// `OWNER/NAME`.
    pub repository: &'a str,
    /// A tag or a commit, without a `/`.
    pub revision: &'a str,
    pub path: &'a str,
}

impl<'a> Elsewhere<'a> {
    /// What goes before the paths of that repository's files.
    #[cfg(feature = "service")]
    pub fn prefix(repository: &str, revision: &str) -> String {
        format!("../{repository}@{revision}")
    }

    /// `None` for a place in the repository that was checked.
    pub fn of(location: &'a Location) -> Option<Self> {
        let (repository, rest) = location.path.strip_prefix("../")?.split_once('@')?;
        let (revision, path) = rest.split_once('/')?;
        if repository.matches('/').count() != 1 {
            return None;
        }
        Some(Self {
            repository,
            revision,
            path,
        })
    }
}
