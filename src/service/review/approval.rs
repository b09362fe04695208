//! Whether the approvers cover the changed files, and who could cover the rest.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::owners::{self, DisabledFilters, Owners, People, Problem};

/// The changed files that have the same approvers.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Group {
    /// The nearest OWNERS file that names anyone for them, or else the nearest broken one.
    owners_file: Option<String>,
    /// The approvers that the nearest file names.
    nearest: People,
    /// The approvers that it and its parents name.
    all: People,
    /// Nobody owns them, so any writer but the author will do.
    is_unowned: bool,
    /// They are OWNERS files themselves.
    are_owners_files: bool,
}

#[derive(Debug)]
pub struct Approval {
    groups: BTreeSet<Group>,
    author: String,
    /// The people who have approved. All have write access.
    pub approvers: People,
    /// The approvers who approved before the latest push. Their approval does not cover OWNERS files,
    /// or a change to one could be added after it.
    pub outdated: People,
    pub problems: BTreeSet<Problem>,
    pub disabled_filters: BTreeSet<DisabledFilters>,
    /// False when GitHub did not list every changed file.
    pub is_complete: bool,
}

/// One OWNERS file whose approval is required. It is a line of the approval comment.
#[derive(Debug, PartialEq, Eq)]
pub struct Requirement<'a> {
    /// `None` for the files that nobody owns.
    pub owners_file: Option<&'a str>,
    pub approved_by: People,
    pub is_met: bool,
}

impl Approval {
    /// `paths` has both paths of a renamed file.
    pub fn new<'a>(
        owners: &Owners,
        paths: impl IntoIterator<Item = &'a str>,
        is_complete: bool,
        author: &str,
        approvers: People,
    ) -> Self {
        let mut groups = BTreeSet::new();
        let mut problems = BTreeSet::new();
        let mut disabled_filters = BTreeSet::new();
        for path in paths {
            let ownership = owners.of(path);
            problems.extend(ownership.problems.iter().copied().cloned());
            disabled_filters.extend(ownership.disabled_filters.iter().cloned());
            // It must stay possible to fix a broken OWNERS file that leaves no approver.
            let is_broken_file = ownership
                .problems
                .iter()
                .any(|problem| problem.path == path);
            let nearest = ownership.layers.first();
            let is_unowned = match nearest {
                Some(_) => is_broken_file && path == owners::ALIASES,
                None => is_broken_file || ownership.problems.is_empty(),
            };
            let owners_file = if is_unowned {
                None
            } else if let Some(layer) = nearest {
                Some(owners::path_in(layer.directory))
            } else {
                ownership
                    .problems
                    .first()
                    .map(|problem| problem.path.clone())
            };
            groups.insert(Group {
                owners_file,
                nearest: nearest
                    .map(|layer| layer.approvers.clone())
                    .unwrap_or_default(),
                all: ownership
                    .layers
                    .into_iter()
                    .flat_map(|layer| layer.approvers)
                    .collect(),
                is_unowned,
                are_owners_files: owners::is_owners_file(path),
            });
        }
        Self {
            groups,
            author: author.to_lowercase(),
            approvers,
            outdated: People::new(),
            problems,
            disabled_filters,
            is_complete,
        }
    }

    fn approvers_of<'a>(&'a self, group: &'a Group) -> impl Iterator<Item = &'a String> {
        self.approvers
            .iter()
            .filter(|login| !group.are_owners_files || !self.outdated.contains(*login))
            .filter(|login| {
                if group.is_unowned {
                    **login != self.author
                } else {
                    group.all.contains(*login)
                }
            })
    }

    fn is_met(&self, group: &Group) -> bool {
        self.approvers_of(group).next().is_some()
    }

    pub fn has_files(&self) -> bool {
        !self.groups.is_empty()
    }

    pub fn changes_owners(&self) -> bool {
        self.groups.iter().any(|group| group.are_owners_files)
    }

    pub fn is_approved(&self) -> bool {
        self.is_complete && self.has_files() && self.groups.iter().all(|group| self.is_met(group))
    }

    /// Those whose approval covers some file.
    pub fn effective_approvers(&self) -> People {
        self.groups
            .iter()
            .flat_map(|group| self.approvers_of(group))
            .cloned()
            .collect()
    }

    pub fn requirements(&self) -> Vec<Requirement<'_>> {
        let mut by_file = BTreeMap::new();
        for group in &self.groups {
            let owners_file = group.owners_file.as_deref();
            let requirement = by_file.entry(owners_file).or_insert(Requirement {
                owners_file,
                approved_by: People::new(),
                is_met: true,
            });
            requirement
                .approved_by
                .extend(self.approvers_of(group).cloned());
            requirement.is_met &= self.is_met(group);
        }
        by_file.into_values().collect()
    }

    /// The fewest people, none of them `unavailable`, who could approve the remaining files. Owners in
    /// nearer OWNERS files are preferred. `seed` breaks ties, so that one person is not always suggested.
    pub fn suggestions(&self, unavailable: &People, seed: u64) -> People {
        let is_available =
            |login: &&String| **login != self.author && !unavailable.contains(*login);
        let mut unapproved: Vec<_> = self
            .groups
            .iter()
            .filter(|group| !self.is_met(group))
            .collect();
        unapproved.retain(|group| group.all.iter().any(|login| is_available(&login)));

        let people: BTreeSet<_> = unapproved
            .iter()
            .flat_map(|group| &group.all)
            .filter(is_available)
            .collect();
        let mut people = Vec::from_iter(people);
        let turn = seed as usize % people.len().max(1);
        people.rotate_left(turn);
        people.sort_by_cached_key(|login| {
            Reverse(
                unapproved
                    .iter()
                    .filter(|group| group.nearest.contains(*login))
                    .count(),
            )
        });

        let mut search = SmallestCover {
            people: &people,
            best: None,
            steps_left: MAX_SEARCH_STEPS,
        };
        search.extend(&mut Vec::new(), &unapproved);
        search.best.into_iter().flatten().cloned().collect()
    }
}

