//! Finds OLM bundles: each variant, in its newest version.

use std::collections::BTreeMap;

use super::survey::Survey;
use super::versions::VersionedPath;
use super::{Discovered, Standing};
use crate::checker::package::Package;
use crate::checker::package::bundle::Bundle;
use crate::checker::source::path::{base_name, directory};

/// `has_source` says that the repository has a package from which a bundle can be generated.
pub fn discover(survey: &mut Survey<'_>, has_source: bool) -> Vec<Discovered> {
    let has_make_target = survey.commands.iter().any(|line| is_bundle_target(line));
    let mut found = Vec::new();
    for csv in newest_csvs(survey).into_values() {
        let folder = directory(csv);
        let is_versioned = !VersionedPath::of(folder).version.is_empty();
        let is_generated = has_source && (survey.facts(csv).is_generated || has_make_target);
        found.push(Discovered {
            package: Package::Bundle(if is_versioned {
                Bundle::newest_version_at(folder)
            } else {
                Bundle::at(folder)
            }),
            standing: if is_generated {
                Standing::Generated
            } else {
                Standing::Other
            },
        });
    }
    found
}

/// Whether a line of a Makefile starts a target that generates the bundle.
fn is_bundle_target(line: &str) -> bool {
    matches!(
        line.split_once(':'),
        Some(("bundle" | "olm-bundle" | "generate-bundle", _))
    )
}

pub fn newest_version_of(path: &str, survey: &mut Survey<'_>) -> Option<Bundle> {
    let csv = newest_csvs(survey).remove(&VersionedPath::of(path).family)?;
    Some(Bundle::newest_version_at(directory(csv)))
}

/// The file of the newest ClusterServiceVersion of each family.
fn newest_csvs<'t>(survey: &mut Survey<'t>) -> BTreeMap<String, &'t str> {
    let mut paths = survey.shipped_yaml();
    paths.retain(|path| {
        let name = base_name(path).to_lowercase();
        let may_be_csv = name.contains("clusterserviceversion") || name.contains("csv");
        may_be_csv && base_name(directory(path)) != "bases"
    });
    paths.sort_by_cached_key(|path| VersionedPath::of(directory(path)).version);
    let mut newest = BTreeMap::new();
    for path in paths.into_iter().rev() {
        let family = VersionedPath::of(directory(path)).family;
        if newest.contains_key(&family) {
            continue;
        }
        let facts = survey.facts(path);
        if facts.kinds.has_csv && facts.has_containers && !facts.is_template {
            newest.insert(family, path);
        }
    }
    newest
}
