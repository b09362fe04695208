//! The schema of `.bowsprit.toml`, and of `[repository.check]` in the server's config.

use std::str::FromStr;

use serde::Deserialize;

use crate::checker::needs::declared::{AccountName, Declaration};
use crate::checker::package::Failure;
use crate::checker::source::{Location, Tree};
use crate::toml_file;

pub const FILE: &str = ".bowsprit.toml";
const MAX_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Whether to check what owner references need. On unless it says otherwise.
    pub owner_references: Option<bool>,
    #[serde(rename = "chart")]
    pub charts: Vec<Chart>,
    #[serde(rename = "need")]
    pub needs: Vec<Declaration>,
    #[serde(rename = "never")]
    pub prohibitions: Vec<Declaration>,
    #[serde(rename = "waiver")]
    pub waivers: Vec<Waiver>,
    /// The file that these were read from, unless they are the server's.
    #[serde(skip)]
    pub origin: Option<Location>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Chart {
    pub path: Option<String>,
    /// Ready manifests, in place of `path`.
    pub manifests: Vec<String>,
    pub release: Option<String>,
    pub namespace: Option<String>,
    pub values: Vec<String>,
    pub set: Vec<String>,
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
    pub cluster: Vec<String>,
    pub runs: Vec<RunsSetting>,
    #[serde(rename = "installer")]
    pub installers: Vec<Installer>,
    #[serde(rename = "profile")]
    pub profiles: Vec<Profile>,
}

/// Another way to install a chart, on top of the chart's own settings.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    pub name: String,
    pub namespace: Option<String>,
    #[serde(default)]
    pub values: Vec<String>,
    #[serde(default)]
    pub set: Vec<String>,
    pub kube_version: Option<String>,
    #[serde(default)]
    pub api_versions: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Installer {
    pub user: String,
    /// Objects that exist where this installer runs. They count for nobody else.
    #[serde(default)]
    pub cluster: Vec<String>,
    /// Helm's major version, if not that of the helm in use.
    pub helm: Option<u32>,
    #[serde(default)]
    pub create_namespace: bool,
    /// It runs helm with `--wait`.
    #[serde(default)]
    pub wait: bool,
}

/// `NAMESPACE/ACCOUNT=PACKAGE`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct RunsSetting {
    pub account: AccountName,
    pub package: String,
}

impl FromStr for RunsSetting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (account, package) = text
            .split_once('=')
            .ok_or("expected NAMESPACE/ACCOUNT=PACKAGE, as in `default/sidecar=cmd/sidecar`")?;
        Ok(Self {
            account: account.parse()?,
            package: package.to_owned(),
        })
    }
}

impl TryFrom<String> for RunsSetting {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// Accepts the findings that match every field that it has.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    pub rule: Option<String>,
    pub chart: Option<String>,
    pub account: Option<String>,
    #[serde(default)]
    pub verbs: Vec<String>,
    pub group: Option<String>,
    #[serde(default)]
    pub resources: Vec<String>,
    pub name: Option<String>,
    pub reason: String,
}

impl Settings {
    pub fn parse(file: &str, text: &str) -> Result<Self, Failure> {
        if text.len() > MAX_BYTES {
            return Err(Failure::in_file(file, "the settings are larger than 1 MiB"));
        }
        let mut settings: Self =
            toml_file::parse(file, text).map_err(|error| located(file, &error.to_string()))?;
        settings.origin = Some(Location {
            path: file.to_owned(),
            line: None,
        });
        let place = |header: &'static str| {
            let headers = text
                .lines()
                .zip(1..)
                .filter(move |(line, _)| line.trim_start().starts_with(header));
            headers.map(|(_, line)| Location::new(file, line))
        };
        let needs = settings.needs.iter_mut().zip(place("[[need]]"));
        for (declaration, origin) in
            needs.chain(settings.prohibitions.iter_mut().zip(place("[[never]]")))
        {
            declaration.origin = Some(origin);
        }
        Ok(settings)
    }

    /// The settings in `file`, if the tree has it.
    pub fn of_tree(tree: &Tree, file: &str) -> Result<Option<Self>, Failure> {
        if tree.entry(file).is_none() {
            return Ok(None);
        }
        let text = tree.read_text(&crate::checker::package::resolve(tree, file)?);
        Self::parse(
            file,
            &text.map_err(|error| Failure::in_file(file, error.to_string()))?,
        )
        .map(Some)
    }

    /// Refuses what has the right shape and still cannot be meant.
    pub fn validate(&self) -> Result<(), Failure> {
        let refuse = |why: String| {
            Err(Failure {
                message: why,
                location: self.origin.clone(),
            })
        };
        for chart in &self.charts {
            if chart.path.is_some() != chart.manifests.is_empty() {
                return refuse("each `[[chart]]` takes either `path` or `manifests`".into());
            }
            if chart
                .installers
                .iter()
                .any(|installer| !matches!(installer.helm, None | Some(3 | 4)))
            {
                return refuse("an installer's `helm` is 3 or 4".into());
            }
        }
        if self
            .needs
            .iter()
            .chain(&self.prohibitions)
            .any(|it| it.verbs.is_empty() || it.resources.is_empty())
        {
            return refuse(
                "each `[[need]]` and `[[never]]` takes at least one verb and one resource".into(),
            );
        }
        for waiver in &self.waivers {
            if waiver.reason.trim().is_empty() {
                return refuse("a waiver's `reason` must say why".into());
            }
            if waiver.rule.is_none() && waiver.resources.is_empty() {
                return refuse(
                    "a waiver takes a `rule` or `resources`, so that it cannot waive everything"
                        .into(),
                );
            }
            let rules = crate::checker::rules::names;
            if let Some(rule) = waiver
                .rule
                .as_deref()
                .filter(|rule| !rules().any(|known| known == *rule))
            {
                return refuse(match toml_file::closest(rule, rules()) {
                    Some(meant) => {
                        format!("there is no rule `{rule}` to waive; did you mean `{meant}`?")
                    }
                    None => format!(
                        "there is no rule `{rule}`; the rules are {}",
                        rules().collect::<Vec<_>>().join(", ")
                    ),
                });
            }
        }
        Ok(())
    }
}

/// Splits `file:line: message`.
fn located(file: &str, error: &str) -> Failure {
    let (line, message) = error
        .strip_prefix(file)
        .and_then(|rest| rest.split_once(": "))
        .unwrap_or(("", error));
    Failure::at(
        Location {
            path: file.to_owned(),
            line: line.trim_start_matches(':').parse().ok(),
        },
        message,
    )
}
