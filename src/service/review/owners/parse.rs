//! Parses the YAML of OWNERS and OWNERS_ALIASES files.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_saphyr::Spanned;

use super::{ALIASES, ApproverList, File, People, Problem};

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

impl OwnersYaml {
    /// The key of a top-level list that is not empty. As in Prow, any such list turns the filters off.
    fn top_level_list(&self) -> Option<&'static str> {
        let lists = [
            ("approvers", &self.approvers),
            ("reviewers", &self.reviewers),
            ("required_reviewers", &self.required_reviewers),
            ("labels", &self.labels),
        ];
        for (key, list) in lists {
            if list.as_ref().is_some_and(|names| !names.is_empty()) {
                return Some(key);
            }
        }
        None
    }
}

impl File {
    pub(super) fn parse(
        path: &str,
        text: &str,
        aliases: &BTreeMap<String, People>,
    ) -> Result<Self, Problem> {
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
        let has_filters = yaml.filters.iter().flatten().next().is_some();
        let mut filters_disabled_by = None;
        if has_filters {
            filters_disabled_by = yaml.top_level_list();
        }
        if filters_disabled_by.is_none() {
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
            filters_disabled_by,
        })
    }

    /// A file that does not parse. It keeps `no_parent_owners`, so that a typo does not hand approval to
    /// the owners of the parent directories.
    pub(super) fn broken(text: &str, problem: Problem) -> Self {
        static OPTION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?mi)^[^#\n]*no_parent_owners\s*:\s*(true|yes)").expect("a valid pattern")
        });
        Self {
            approvers: Vec::new(),
            no_parent_owners: OPTION.is_match(text),
            problem: Some(problem),
            filters_disabled_by: None,
        }
    }
}

pub(super) fn parse_aliases(text: &str) -> Result<BTreeMap<String, People>, Problem> {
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
