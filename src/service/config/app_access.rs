//! Which feature needs which of the GitHub App's permissions and events.

use std::collections::{BTreeMap, BTreeSet};

use super::{Config, Repository, review};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Read,
    Write,
}

impl Level {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
        }
    }

    /// Parses a level as GitHub reports it. `admin` counts as `write`.
    pub fn of(granted: &str) -> Self {
        if granted == "read" {
            Self::Read
        } else {
            Self::Write
        }
    }
}

pub struct Feature {
    pub name: &'static str,
    is_on: fn(&Repository) -> bool,
    pub permissions: &'static [(&'static str, Level)],
    pub events: &'static [&'static str],
}

const FEATURES: [Feature; 7] = [
    Feature {
        name: "following the repository",
        is_on: |_| true,
        permissions: &[("metadata", Level::Read)],
        events: &["repository"],
    },
    Feature {
        name: "the RBAC check",
        is_on: |_| true,
        permissions: &[
            ("checks", Level::Write),
            ("contents", Level::Read),
            ("pull_requests", Level::Write),
        ],
        events: &["check_run", "check_suite", "pull_request", "push"],
    },
    Feature {
        name: "comments and commands",
        is_on: |_| true,
        permissions: &[("issues", Level::Read), ("pull_requests", Level::Write)],
        events: &["issue_comment"],
    },
    Feature {
        name: "review commands",
        is_on: |repository| !repository.review.is_empty(),
        permissions: &[("pull_requests", Level::Write)],
        events: &["pull_request_review", "pull_request_review_comment"],
    },
    Feature {
        name: "the review status",
        is_on: |repository| repository.reviews(review::Feature::Hold),
        permissions: &[("statuses", Level::Write)],
        events: &[],
    },
    Feature {
        name: "workflow runs as builds",
        is_on: |repository| repository.actions.is_some(),
        permissions: &[("actions", Level::Read)],
        events: &["workflow_run"],
    },
    Feature {
        name: "commands on workflow runs",
        is_on: Repository::changes_workflow_runs,
        permissions: &[("actions", Level::Write)],
        events: &[],
    },
];

/// Everything else works without these, so an App that lacks one is not at fault.
const OPTIONAL_FEATURES: [Feature; 2] = [
    Feature {
        name: "merge queues",
        is_on: |_| true,
        permissions: &[("merge_queues", Level::Read)],
        events: &["merge_group"],
    },
    Feature {
        name: "creating labels",
        is_on: |repository| !repository.review.is_empty(),
        permissions: &[("issues", Level::Write)],
        events: &[],
    },
];

impl Feature {
    pub fn is_optional(&self) -> bool {
        let mut optional = OPTIONAL_FEATURES.iter();
        optional.any(|feature| feature.name == self.name)
    }
}

impl Config {
    /// The features that some repository has on.
    pub fn features(&self) -> impl Iterator<Item = &'static Feature> {
        FEATURES
            .iter()
            .chain(&OPTIONAL_FEATURES)
            .filter(|feature| self.repositories.iter().any(feature.is_on))
    }

    pub fn app_permissions(&self) -> BTreeMap<&'static str, Level> {
        let mut permissions = BTreeMap::new();
        for (name, level) in self.features().flat_map(|feature| feature.permissions) {
            let highest = permissions.entry(*name).or_insert(*level);
            *highest = (*highest).max(*level);
        }
        permissions
    }

    pub fn app_events(&self) -> BTreeSet<&'static str> {
        self.features()
            .flat_map(|feature| feature.events)
            .copied()
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_this_table() {
        let row = |feature: &Feature| {
            let permissions: Vec<_> = feature
                .permissions
                .iter()
                .map(|(name, level)| format!("`{name}`: {}", level.as_str()))
                .collect();
            let events: Vec<_> = feature
                .events
                .iter()
                .map(|event| format!("`{event}`"))
                .collect();
            format!(
                "| {} | {} | {} |\n",
                feature.name,
                permissions.join(", "),
                events.join(", ")
            )
        };
        let table: String = FEATURES.iter().chain(&OPTIONAL_FEATURES).map(row).collect();
        assert!(
            include_str!("../../../docs/setup.md").contains(&table),
            "docs/setup.md should have:\n{table}"
        );
    }
}
