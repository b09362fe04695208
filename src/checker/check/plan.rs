//! Decides what to check: each chart under each profile, from flags, settings and the base.

use crate::checker::package::{self, Document, Failure};
pub use crate::checker::report::DEFAULT_PROFILE;
use crate::checker::settings::{Chart, Installer, Profile, RunsSetting, Settings};
use crate::checker::source::Tree;

const MAX_TARGETS: usize = 64;

/// What the command line says. It wins over the settings.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// In place of `.bowsprit.toml`.
    pub config: Option<File>,
    pub chart: Option<String>,
    pub manifests: Vec<File>,
    pub release: Option<String>,
    pub namespace: Option<String>,
    pub values: Vec<File>,
    pub set: Vec<String>,
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
    pub cluster: Vec<File>,
    pub installer: Option<String>,
    pub runs: Vec<RunsSetting>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum File {
    /// A file or directory of the repository. The base has its own version.
    InTree(String),
    Given(Document),
}

impl File {
    pub fn name(&self) -> &str {
        match self {
            Self::InTree(path) => path,
            Self::Given(document) => &document.name,
        }
    }

    /// Its text, or that of each YAML and JSON file under it, from the first tree that has it.
    pub fn read(&self, trees: &[&Tree]) -> Result<Vec<Document>, Failure> {
        let path = match self {
            Self::InTree(path) => path,
            Self::Given(document) => return Ok(vec![document.clone()]),
        };
        let tree = trees
            .iter()
            .find(|tree| package::resolve(tree, path).is_ok())
            .unwrap_or(&trees[0]);
        let path = package::resolve(tree, path)?;
        let under = tree
            .files_under(&path)
            .map(|(name, _)| name)
            .filter(|name| is_manifest(name));
        let read = |name: &str| match tree.read_text(&package::resolve(tree, name)?) {
            Ok(text) => Ok(Document {
                name: name.to_owned(),
                text,
            }),
            Err(error) => Err(Failure::in_file(
                name,
                format!("cannot read this file: {error}"),
            )),
        };
        tree.entry(&path)
            .map(|_| path.as_str())
            .into_iter()
            .chain(under)
            .map(read)
            .collect()
    }
}

pub fn is_manifest(name: &str) -> bool {
    [".yaml", ".yml", ".json"]
        .iter()
        .any(|extension| name.ends_with(extension))
}

/// One chart under one profile.
#[derive(Clone, Debug)]
pub struct Target {
    /// The chart's directory, or the names of the manifests.
    pub chart: String,
    pub profile: String,
    pub install: Install,
    pub runs: Vec<RunsSetting>,
    pub installers: Vec<Installer>,
    pub standing: Standing,
}

/// All that decides which objects a target has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Install {
    /// In place of a chart.
    pub manifests: Vec<File>,
    pub release: Option<String>,
    pub namespace: String,
    pub values: Vec<File>,
    pub set: Vec<String>,
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
    pub cluster: Vec<File>,
}

/// Why a target is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Own,
    /// The base has it, and the change drops it.
    Dropped,
    /// The base has it, and the change gives its name to other values.
    Redefined,
}

pub fn targets(
    tree: &Tree,
    settings: &Settings,
    overrides: &Overrides,
) -> Result<Vec<Target>, Failure> {
    let at = |path: String| Chart {
        path: Some(path),
        ..Chart::default()
    };
    let charts = match (&overrides.chart, &settings.charts[..]) {
        _ if !overrides.manifests.is_empty() => vec![Chart::default()],
        (Some(path), configured) => {
            let same = configured
                .iter()
                .filter(|chart| chart.path.as_deref().map(tidy) == Some(tidy(path)));
            Some(same.cloned().collect::<Vec<_>>())
                .filter(|same| !same.is_empty())
                .unwrap_or(vec![at(path.clone())])
        }
        (None, []) => package::discover(tree).into_iter().map(at).collect(),
        (None, configured) => configured.to_vec(),
    };
    let mut targets = Vec::new();
    for chart in &charts {
        let default = Profile {
            name: DEFAULT_PROFILE.into(),
            ..Profile::default()
        };
        let has_default = chart
            .profiles
            .iter()
            .any(|profile| profile.name == DEFAULT_PROFILE);
        for profile in (!has_default)
            .then_some(&default)
            .into_iter()
            .chain(&chart.profiles)
        {
            targets.push(target(chart, profile, overrides));
        }
        if targets.len() > MAX_TARGETS {
            let why = format!(
                "there are more than {MAX_TARGETS} charts and profiles; name fewer in the settings"
            );
            return Err(Failure {
                message: why,
                location: settings.origin.clone(),
            });
        }
    }
    Ok(targets)
}

