//! A repository's review features and their options.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::Repository;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    Labels,
    Size,
    Hold,
    Lgtm,
    LgtmFromReviews,
    Approve,
    Permissions,
}

/// The labels that share a prefix, such as `kind/`. A command of the same name sets them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct LabelFamily {
    /// The allowed values. If this is empty, any label with the prefix that the repository has is allowed.
    pub values: Vec<String>,
    /// The value for a pull request that has no other.
    pub fallback: Option<String>,
}

pub fn default_label_families() -> BTreeMap<String, LabelFamily> {
    ["kind", "area"]
        .map(|name| (name.to_owned(), LabelFamily::default()))
        .into()
}

pub fn default_sizes() -> BTreeMap<String, u64> {
    let sizes = [
        ("XS", 0),
        ("S", 10),
        ("M", 30),
        ("L", 100),
        ("XL", 500),
        ("XXL", 1000),
    ];
    sizes.map(|(name, lines)| (name.to_owned(), lines)).into()
}

impl Repository {
    /// Whether a review feature is on, by its own name or because another implies it.
    pub fn reviews(&self, feature: Feature) -> bool {
        if self.review.contains(&feature) {
            return true;
        }
        match feature {
            Feature::Lgtm => self.reviews(Feature::LgtmFromReviews),
            // `/hold` comes with every feature that posts the review status.
            Feature::Hold => self.reviews(Feature::Lgtm) || self.takes_approvals(),
            _ => false,
        }
    }

    pub fn takes_approvals(&self) -> bool {
        self.reviews(Feature::Approve) || !self.permission_approvers.is_empty()
    }

    pub(super) fn validate_review(&self) -> Result<()> {
        let name = &self.name;
        ensure!(
            self.permission_approvers.is_empty() || self.reviews(Feature::Permissions),
            "{name} has `permission_approvers`; add \"permissions\" to its `review`"
        );
        for (family, LabelFamily { values, fallback }) in &self.labels {
            let is_command = family
                .chars()
                .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
            ensure!(
                is_command
                    && !family.is_empty()
                    && !family.starts_with("remove-")
                    && family != "do-not-merge",
                "`labels.{family}` of {name} cannot be a command; name it with lower-case letters, as in `kind`"
            );
            for value in values.iter().chain(fallback) {
                ensure!(
                    !value.is_empty()
                        && !value.contains(char::is_whitespace)
                        && !value.starts_with(&format!("{family}/")),
                    "`labels.{family}` of {name} has the value `{value}`; write one word, without `{family}/`"
                );
            }
        }
        Ok(())
    }
}
