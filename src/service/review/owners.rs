//! Reads OWNERS files, which say who may approve each path.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_saphyr::Spanned;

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

type Names = Option<Vec<Option<String>>>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct OwnersYaml {
    approvers: Names,
    reviewers: Names,
    required_reviewers: Names,
    labels: Names,
    filters: Option<BTreeMap<String, Spanned<Option<FilterYaml>>>>,
    options: Option<OptionsYaml>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FilterYaml {
    approvers: Names,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OptionsYaml {
    no_parent_owners: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AliasesYaml {
    aliases: Option<BTreeMap<String, Members>>,
}

/// People write an empty group as nothing, `[]` or `{}`.
#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "an alias must be a list of logins",
    deny_unknown_fields
)]
enum Members {
    Listed(Option<Vec<serde_json::Value>>),
    Empty {},
}

impl File {
    fn parse(path: &str, text: &str, aliases: &BTreeMap<String, People>) -> Result<Self, Problem> {
        let yaml: OwnersYaml = parse(path, text)?;
        let expand = |names: &Names| -> People {
            let names = names
                .iter()
                .flatten()
                .flatten()
                .map(|name| login(name))
                .filter(|name| !name.is_empty());
            names
                .flat_map(|name| aliases.get(&name).cloned().unwrap_or_else(|| [name].into()))
                .collect()
        };
        let mut approvers = vec![ApproverList {
            filter: None,
            people: expand(&yaml.approvers),
        }];
        // As in Prow, any list at the top turns the filters off.
        let lists = [
            &yaml.approvers,
            &yaml.reviewers,
            &yaml.required_reviewers,
            &yaml.labels,
        ];
        if lists
            .iter()
            .all(|list| list.as_ref().is_none_or(Vec::is_empty))
        {
            for (pattern, filter) in yaml.filters.iter().flatten() {
                let regex = Regex::new(pattern).map_err(|_| {
                    // The position is that of the filter's content, which follows its pattern.
                    let before = text
                        .lines()
                        .take(filter.referenced.line() as usize)
                        .collect::<Vec<_>>();
                    let line = before
                        .iter()
                        .rposition(|line| line.contains(pattern.as_str()));
                    Problem {
                        path: path.to_owned(),
                        line: line.map_or(before.len(), |index| index + 1) as u64,
                        message: format!("the filter {pattern} is not a regular expression"),
                    }
                })?;
                if let Some(filter) = &filter.value {
                    approvers.push(ApproverList {
                        filter: Some(regex),
                        people: expand(&filter.approvers),
                    });
                }
            }
        }
        let no_parent_owners = yaml
            .options
            .and_then(|options| options.no_parent_owners)
            .unwrap_or(false);
        Ok(Self {
            approvers,
            no_parent_owners,
            problem: None,
        })
    }

    /// A file that does not parse. It keeps `no_parent_owners`, so that a typo does not hand approval to
    /// the owners of the parent directories.
    fn broken(text: &str, problem: Problem) -> Self {
        static OPTION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?mi)^[^#\n]*no_parent_owners\s*:\s*(true|yes)").expect("a valid pattern")
        });
        Self {
            approvers: Vec::new(),
            no_parent_owners: OPTION.is_match(text),
            problem: Some(problem),
        }
    }
}

fn parse_aliases(text: &str) -> Result<BTreeMap<String, People>, Problem> {
    let yaml: AliasesYaml = parse(ALIASES, text)?;
    let people = |members| match members {
        Members::Listed(Some(names)) => names
            .iter()
            .filter(|name| !name.is_null())
            .map(|name| name.as_str().map_or_else(|| name.to_string(), login))
            .collect(),
        _ => People::new(),
    };
    Ok(yaml
        .aliases
        .into_iter()
        .flatten()
        .map(|(name, members)| (login(&name), people(members)))
        .collect())
}

fn login(name: &str) -> String {
    name.trim().trim_start_matches('@').to_lowercase()
}

