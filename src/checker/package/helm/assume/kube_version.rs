//! Chooses a Kubernetes version that a chart accepts.

use std::sync::LazyLock;

use regex::Regex;
use semver::{Version, VersionReq};

const MAX_MINOR: u64 = 99;
const MAX_CONSTRAINT_BYTES: usize = 500;

/// One comparison, as in `>= v1.25.0-0` or `1.28.x`.
static COMPARISON: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(>=|<=|!=|[<>=~^])?\s*v?([0-9]+(?:\.[0-9]+){0,2})(?:\.[xX*])*(?:[-+][\w.]+)?")
        .expect("the pattern is valid")
});

/// A range of versions in helm's syntax, as in `>=1.25.0-0 <1.31.0-0 || 1.20 - 1.22`.
#[derive(Clone, Copy)]
pub struct Constraint<'a>(&'a str);

impl<'a> Constraint<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        if text.len() > MAX_CONSTRAINT_BYTES || !COMPARISON.is_match(text) {
            return None;
        }
        Some(Self(text))
    }

    pub fn allows(self, version: &Version) -> bool {
        let mut alternatives = self.0.split("||");
        alternatives.any(|alternative| match alternative.split_once(" - ") {
            Some((low, high)) => all_hold(&format!(">={low} <={high}"), version),
            None => all_hold(alternative, version),
        })
    }

    /// The versions that it spells out, each with the patch release after it.
    fn edges(self) -> Vec<Version> {
        let mut edges = Vec::new();
        for comparison in COMPARISON.captures_iter(self.0) {
            if let Ok(mut version) = Version::parse(&comparison[2]) {
                edges.push(version.clone());
                version.patch = version.patch.saturating_add(1);
                edges.push(version);
            }
        }
        edges
    }
}

fn all_hold(comparisons: &str, version: &Version) -> bool {
    COMPARISON.captures_iter(comparisons).all(|comparison| {
        let holds = |operator: &str| {
            let requirement = VersionReq::parse(&format!("{operator}{}", &comparison[2]));
            requirement.is_ok_and(|requirement| requirement.matches(version))
        };
        match comparison.get(1).map_or("=", |sign| sign.as_str()) {
            "!=" => !holds("="),
            operator => holds(operator),
        }
    })
}

/// The version closest to `current` that is wanted. `constraint` suggests patch releases to try.
pub fn nearest(
    current: &Version,
    constraint: Constraint<'_>,
    is_wanted: impl Fn(&Version) -> bool,
) -> Option<Version> {
    let minor_releases = (0..=MAX_MINOR).map(|minor| Version::new(1, minor, 0));
    minor_releases
        .chain(constraint.edges())
        .filter(is_wanted)
        .min_by_key(|version| version.minor.abs_diff(current.minor))
}
