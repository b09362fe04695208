//! What is known about a repository before any container is looked at.

use super::builds::Builds;
use super::links::LinkedVariables;
use super::names::ProjectName;
use super::programs::Programs;
use crate::checker::unchecked::Unchecked;

pub struct Project<'t> {
    pub(super) programs: Programs<'t>,
    pub(super) builds: Builds<'t>,
    pub(super) name: ProjectName,
}

impl<'t> Project<'t> {
    /// Reads the build files of the repository that has `programs`.
    pub fn read(programs: Programs<'t>) -> Self {
        Self {
            builds: Builds::read(&programs),
            name: ProjectName::of_import_path(programs.root_import_path()),
            programs,
        }
    }

    pub fn linked_variables(&self) -> &LinkedVariables {
        &self.builds.links.variables
    }

    /// What was left out of the build files, because a limit was reached.
    pub fn unread_builds(&self) -> Vec<Unchecked> {
        let limits = self.builds.limits_reached.iter();
        limits.map(|limit| limit.unchecked()).collect()
    }
}
