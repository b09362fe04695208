//! The schema of `.bowsprit.toml`, and of `[repository.check]` in the server's config.

use std::str::FromStr;

use serde::Deserialize;

use crate::checker::needs::declared::{AccountName, Declaration};
use crate::checker::package::{
    self, Bundle, Chart, Failure, File, Kustomization, Package, PlainManifests,
};
use crate::checker::report::FailOn;
use crate::checker::rules;
use crate::checker::source::{Location, Tree};
use crate::toml_file;

pub const FILE: &str = ".bowsprit.toml";
const MAX_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Whether to check what owner references need. The default is yes.
    pub owner_references: Option<bool>,
    pub fail_on: FailOn,
    /// The paths of audit logs, whose requests are needs.
    pub audit_log: Vec<String>,
    /// Whether to check each chart's other modes too.
    pub explore: bool,
    #[serde(rename = "chart")]
    pub packages: Vec<PackageSettings>,
    #[serde(rename = "need")]
    pub needs: Vec<Declaration>,
    #[serde(rename = "never")]
    pub prohibitions: Vec<Declaration>,
    #[serde(rename = "waiver")]
    pub waivers: Vec<Waiver>,
    /// The file that these were read from. `None` for those in the server's config.
    #[serde(skip)]
    pub origin: Option<Location>,
}

/// A `[[chart]]`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PackageSettings {
    /// A Helm chart's directory.
    pub path: Option<String>,
    /// A kustomization's directory, in place of `path`.
    pub kustomize: Option<String>,
    /// An OLM bundle's directory, in place of `path`.
    pub bundle: Option<String>,
    /// Plain manifests, in place of `path`.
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

/// Another way to install a package, on top of the package's own settings.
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

/// A user who installs the package with helm.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Installer {
    pub user: String,
    /// Objects that exist where this installer runs. They count for this installer alone.
    #[serde(default)]
    pub cluster: Vec<String>,
    /// Helm's major version. The default is that of the helm on `PATH`.
    pub helm: Option<u32>,
    /// The installer runs helm with `--create-namespace`.
    #[serde(default)]
    pub create_namespace: bool,
    /// The installer runs helm with `--wait`.
    #[serde(default)]
    pub wait: bool,
}

/// `NAMESPACE/ACCOUNT=PACKAGE`: the account runs this Go `main` package.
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

/// Accepts the findings that match all of the fields that it sets.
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
    /// The settings in `file`, if the tree has that file.
    pub fn read(tree: &Tree, file: &str) -> Result<Option<Self>, Failure> {
        if tree.entry(file).is_none() {
            return Ok(None);
        }
        let text = package::read_text(tree, file)?;
        Ok(Some(Self::parse(file, &text)?))
    }

    pub fn parse(file: &str, text: &str) -> Result<Self, Failure> {
        if text.len() > MAX_BYTES {
            return Err(Failure::in_file(file, "the settings are larger than 1 MiB"));
        }
        let mut settings: Self = toml_file::parse(file, text).map_err(|error| {
            let (path, line) = (error.file, error.line);
            Failure::at(Location { path, line }, error.message)
        })?;
        settings.origin = Some(Location {
            path: file.to_owned(),
            line: None,
        });
        set_origins(&mut settings.needs, "[[need]]", file, text);
        set_origins(&mut settings.prohibitions, "[[never]]", file, text);
        Ok(settings)
    }

    pub fn checks_owner_references(&self) -> bool {
        self.owner_references.unwrap_or(true)
    }

    /// A failure that points at the settings file.
    pub fn failure(&self, message: String) -> Failure {
        Failure {
            message,
            location: self.origin.clone(),
        }
    }

    /// Refuses settings that parse but make no sense.
    pub fn validate(&self) -> Result<(), Failure> {
        let refuse = |why| self.failure(why);
        for package in &self.packages {
            package.validate().map_err(refuse)?;
        }
        for declaration in self.needs.iter().chain(&self.prohibitions) {
            if declaration.verbs.is_empty() || declaration.resources.is_empty() {
                let why =
                    "each `[[need]]` and `[[never]]` takes at least one verb and one resource";
                return Err(refuse(why.into()));
            }
        }
        for waiver in &self.waivers {
            waiver.validate().map_err(refuse)?;
        }
        Ok(())
    }
}

impl PackageSettings {
    pub fn package(&self) -> Package {
        if let Some(path) = &self.path {
            Package::Helm(Chart::at(path))
        } else if let Some(path) = &self.kustomize {
            Package::Kustomize(Kustomization::at(path))
        } else if let Some(path) = &self.bundle {
            Package::Bundle(Bundle::at(path))
        } else {
            Package::Manifests(PlainManifests::new(File::all_at(&self.manifests)))
        }
    }

    fn validate(&self) -> Result<(), String> {
        let paths = [&self.path, &self.kustomize, &self.bundle]
            .into_iter()
            .flatten();
        if paths.count() + usize::from(!self.manifests.is_empty()) != 1 {
            return Err("each `[[chart]]` takes either `path` or `manifests`, or else `kustomize` or `bundle`".into());
        }
        for installer in &self.installers {
            if !matches!(installer.helm, None | Some(3 | 4)) {
                return Err("an installer's `helm` must be 3 or 4".into());
            }
        }
        Ok(())
    }
}

impl Waiver {
    fn validate(&self) -> Result<(), String> {
        if self.reason.trim().is_empty() {
            return Err("a waiver's `reason` must not be empty".into());
        }
        if self.rule.is_none() && self.resources.is_empty() {
            let why = "a waiver takes a `rule` or `resources`, so that it cannot waive everything";
            return Err(why.into());
        }
        if let Some(rule) = &self.rule
            && !rules::names().any(|known| known == rule)
        {
            return Err(unknown_rule(rule));
        }
        Ok(())
    }
}

fn unknown_rule(rule: &str) -> String {
    if let Some(meant) = toml_file::closest(rule, rules::names()) {
        return format!("there is no rule `{rule}` to waive; did you mean `{meant}`?");
    }
    let all: Vec<_> = rules::names().collect();
    format!(
        "there is no rule `{rule}`; the rules are {}",
        all.join(", ")
    )
}

/// Gives each declaration the line of its `header`.
fn set_origins(declarations: &mut [Declaration], header: &str, file: &str, text: &str) {
    let numbered = text.lines().zip(1..);
    let headers = numbered.filter(|(line, _)| line.trim_start().starts_with(header));
    for (declaration, (_, number)) in declarations.iter_mut().zip(headers) {
        declaration.origin = Some(Location::new(file, number));
    }
}
