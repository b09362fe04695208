//! Finds the charts that a user can install: not subcharts, library charts, fixtures or samples.

use super::versions::{VersionedPath, newest_versions};
use super::{Discovered, Standing};
use crate::checker::package::{Chart, Package};
use crate::checker::source::Tree;
use crate::checker::source::path::{base_name, directory, shown};

/// Charts under these directories are fixtures, samples or somebody else's.
const NOT_SHIPPED: &[&str] = &[
    ".github",
    "e2e",
    "example",
    "examples",
    "fixtures",
    "samples",
    "target",
    "test",
    "testdata",
    "tests",
    "third_party",
    "vendor",
];

/// Where in a repository a chart lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Usual,
    /// Under `docs`, `hack` or a hidden directory. A few projects ship their chart from there.
    Unusual,
    NotShipped,
}

impl Place {
    fn of(directory: &str) -> Self {
        let parts = || directory.split('/');
        if parts().any(|part| NOT_SHIPPED.contains(&part) || part.ends_with("_tests")) {
            return Self::NotShipped;
        }
        if parts().any(|part| matches!(part, "docs" | "hack") || part.starts_with('.')) {
            return Self::Unusual;
        }
        Self::Usual
    }
}

pub fn discover(tree: &Tree, place: Place) -> Vec<Discovered> {
    let all: Vec<&str> = tree
        .files()
        .filter(|(path, _)| base_name(path) == "Chart.yaml")
        .map(|(path, _)| directory(path))
        .collect();
    let mut directories = all.clone();
    directories.retain(|directory| Place::of(directory) == place && !is_subchart(directory, &all));

    let has_main_chart = !directories.iter().all(|directory| is_side_chart(directory));
    let mut found = Vec::new();
    for directory in directories {
        let chart = Chart::at(shown(directory));
        if chart.field(tree, "type").as_deref() == Some("library") {
            continue;
        }
        let standing = if has_main_chart && is_side_chart(directory) {
            Standing::Other
        } else {
            Standing::Main
        };
        found.push(Discovered {
            package: Package::Helm(chart),
            standing,
        });
    }
    newest_versions(found)
}

/// Whether the path suggests a demonstration, or a chart that the operator renders with its own values.
fn is_side_chart(directory: &str) -> bool {
    directory.split('/').any(|part| {
        matches!(part, "demo" | "internal")
            || part.starts_with("demo-")
            || part.starts_with("sample")
    })
}

/// Whether `candidate` is another version of `chart`, or the same chart at another path. `candidate`
/// is in the revision `other`, and `chart` is only in the revision `own`.
pub fn is_counterpart(candidate: &Chart, other: &Tree, chart: &Chart, own: &Tree) -> bool {
    let family = |chart: &Chart| VersionedPath::with_latest(&chart.name()).family;
    if family(candidate) == family(chart) {
        return true;
    }
    let name = chart.field(own, "name");
    name.is_some() && candidate.field(other, "name") == name && !candidate.exists_in(own)
}

fn is_subchart(directory: &str, all: &[&str]) -> bool {
    match directory.rsplit_once("charts/") {
        Some((parent, _)) => all.contains(&parent.trim_end_matches('/')),
        None => false,
    }
}
