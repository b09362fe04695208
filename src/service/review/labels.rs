//! The labels that a pull request should have, and how they differ from those on GitHub.

use std::collections::BTreeMap;

pub const LGTM: &str = "lgtm";
pub const APPROVED: &str = "approved";
pub const HOLD: &str = "do-not-merge/hold";
pub const WIDENS_PERMISSIONS: &str = "rbac/widened";

/// A label's value within a family: for the family `kind`, the label `kind/bug` has the value `bug`.
pub fn value_in<'a>(family: &str, label: &'a str) -> Option<&'a str> {
    label
        .split_once('/')
        .filter(|(prefix, _)| prefix.eq_ignore_ascii_case(family))
        .map(|(_, value)| value)
}

/// As on GitHub, letter case makes no difference.
pub struct Labels {
    before: Vec<String>,
    now: Vec<String>,
}

pub fn contains(labels: &[String], name: &str) -> bool {
    labels
        .iter()
        .any(|label| label.to_lowercase() == name.to_lowercase())
}

impl Labels {
    pub fn new(present: Vec<String>) -> Self {
        Self {
            before: present.clone(),
            now: present,
        }
    }

    pub fn has(&self, name: &str) -> bool {
        contains(&self.now, name)
    }

    pub fn set(&mut self, name: &str, present: bool) {
        if !present {
            self.now
                .retain(|label| label.to_lowercase() != name.to_lowercase());
        } else if !self.has(name) {
            self.now.push(name.to_owned());
        }
    }

    /// Keeps `family/fallback` while the family has no other label.
    pub fn fall_back(&mut self, family: &str, fallback: &str) {
        let mut values = self.now.iter().filter_map(|label| value_in(family, label));
        let has_other = values.any(|value| !value.eq_ignore_ascii_case(fallback));
        self.set(&format!("{family}/{fallback}"), !has_other);
    }

    /// `sizes` gives the number of lines at which each size begins.
    pub fn set_size(&mut self, sizes: &BTreeMap<String, u64>, lines: u64) {
        let reached = sizes
            .iter()
            .filter(|(_, least)| **least <= lines)
            .max_by_key(|(_, least)| **least);
        let size = reached.map(|(size, _)| size.as_str());
        self.now.retain(|label| {
            value_in("size", label)
                .is_none_or(|value| size.is_some_and(|size| size.eq_ignore_ascii_case(value)))
        });
        if let Some(size) = size {
            self.set(&format!("size/{size}"), true);
        }
    }

    /// The `do-not-merge/` labels, which keep the review status from passing.
    pub fn blocking(&self) -> impl Iterator<Item = &str> {
        self.now
            .iter()
            .map(String::as_str)
            .filter(|label| value_in("do-not-merge", label).is_some())
    }

    pub fn added(&self) -> Vec<String> {
        self.now
            .iter()
            .filter(|label| !contains(&self.before, label))
            .cloned()
            .collect()
    }

    pub fn removed(&self) -> Vec<String> {
        self.before
            .iter()
            .filter(|label| !self.has(label))
            .cloned()
            .collect()
    }

    pub fn sorted(&self) -> Vec<String> {
        let mut labels = self.now.clone();
        labels.sort();
        labels
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(names: &[&str]) -> Labels {
        Labels::new(names.iter().map(|name| name.to_string()).collect())
    }

    #[test]
    fn the_fallback_is_set_only_while_its_family_has_no_other_label() {
        let mut labels = labels(&["kind/other", "Kind/Bug"]);
        labels.fall_back("kind", "other");
        assert_eq!(labels.removed(), ["kind/other"]);
        labels.set("kind/bug", false);
        labels.fall_back("kind", "other");
        assert_eq!(
            (labels.added(), labels.removed()),
            (vec![], vec!["Kind/Bug".to_owned()])
        );
    }

    #[test]
    fn a_size_begins_at_its_threshold_and_replaces_the_others() {
        let sizes = [("XS", 0), ("S", 10), ("M", 30)]
            .map(|(name, lines)| (name.to_owned(), lines))
            .into();
        for (lines, expected) in [
            (0, "size/XS"),
            (9, "size/XS"),
            (10, "size/s"),
            (29, "size/s"),
            (5000, "size/M"),
        ] {
            let mut labels = labels(&["size/s", "size/XXL", "lgtm"]);
            labels.set_size(&sizes, lines);
            assert_eq!(labels.sorted(), ["lgtm", expected]);
        }
    }
}
