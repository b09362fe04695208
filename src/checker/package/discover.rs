//! Finds the charts that a repository ships.

use super::files::{join, read_file};
use super::yaml;
use crate::checker::source::Tree;

/// Charts under these directories are fixtures or samples, or somebody else's.
const NOT_SHIPPED: &[&str] = &[
    "docs",
    "e2e",
    "example",
    "examples",
    "fixtures",
    "hack",
    "samples",
    "target",
    "test",
    "testdata",
    "tests",
    "third_party",
    "vendor",
];

/// The directory of each installable chart. The repository's root is `.`.
pub fn discover(tree: &Tree) -> Vec<String> {
    let all: Vec<&str> = tree
        .files()
        .filter_map(|(path, _)| {
            if path == "Chart.yaml" {
                Some("")
            } else {
                path.strip_suffix("/Chart.yaml")
            }
        })
        .collect();
    let is_subchart = |chart: &str| {
        chart
            .rsplit_once("charts/")
            .is_some_and(|(parent, _)| all.contains(&parent.trim_end_matches('/')))
    };
    all.iter()
        .filter(|chart| {
            !chart
                .split('/')
                .any(|part| NOT_SHIPPED.contains(&part) || part.starts_with('.'))
        })
        .filter(|chart| {
            !is_subchart(chart) && field(tree, chart, "type").as_deref() != Some("library")
        })
        .map(|chart| if chart.is_empty() { "." } else { chart }.to_owned())
        .collect()
}

/// The name that the chart in `directory` gives itself.
pub fn name_of(tree: &Tree, directory: &str) -> Option<String> {
    field(tree, directory, "name")
}

fn field(tree: &Tree, directory: &str, key: &str) -> Option<String> {
    let content = read_file(tree, &join(directory, "Chart.yaml")).ok()?;
    Some(
        yaml::document(&String::from_utf8_lossy(&content))
            .ok()?
            .get(key)
            .non_empty()?
            .to_owned(),
    )
}
