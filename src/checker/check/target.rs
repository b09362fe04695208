//! A target is one package under one profile. This lists the targets that one revision asks for.

use super::request::Overrides;
use crate::checker::package::{self, Discovered, Failure, File, Install, Package, Standing};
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
    pub standing: Standing,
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
    for chosen in packages(tree, settings, overrides) {
        for profile in chosen.settings.all_profiles() {
            let target = Target {
                is_discovered,
                standing: chosen.standing,
                ..target(&chosen.package, &chosen.settings, &profile, overrides)
            };
            targets.extend(in_each_olm_mode(target, tree));
        }
        if targets
            .iter()
            .filter(|target| target.standing != Standing::Surplus)
            .count()
            > MAX_TARGETS
        {
            return Err(settings.failure(format!(
                "there are more than {MAX_TARGETS} charts and profiles; name fewer with `--chart`, or `[[chart]]` in the settings"
            )));
        }
    }
    for package in &overrides.charts_elsewhere {
        let settings = PackageSettings::default();
        targets.push(Target {
            is_discovered: true,
            ..target(package, &settings, &settings.all_profiles()[0], overrides)
        });
    }
    Ok(targets)
}

/// A bundle's other install modes are further profiles.
fn in_each_olm_mode(default: Target, tree: &Tree) -> Vec<Target> {
    let mut targets = vec![default.clone()];
    for mode in default.package.olm_modes(tree).into_iter().skip(1) {
        let mut target = default.clone();
        target.install.olm_mode = Some(mode);
        target.profile = match default.profile.as_str() {
            DEFAULT_PROFILE => mode.name().to_owned(),
            name => format!("{name} in {}", mode.name()),
        };
        targets.push(target);
    }
    targets
}

struct Chosen {
    package: Package,
    settings: PackageSettings,
    standing: Standing,
}

impl Chosen {
    fn named(package: Package, settings: PackageSettings) -> Self {
        Self {
            package,
            settings,
            standing: Standing::Main,
        }
    }
}

/// The package that the flags name; or else those that the settings name; or else all that are found.
fn packages(tree: &Tree, settings: &Settings, overrides: &Overrides) -> Vec<Chosen> {
    let mut configured = Vec::new();
    for entry in &settings.packages {
        configured.push(Chosen::named(
            entry.package().recognised(tree),
            entry.clone(),
        ));
    }
    if let Some(named) = &overrides.package {
        let named = named.clone().recognised(tree);
        // A package that the flags name keeps its settings.
        let is_plain = matches!(named, Package::Manifests(_));
        configured.retain(|chosen| !is_plain && chosen.package == named);
        if configured.is_empty() {
            configured.push(Chosen::named(named, PackageSettings::default()));
        }
    }
    if !configured.is_empty() {
        return configured;
    }
    let chosen = |Discovered { package, standing }| Chosen {
        package,
        settings: PackageSettings::default(),
        standing,
    };
    discover(tree, overrides).into_iter().map(chosen).collect()
}

fn discover(tree: &Tree, overrides: &Overrides) -> Vec<Discovered> {
    let mut discovered = package::discover(tree);
    if let Some(source) = &overrides.source {
        // CI often checks out the second repository inside the first.
        discovered.retain(|found| below(&found.package.name(), &source.path).is_none());
    }
    if overrides.is_about_helm() && discovered.iter().any(|found| found.package.is_chart()) {
        discovered.retain(|found| found.package.is_chart());
    }
    discovered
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
        is_namespace_assumed: namespace.is_none(),
        olm_mode: None,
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
        standing: Standing::Main,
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
        if profiles
            .iter()
            .all(|profile| profile.name != DEFAULT_PROFILE)
        {
            let default = Profile {
                name: DEFAULT_PROFILE.into(),
                ..Profile::default()
            };
            profiles.insert(0, default);
        }
        profiles
    }
}
