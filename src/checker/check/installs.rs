//! The ways in which a revision can be installed, for the command in a build's comment.

use super::plan::Plan;
use super::request::{Input, Overrides};
use crate::checker::package::{Failure, Install, Package, Standing};
use crate::checker::report::DEFAULT_PROFILE;

pub struct Installable {
    pub package: Package,
    pub install: Install,
}

/// Each chart and kustomization under its default profile. This renders nothing.
pub fn default_installs(input: &Input<'_>) -> Result<Vec<Installable>, Failure> {
    let mut installs = Vec::new();
    for target in Plan::new(input, &Overrides::default())?.targets {
        // A generated copy may lag behind the code that was built.
        let is_current = matches!(target.standing, Standing::Main | Standing::Other);
        let takes_images = matches!(target.package, Package::Helm(_) | Package::Kustomize(_));
        if target.profile == DEFAULT_PROFILE && is_current && takes_images {
            installs.push(Installable {
                package: target.package,
                install: target.install,
            });
        }
    }
    Ok(installs)
}
