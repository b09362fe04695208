//! A target is one package under one profile. This lists the targets that one revision asks for.

use super::request::Overrides;
use crate::checker::package::{Failure, File, Install, Package};
use crate::checker::report::DEFAULT_PROFILE;
use crate::checker::settings::{Installer, PackageSettings, Profile, RunsSetting, Settings};
use crate::checker::source::Tree;
use crate::checker::source::path::below;

const MAX_TARGETS: usize = 64;

#[derive(Clone, Debug)]
pub struct Target {
    pub package: Package,
    pub profile: String,
    pub install: Install,
    /// Objects that exist before the package is installed.
    pub cluster: Vec<File>,
    pub runs: Vec<RunsSetting>,
    pub installers: Vec<Installer>,
    pub origin: Origin,
    /// Neither a flag nor the settings name the package.
    pub is_discovered: bool,
}

/// Which side asks for a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The head does, and perhaps the base too.
    Head,
    /// Only the base does: the change removes the profile, or stops checking the package.
    RemovedByChange,
    /// Only the base does: the change keeps the profile's name and gives it other values.
    RedefinedByChange,
}

impl Target {
    pub fn has_same_objects_as(&self, other: &Self) -> bool {
        self.package == other.package
            && self.install == other.install
            && self.cluster == other.cluster
    }

    pub fn has_same_name_as(&self, other: &Self) -> bool {
        self.package.name() == other.package.name() && self.profile == other.profile
    }
}

pub fn targets_of(
    tree: &Tree,
    settings: &Settings,
    overrides: &Overrides,
) -> Result<Vec<Target>, Failure> {
    let mut targets = Vec::new();
    let is_discovered = overrides.package.is_none() && settings.packages.is_empty();
    for (package, configured) in packages(tree, settings, overrides) {
        for profile in configured.all_profiles() {
            targets.push(Target {
                is_discovered,
                ..target(&package, &configured, &profile, overrides)
            });
        }
        if targets.len() > MAX_TARGETS {
            return Err(settings.failure(format!(
                "there are more than {MAX_TARGETS} charts and profiles; name fewer with `--chart`, or `[[chart]]` in the settings"
            )));
        }
    }
    Ok(targets)
}

/// The package that the flags name; or else those that the settings name; or else all that are found.
fn packages(
    tree: &Tree,
    settings: &Settings,
    overrides: &Overrides,
) -> Vec<(Package, PackageSettings)> {
    let mut configured: Vec<_> = settings
        .packages
        .iter()
        .map(|entry| (entry.package(), entry.clone()))
        .collect();
    if let Some(named) = &overrides.package {
        // A chart that the flags name keeps its settings.
        configured.retain(|(package, entry)| entry.path.is_some() && package == named);
        if configured.is_empty() {
            configured.push((named.clone(), PackageSettings::default()));
        }
    }
    if !configured.is_empty() {
        return configured;
    }
    let mut discovered = Package::discover(tree);
    if let Some(source) = &overrides.source {
        // CI often checks out the second repository inside the first.
        discovered.retain(|package| below(&package.name(), &source.path).is_none());
    }
    discovered
        .into_iter()
        .map(|package| (package, PackageSettings::default()))
        .collect()
}

/// The profile's settings go on top of the package's, and the flags on top of both.
fn target(
    package: &Package,
    settings: &PackageSettings,
    profile: &Profile,
    flags: &Overrides,
) -> Target {
    let namespace = first_of([&flags.namespace, &profile.namespace, &settings.namespace]);
    let install = Install {
        release: first_of([&flags.release, &settings.release]),
        namespace: namespace.unwrap_or_else(|| "default".to_owned()),
        values: [
            File::all_at(&settings.values),
            File::all_at(&profile.values),
            flags.values.clone(),
        ]
        .concat(),
        set: [&settings.set[..], &profile.set, &flags.set].concat(),
        kube_version: first_of([
            &flags.kube_version,
            &profile.kube_version,
            &settings.kube_version,
        ]),
        api_versions: [
            &settings.api_versions[..],
            &profile.api_versions,
            &flags.api_versions,
        ]
        .concat(),
    };
    let mut installers = settings.installers.clone();
    if let Some(user) = &flags.installer
        && installers.iter().all(|known| known.user != *user)
    {
        installers.push(Installer {
            user: user.clone(),
            ..Installer::default()
        });
    }
    Target {
        package: package.clone(),
        profile: profile.name.clone(),
        install,
        cluster: [File::all_at(&settings.cluster), flags.cluster.clone()].concat(),
        runs: [&settings.runs[..], &flags.runs].concat(),
        installers,
        origin: Origin::Head,
        is_discovered: false,
    }
}

/// An empty string is no choice.
fn first_of<const N: usize>(choices: [&Option<String>; N]) -> Option<String> {
    let mut given = choices.into_iter().flatten();
    given.find(|choice| !choice.is_empty()).cloned()
}

impl PackageSettings {
    /// The package's own settings are the profile `default`, unless a profile has that name.
    fn all_profiles(&self) -> Vec<Profile> {
        let mut profiles = self.profiles.clone();
        if profiles.iter().all(|it| it.name != DEFAULT_PROFILE) {
            let default = Profile {
                name: DEFAULT_PROFILE.into(),
                ..Profile::default()
            };
            profiles.insert(0, default);
        }
        profiles
    }
}