fn target(chart: &Chart, profile: &Profile, overrides: &Overrides) -> Target {
    let files = |configured: &[String], given: &[File]| -> Vec<File> {
        configured
            .iter()
            .map(|path| File::InTree(tidy(path)))
            .chain(given.iter().cloned())
            .collect()
    };
    let namespace = [&overrides.namespace, &profile.namespace, &chart.namespace]
        .into_iter()
        .flatten()
        .next();
    let install = Install {
        manifests: files(&chart.manifests, &overrides.manifests),
        release: overrides.release.clone().or(chart.release.clone()),
        namespace: namespace.map_or("default", String::as_str).to_owned(),
        values: files(
            &[&chart.values[..], &profile.values].concat(),
            &overrides.values,
        ),
        set: [&chart.set[..], &profile.set, &overrides.set].concat(),
        kube_version: overrides
            .kube_version
            .clone()
            .or(profile.kube_version.clone())
            .or(chart.kube_version.clone()),
        api_versions: [
            &chart.api_versions[..],
            &profile.api_versions,
            &overrides.api_versions,
        ]
        .concat(),
        cluster: files(&chart.cluster, &overrides.cluster),
    };
    let mut installers = chart.installers.clone();
    if let Some(user) = overrides
        .installer
        .clone()
        .filter(|user| installers.iter().all(|it| it.user != *user))
    {
        installers.push(Installer {
            user,
            ..Installer::default()
        });
    }
    let manifests = || {
        install
            .manifests
            .iter()
            .map(File::name)
            .collect::<Vec<_>>()
            .join(", ")
    };
    Target {
        chart: chart.path.as_deref().map_or_else(manifests, tidy),
        profile: profile.name.clone(),
        runs: [&chart.runs[..], &overrides.runs].concat(),
        installers,
        standing: Standing::Own,
        install,
    }
}

/// Adds what the base checks and `head` does not, since a change cannot shrink its own check.
/// Returns the base's charts that `tree` no longer has.
pub fn inherit(
    head: &mut Vec<Target>,
    base: Vec<Target>,
    tree: &Tree,
    base_tree: &Tree,
) -> Vec<String> {
    let mut gone = Vec::new();
    for mut old in base {
        let Some(chart) = counterpart(&old, base_tree, tree) else {
            gone.push(old.chart);
            continue;
        };
        old.chart = chart;
        let is_namesake = |own: &Target| own.chart == old.chart && own.profile == old.profile;
        if let Some(own) = head
            .iter_mut()
            .find(|own| own.chart == old.chart && own.install == old.install)
        {
            // A program or an installer's file that the change deletes has nothing left to check.
            let exists = |path: &String| package::resolve(tree, path).is_ok();
            old.runs
                .retain(|runs| !own.runs.contains(runs) && exists(&runs.package));
            old.installers.retain(|it| {
                !own.installers.iter().any(|own| own.user == it.user)
                    && it.cluster.iter().all(exists)
            });
            own.runs.append(&mut old.runs);
            own.installers.append(&mut old.installers);
            continue;
        }
        old.standing = if head.iter().any(is_namesake) {
            Standing::Redefined
        } else {
            Standing::Dropped
        };
        old.profile += " (base)";
        head.push(old);
    }
    gone.dedup();
    gone
}

/// Where `other` has the chart that `target` is in `own`: at the same path, or moved.
pub fn counterpart(target: &Target, own: &Tree, other: &Tree) -> Option<String> {
    if !target.install.manifests.is_empty() {
        let exists = |file: &File| !matches!(file, File::InTree(path) if package::resolve(other, path).is_err());
        return target
            .install
            .manifests
            .iter()
            .any(exists)
            .then(|| target.chart.clone());
    }
    let has_it = |tree: &Tree, path: &str| {
        package::resolve(tree, &package::join(path, "Chart.yaml")).is_ok()
    };
    if has_it(other, &target.chart) {
        return Some(target.chart.clone());
    }
    let name = package::name_of(own, &target.chart)?;
    package::discover(other)
        .into_iter()
        .find(|path| !has_it(own, path) && package::name_of(other, path).as_ref() == Some(&name))
}

/// Without `./` or a last `/`.
pub fn tidy(path: &str) -> String {
    let parts: Vec<_> = path
        .split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    match (path.starts_with('/'), parts.is_empty()) {
        (true, _) => path.to_owned(),
        (_, true) => ".".to_owned(),
        _ => parts.join("/"),
    }
}
