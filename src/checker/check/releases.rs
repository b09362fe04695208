//! What a check would install, for the commands that only ask about the objects.

use super::plan::Plan;
use super::request::{Input, Overrides};
use crate::checker::package::Failure;

/// A package under its default profile.
pub struct Release {
    pub package: String,
    pub namespace: String,
}

/// This renders nothing.
pub fn releases(input: &Input<'_>, overrides: &Overrides) -> Result<Vec<Release>, Failure> {
    let mut releases = Vec::new();
    for target in Plan::new(input, overrides)?.installed_together() {
        releases.push(Release {
            package: target.package.name(),
            namespace: target.install.namespace.clone(),
        });
    }
    Ok(releases)
}