/// After this many steps the best set so far is used. The search tries the greedy choice first.
const MAX_SEARCH_STEPS: usize = 2000;

/// A search for the smallest set of people who own something in every group.
struct SmallestCover<'a> {
    people: &'a [&'a String],
    best: Option<Vec<&'a String>>,
    steps_left: usize,
}

impl<'a> SmallestCover<'a> {
    fn extend(&mut self, chosen: &mut Vec<&'a String>, unapproved: &[&Group]) {
        let Some(hardest) = unapproved.iter().min_by_key(|group| group.all.len()) else {
            self.best = Some(chosen.clone());
            return;
        };
        let mut candidates: Vec<_> = self
            .people
            .iter()
            .filter(|login| hardest.all.contains(**login))
            .collect();
        candidates.sort_by_cached_key(|login| {
            Reverse(
                unapproved
                    .iter()
                    .filter(|group| group.all.contains(**login))
                    .count(),
            )
        });
        for login in candidates {
            if self
                .best
                .as_ref()
                .is_some_and(|best| self.steps_left == 0 || best.len() <= chosen.len() + 1)
            {
                return;
            }
            self.steps_left = self.steps_left.saturating_sub(1);
            let rest: Vec<_> = unapproved
                .iter()
                .copied()
                .filter(|group| !group.all.contains(*login))
                .collect();
            chosen.push(login);
            self.extend(chosen, &rest);
            chosen.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::owners::tests::owners;
    use super::*;

    const TREE: &[(&str, &str)] = &[
        ("OWNERS", "approvers: [root]"),
        ("a/OWNERS", "approvers: [ann, both]"),
        ("b/OWNERS", "approvers: [bob, both]"),
        (
            "c/OWNERS",
            "options: {no_parent_owners: true}\napprovers: [cat]",
        ),
    ];

    fn people(logins: &[&str]) -> People {
        logins.iter().map(|login| login.to_string()).collect()
    }

    fn approval_of(files: &[(&str, &str)], paths: &[&str], approvers: &[&str]) -> Approval {
        Approval::new(
            &owners(files),
            paths.iter().copied(),
            true,
            "Author",
            people(approvers),
        )
    }

    #[test]
    fn every_path_needs_one_of_its_owners() {
        let approval = approval_of(TREE, &["a/x", "c/x"], &["root", "bob"]);
        let summary: Vec<_> = approval
            .requirements()
            .iter()
            .map(|line| (line.owners_file.unwrap(), line.is_met))
            .collect();
        assert_eq!(summary, [("a/OWNERS", true), ("c/OWNERS", false)]);
        assert_eq!(approval.effective_approvers(), people(&["root"]));
        assert!(!approval.is_approved());
        assert!(approval_of(TREE, &["a/x", "c/x"], &["ann", "cat"]).is_approved());
    }

    #[test]
    fn an_empty_or_partial_list_is_never_approved() {
        assert!(!approval_of(TREE, &[], &["root"]).is_approved());
        assert!(
            !Approval::new(&owners(TREE), ["x"], false, "author", people(&["root"])).is_approved()
        );
    }

    #[test]
    fn unowned_files_take_anyone_but_the_author() {
        assert!(!approval_of(&TREE[1..], &["x"], &["author"]).is_approved());
        assert!(approval_of(&TREE[1..], &["x"], &["writer"]).is_approved());
        assert!(!approval_of(&TREE[1..], &["x", "a/x"], &["writer"]).is_approved());
    }

    #[test]
    fn a_broken_file_approves_nothing_but_can_be_fixed() {
        let broken = &[("OWNERS", "approvers: [root")];
        assert!(!approval_of(broken, &["x"], &["root"]).is_approved());
        assert!(!approval_of(broken, &["OWNERS", "x"], &["root"]).is_approved());
        assert!(!approval_of(broken, &["OWNERS"], &["author"]).is_approved());
        assert!(approval_of(broken, &["OWNERS"], &["root"]).is_approved());
    }

    #[test]
    fn suggests_the_fewest_and_nearest() {
        let suggest = |paths: &[&str], approvers: &[&str], unavailable: &[&str]| {
            approval_of(TREE, paths, approvers).suggestions(&people(unavailable), 0)
        };
        assert_eq!(suggest(&["a/x", "b/x"], &[], &[]), people(&["both"]));
        assert_eq!(suggest(&["a/x", "b/x"], &[], &["both"]), people(&["root"]));
        assert_eq!(
            suggest(&["a/x", "x", "c/x"], &[], &[]),
            people(&["cat", "root"])
        );
        assert_eq!(suggest(&["a/x", "c/x"], &["cat"], &[]), people(&["ann"]));
        assert_eq!(suggest(&["c/x"], &[], &["cat"]), people(&[]));
        assert_eq!(
            approval_of(TREE, &["a/x"], &[]).suggestions(&People::new(), 1),
            people(&["both"])
        );
    }

    #[test]
    fn finds_a_smaller_cover_than_the_greedy_one() {
        // `wide` owns the most, but `left` and `right` are enough without them.
        let lists = [
            "left, wide",
            "left, wide",
            "left, x, y",
            "right, wide",
            "right, wide",
            "right, z, w",
        ];
        let files: Vec<_> = (0..)
            .zip(lists)
            .map(|(n, list)| (format!("{n}/OWNERS"), format!("approvers: [{list}]")))
            .collect();
        let files: Vec<_> = files
            .iter()
            .map(|(path, text)| (path.as_str(), text.as_str()))
            .collect();
        let paths: Vec<_> = files.iter().map(|(path, _)| *path).collect();
        assert_eq!(
            approval_of(&files, &paths, &[]).suggestions(&People::new(), 0),
            people(&["left", "right"])
        );
    }
}
