//! Reads OWNERS files, which say who may approve each path.

mod parse;
#[cfg(test)]
pub mod tests;

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use parse::parse_aliases;

pub const ALIASES: &str = "OWNERS_ALIASES";

/// Logins, in lower case.
pub type People = BTreeSet<String>;

/// A repository's OWNERS files, each under its directory, which is empty for the root.
#[derive(Debug, Default)]
pub struct Owners {
    files: BTreeMap<String, File>,
    broken_aliases: Option<Problem>,
}

/// Why a file could not be read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub path: String,
    pub line: u64,
    pub message: String,
}

#[derive(Debug, Default)]
struct File {
    approvers: Vec<ApproverList>,
    no_parent_owners: bool,
    problem: Option<Problem>,
    /// The top-level list that turns this file's `filters` off.
    filters_disabled_by: Option<&'static str>,
}

#[derive(Debug)]
struct ApproverList {
    /// The pattern that a path must match. The top-level list has none.
    filter: Option<Regex>,
    people: People,
}

/// The approvers that one OWNERS file names for a path.
#[derive(Debug)]
pub struct Layer<'a> {
    pub directory: &'a str,
    pub approvers: People,
}

/// Who may approve one path.
#[derive(Debug, Default)]
pub struct Ownership<'a> {
    /// The OWNERS files that name someone for it, nearest first.
    pub layers: Vec<Layer<'a>>,
    /// The broken files that might have named someone.
    pub problems: Vec<&'a Problem>,
    pub disabled_filters: Vec<DisabledFilters>,
}

/// An OWNERS file whose `filters` have no effect, because it also has a top-level list.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DisabledFilters {
    pub path: String,
    /// The list's key, such as `reviewers`.
    pub list: &'static str,
}

pub fn is_owners_file(path: &str) -> bool {
    path == ALIASES || directory_of(path).is_some()
}

/// The path of the OWNERS file in `directory`.
pub fn path_in(directory: &str) -> String {
    if directory.is_empty() {
        "OWNERS".to_owned()
    } else {
        format!("{directory}/OWNERS")
    }
}

fn directory_of(path: &str) -> Option<&str> {
    if path == "OWNERS" {
        Some("")
    } else {
        path.strip_suffix("/OWNERS")
    }
}

impl Owners {
    /// `texts` has each file for which [`is_owners_file`] holds, under its path.
    pub fn new(texts: &BTreeMap<String, String>) -> Self {
        let mut owners = Self::default();
        let mut aliases = BTreeMap::new();
        if let Some(text) = texts.get(ALIASES) {
            match parse_aliases(text) {
                Ok(parsed) => aliases = parsed,
                Err(problem) => owners.broken_aliases = Some(problem),
            }
        }
        for (path, text) in texts {
            if let Some(directory) = directory_of(path) {
                let file = File::parse(path, text, &aliases)
                    .unwrap_or_else(|problem| File::broken(text, problem));
                owners.files.insert(directory.to_owned(), file);
            }
        }
        owners
    }

    pub fn of(&self, path: &str) -> Ownership<'_> {
        let mut found = Ownership::default();
        let directories = path
            .rmatch_indices('/')
            .map(|(end, _)| (&path[..end], &path[end + 1..]));
        for (directory, relative) in directories.chain([("", path)]) {
            let Some((directory, file)) = self.files.get_key_value(directory) else {
                continue;
            };
            let mut approvers = People::new();
            for ApproverList { filter, people } in &file.approvers {
                if filter
                    .as_ref()
                    .is_none_or(|filter| filter.is_match(relative))
                {
                    approvers.extend(people.iter().cloned());
                }
            }
            if !approvers.is_empty() {
                found.layers.push(Layer {
                    directory,
                    approvers,
                });
            }
            found.problems.extend(&file.problem);
            if let Some(list) = file.filters_disabled_by {
                let path = path_in(directory);
                found.disabled_filters.push(DisabledFilters { path, list });
            }
            // As in Prow, `no_parent_owners` stops the search only once an approver has been found.
            if file.no_parent_owners && (!found.layers.is_empty() || file.problem.is_some()) {
                break;
            }
        }
        if !found.layers.is_empty() || path == ALIASES {
            found.problems.extend(&self.broken_aliases);
        }
        found
    }
}
