//! Finds the ways in which a repository can be installed, when neither a flag nor a setting names one.

mod bundles;
mod charts;
mod kustomizations;
mod plain;
mod survey;
mod versions;

use charts::Place;
use survey::Survey;
use versions::newest_versions;

use super::bundle::Bundle;
use super::{Chart, Package};
use crate::checker::source::Tree;

/// Each package takes a render, and perhaps an analysis of the code.
const MAX_OF_ONE_KIND: usize = 5;

pub struct Discovered {
    pub package: Package,
    pub standing: Standing,
}

/// How far a package speaks for the code beside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It was named, or it is a chart or kubebuilder's `config/default`. It must fit the code.
    Main,
    /// It must fit the code too, unless it turns out to install a release, or other software.
    Other,
    /// It is generated from another package, so it may be brought up to date later.
    Generated,
    /// There are too many like it, so it is only listed.
    Surplus,
}

/// The charts come first, and then the kustomizations, bundles and plain YAML.
pub fn discover(tree: &Tree) -> Vec<Discovered> {
    let mut all = charts::discover(tree, Place::Usual);
    let mut survey = Survey::new(tree);
    let kustomized = kustomizations::discover(&mut survey);
    all.extend(limited(kustomized.packages));
    let has_source = !all.is_empty();
    all.extend(limited(bundles::discover(&mut survey, has_source)));
    let plain = plain::discover(&mut survey, &kustomized.files, has_source);
    all.extend(limited(newest_versions(plain)));
    if all.is_empty() {
        return charts::discover(tree, Place::Unusual);
    }
    all
}

/// The chart of the revision `other` that stands for `chart`, which only `own` has.
pub fn counterpart_of(chart: &Chart, own: &Tree, other: &Tree) -> Option<Chart> {
    for found in discover(other) {
        if let Package::Helm(candidate) = found.package
            && charts::is_counterpart(&candidate, other, chart, own)
        {
            return Some(candidate);
        }
    }
    None
}

/// The newest version in `tree` of the bundle that is at `path` in another revision.
pub fn newest_version_of(path: &str, tree: &Tree) -> Option<Bundle> {
    bundles::newest_version_of(path, &mut Survey::new(tree))
}

fn limited(mut packages: Vec<Discovered>) -> Vec<Discovered> {
    packages.sort_by_key(|found| found.standing);
    for found in packages.iter_mut().skip(MAX_OF_ONE_KIND) {
        found.standing = Standing::Surplus;
    }
    packages
}