fn parse<T: DeserializeOwned + Default>(path: &str, text: &str) -> Result<T, Problem> {
    let options = serde_saphyr::options! { strict_booleans: true };
    let parsed = serde_saphyr::from_str_with_options::<Option<T>>(
        text.trim_start_matches('\u{feff}'),
        options,
    );
    parsed.map(Option::unwrap_or_default).map_err(|error| {
        let error = error.without_snippet();
        let message = error.to_string();
        Problem {
            path: path.to_owned(),
            line: error
                .location()
                .map_or(1, |location| location.line().max(1)),
            message: message
                .split(" at line ")
                .next()
                .unwrap_or_default()
                .to_owned(),
        }
    })
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::checker::source::{Git, Tree};

    pub fn owners(files: &[(&str, &str)]) -> Owners {
        Owners::new(
            &files
                .iter()
                .map(|(path, text)| (path.to_string(), text.to_string()))
                .collect(),
        )
    }

    fn approvers(owners: &Owners, path: &str) -> String {
        let layers = owners.of(path).layers.into_iter();
        layers
            .map(|layer| Vec::from_iter(layer.approvers).join(" "))
            .collect::<Vec<_>>()
            .join(", ")
    }

    #[test]
    fn a_path_inherits_until_no_parent_owners_has_found_somebody() {
        let owners = owners(&[
            ("OWNERS", "approvers: [root]"),
            (
                "pkg/OWNERS",
                "approvers: [Pkg]\nreviewers: [reader]\nemeritus_approvers: [former]",
            ),
            (
                "pkg/api/OWNERS",
                "options: {no_parent_owners: true}\napprovers: [api]",
            ),
            (
                "docs/OWNERS",
                "options: {no_parent_owners: true}\nreviewers: [reader]",
            ),
        ]);
        assert_eq!(approvers(&owners, "pkg/a/b.go"), "pkg, root");
        assert_eq!(approvers(&owners, "pkg/api/v1/b.go"), "api");
        assert_eq!(approvers(&owners, "pkg/apis/b.go"), "pkg, root");
        assert_eq!(approvers(&owners, "docs/a.md"), "root");
    }

    #[test]
    fn filters_match_the_relative_path_and_add_up() {
        let filters =
            "filters:\n  '.*': {approvers: [all]}\n  '^go\\.mod$': {approvers: [deps]}\n  idle:\n";
        let with_list = format!("reviewers: [reader]\n{filters}");
        let owners = owners(&[("a/OWNERS", filters), ("b/OWNERS", &with_list)]);
        assert_eq!(approvers(&owners, "a/go.mod"), "all deps");
        assert_eq!(approvers(&owners, "a/tool/go.mod"), "all");
        assert_eq!(approvers(&owners, "b/go.mod"), "");
    }

    #[test]
    fn aliases_expand_one_level_in_any_case() {
        let owners = owners(&[
            (
                ALIASES,
                "aliases:\n  Team: [One, inner, 7]\n  inner: [two]\n  nobody:\n  none: {}\n",
            ),
            ("OWNERS", "approvers: [TEAM, nobody, none, '@Three']"),
        ]);
        assert_eq!(approvers(&owners, "a"), "7 inner one three");
    }

    #[test]
    fn files_as_people_write_them_read_the_same() {
        for text in [
            "approvers:\n- one\n- 42\n",
            "\u{feff}# See the docs\r\napprovers:\r\n  - One # lead\r\n  - \"42\"\r\n",
            "---\nteam: {chat: [x]}\nreviewers:\noptions:\napprovers: [one, 42, one]\n",
            "approvers:\n  - one\n  -\n  - 42",
        ] {
            assert_eq!(
                approvers(&owners(&[("OWNERS", text)]), "a"),
                "42 one",
                "{text:?}"
            );
        }
        for text in ["", "# nobody yet\n", "---\n"] {
            assert!(
                owners(&[("OWNERS", text)]).of("a").problems.is_empty(),
                "{text:?}"
            );
        }
    }

    #[test]
    fn a_broken_file_names_its_line_and_nobody() {
        for (text, line) in [
            ("approvers:\n  - one\n - two\n", 3),
            ("# note\napprovers: one\n", 2),
            (
                "filters:\n  '.*': {approvers: [one]}\n  '(':\n    approvers: [two]\n",
                3,
            ),
        ] {
            let owners = owners(&[("OWNERS", "approvers: [root]"), ("a/OWNERS", text)]);
            let problem = owners.of("a/b").problems[0];
            assert_eq!(
                (problem.path.as_str(), problem.line),
                ("a/OWNERS", line),
                "{problem:?}"
            );
            assert_eq!(approvers(&owners, "a/b"), "root");
        }
        let owners = owners(&[
            ("OWNERS", "approvers: [team]"),
            (ALIASES, "aliases:\n  team: one\n"),
        ]);
        assert_eq!(owners.of("a").problems[0].path, ALIASES);
    }

    #[test]
    fn a_broken_file_keeps_no_parent_owners() {
        let text = "options:\n  no_parent_owners: true\napprovers: [one";
        assert_eq!(
            approvers(
                &owners(&[("OWNERS", "approvers: [root]"), ("a/OWNERS", text)]),
                "a/b"
            ),
            ""
        );
    }

    #[test]
    #[ignore = "needs OWNERS_CLONES, a list of git clones that is separated like PATH"]
    fn every_file_of_a_real_repository_parses() {
        let clones = std::env::var_os("OWNERS_CLONES").expect("OWNERS_CLONES is not set");
        for clone in std::env::split_paths(&clones) {
            let tree = Tree::of_commit(&Git::at(&clone), "HEAD").unwrap();
            let paths = tree
                .files()
                .map(|(path, _)| path)
                .filter(|path| is_owners_file(path));
            let texts: BTreeMap<_, _> = paths
                .map(|path| (path.to_owned(), tree.read_text(path).unwrap()))
                .collect();
            let owners = Owners::new(&texts);
            let problems: Vec<_> = owners
                .files
                .values()
                .flat_map(|file| &file.problem)
                .chain(&owners.broken_aliases)
                .collect();
            eprintln!("{}: {} files", clone.display(), texts.len());
            assert!(!texts.is_empty() && problems.is_empty(), "{problems:#?}");
        }
    }
}
