//! Finds plain YAML that installs a workload and its RBAC: one file, or the files of one directory.

use std::collections::{BTreeMap, BTreeSet};

use super::survey::{Survey, is_shipped};
use super::{Discovered, Standing};
use crate::checker::package::Package;
use crate::checker::package::files::File;
use crate::checker::package::kinds::Kinds;
use crate::checker::package::manifests::{PlainManifests, owning_directory};
use crate::checker::source::path::{base_name, shown};

/// `kustomized` has the files that kustomizations use. `has_source` says that the repository has a
/// package from which plain YAML can be generated.
pub fn discover(
    survey: &mut Survey<'_>,
    kustomized: &BTreeSet<String>,
    has_source: bool,
) -> Vec<Discovered> {
    let mut by_directory: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for path in survey.shipped_yaml() {
        by_directory
            .entry(owning_directory(path))
            .or_default()
            .push(path);
    }
    let mut found = Vec::new();
    for (directory, mut paths) in by_directory {
        paths.retain(|path| !kustomized.contains(*path));
        for install in installs_in(directory, &paths, survey) {
            let is_generated =
                has_source && install.paths.iter().any(|path| is_generated(path, survey));
            found.push(Discovered {
                package: Package::Manifests(install.manifests),
                standing: if is_generated {
                    Standing::Generated
                } else {
                    Standing::Other
                },
            });
        }
    }
    // The plainest name is usually that of the usual install.
    found.sort_by_key(|found| found.package.name().len());
    found
}

struct PlainInstall<'t> {
    manifests: PlainManifests,
    /// Its files that have a workload or a binding.
    paths: Vec<&'t str>,
}

/// Files that each hold a whole install are alternatives. Otherwise the files add up to one.
fn installs_in<'t>(
    directory: &str,
    paths: &[&'t str],
    survey: &mut Survey<'_>,
) -> Vec<PlainInstall<'t>> {
    let (mut whole, mut parts) = (Vec::new(), Vec::new());
    let mut kinds_in_parts = Kinds::default();
    let mut has_rbac_in_parts = false;
    for &path in paths {
        let facts = survey.facts(path);
        if facts.is_template || facts.kinds.has_csv {
            return Vec::new();
        }
        if facts.kinds.is_install() {
            whole.push(path);
            continue;
        }
        kinds_in_parts |= facts.kinds;
        has_rbac_in_parts |= facts.touches_rbac;
        if facts.kinds.has_workload || facts.kinds.has_binding {
            parts.push(path);
        }
    }
    let adds_up = match whole.len() {
        0 => kinds_in_parts.is_install(),
        1 => has_rbac_in_parts && !kinds_in_parts.has_workload,
        _ => false,
    };
    if adds_up {
        return vec![PlainInstall {
            manifests: PlainManifests::in_directory(shown(directory)),
            paths: [whole, parts].concat(),
        }];
    }
    whole.retain(|path| is_shipped(base_name(path)));
    let alone = |path: &'t str| PlainInstall {
        manifests: PlainManifests::new(vec![File::InRepository(path.to_owned())]),
        paths: vec![path],
    };
    whole.into_iter().map(alone).collect()
}

fn is_generated(path: &str, survey: &mut Survey<'_>) -> bool {
    let writes_it = |command: &String| {
        let mut outputs = [">", " -o ", "--output", "tee "]
            .iter()
            .filter_map(|sign| command.split_once(sign));
        outputs.any(|(_, rest)| rest.contains(base_name(path)))
    };
    path.starts_with("dist/")
        || survey.facts(path).is_generated
        || survey.commands.iter().any(writes_it)
}
