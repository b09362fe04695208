//! Inspects one target on one side: analyses the code that it runs, and applies the rules.

use super::load::{BaseObjects, Loaded, Objects};
use super::plan::Plan;
use super::sides::Side;
use super::target::{Origin, Target};
use super::unknowns;
use crate::checker::confidence;
use crate::checker::needs::CauseKind;
use crate::checker::needs::go::{Analysis, RbacMarker};
use crate::checker::package::{self, Failure};
use crate::checker::rbac::{Account, Binding};
use crate::checker::rules::{self, FixHints, Inspection};
use crate::checker::settings::RunsSetting;
use crate::checker::unchecked::{Unchecked, UncheckedKind};
use crate::checker::workload::Runs;

/// Any rule or object may give a finding, which takes several times as much memory as it does.
const MAX_PACKAGE_BYTES: usize = 32 << 20;

pub struct Inspector<'a, 't> {
    pub plan: &'a Plan<'a>,
    pub loaded: &'a Loaded<'t>,
    /// The target's place in `loaded.targets`.
    pub index: usize,
    pub side: Side,
}

/// A target whose objects could be loaded on the inspector's side.
pub struct Sibling<'a> {
    pub index: usize,
    pub target: &'a Target,
    pub objects: &'a Objects,
}

impl Inspector<'_, '_> {
    pub fn target(&self) -> &Target {
        self.loaded.targets[self.index].target
    }

    pub fn inspect(&self, objects: &Objects) -> Result<Inspection, Failure> {
        self.plan.budget.allow_more()?;
        let target = self.target();
        if objects.rendered.manifests.estimated_bytes > MAX_PACKAGE_BYTES {
            let why = format!(
                "its objects take more than {} MiB of memory, which is too much to check",
                MAX_PACKAGE_BYTES >> 20
            );
            return Err(Failure::in_file(&target.package.name(), why));
        }
        let settings = self.plan.settings.get(self.side);
        let mut analysis = self.analyse_code(objects)?;
        let hints = self.fix_hints(objects, std::mem::take(&mut analysis.markers));
        let input = rules::Input {
            package: &target.package,
            chart: &target.package.name(),
            profile: &target.profile,
            release: &objects.release,
            namespace: &objects.namespace,
            rendered: &objects.rendered,
            cluster: &objects.cluster,
            installers: &objects.installers,
            declared_needs: &settings.needs,
            prohibitions: &settings.prohibitions,
            settings_file: settings.origin.as_ref(),
            companions: self.loaded.companions.get(self.side),
            hints: &hints,
            is_base: self.side == Side::Base,
        };
        let settings_file = input.settings_location();
        let mut declared = self.declared_needs(objects, &settings_file);
        if !self.plan.is_exploring {
            declared.extend(self.observed_needs(objects));
        }
        let mut inspection = rules::inspect(&input, analysis, declared)?;
        unknowns::set_aside_placeholder_findings(&mut inspection, objects, input.chart);
        unknowns::doubt_for_unread_cluster(&mut inspection, objects);
        let unchecked = &mut inspection.unchecked;
        unchecked.extend(unrendered_parts(target, objects));
        unchecked.extend(self.needs_of_unrendered_packages(objects));
        unchecked.extend(self.prohibitions_of_unknown_accounts(objects, &settings_file));
        unchecked.extend(self.unusable_audit_logs());
        self.plan.budget.keep(inspection.estimated_bytes());
        Ok(inspection)
    }

    fn fix_hints(&self, objects: &Objects, mut markers: Vec<RbacMarker>) -> FixHints<'_> {
        // Nobody sees the fixes of the base's findings.
        if self.side == Side::Base {
            return FixHints::default();
        }
        // Another checkout's markers do not generate this one's roles.
        if self
            .plan
            .overrides
            .code_checkout(&self.target().package, self.side)
            .is_some()
        {
            markers.clear();
        }
        let base = match &self.loaded.targets[self.index].base {
            BaseObjects::Loaded(base) => Some(&base.rendered.manifests),
            _ => None,
        };
        let (tree, package) = (self.plan.input.head, &self.target().package);
        FixHints::read(tree, package, &objects.rendered.manifests, base, markers)
    }

    fn analyse_code(&self, objects: &Objects) -> Result<Analysis, Failure> {
        let (package, overrides) = (&self.target().package, self.plan.overrides);
        let program = match overrides.released_index(package) {
            Some(index) => self.loaded.released_code[index].get(self.side),
            None => self.loaded.code.get(self.side),
        };
        let mut analysis = program
            .analyse(&objects.rendered.manifests, &self.runs(objects))
            .map_err(|error| Failure::new(format!("{error:#}")))?;
        confidence::resolve_open_needs(&mut analysis, &objects.rendered.manifests);
        if !self.plan.settings.get(self.side).checks_owner_references() {
            analysis
                .needs
                .retain(|need| need.cause.kind() != CauseKind::OwnerReference);
        }
        unknowns::forget_placeholders(&mut analysis.needs);
        if let Some(source) = overrides.code_checkout(package, self.side) {
            for need in &mut analysis.needs {
                need.location.path = source.report_path(&need.location.path);
            }
        }
        Ok(analysis)
    }

    /// A `runs` that the head asks for must name a program of the head. Anywhere else the program
    /// may not exist yet, or any more, and is skipped.
    fn runs(&self, objects: &Objects) -> Vec<Runs> {
        let target = self.target();
        let must_exist = self.side == Side::Head && target.origin == Origin::Head;
        let trees = self.plan.input.trees();
        let code = self
            .plan
            .overrides
            .code_tree(&target.package, self.side, trees.get(self.side));
        let mut runs = Vec::new();
        for setting in &target.runs {
            let account = setting.account.in_release(&objects.namespace);
            // The flag applies to all discovered packages, and may be meant for another.
            if target.is_discovered && self.only_another_package_has(&account, objects) {
                continue;
            }
            if must_exist || package::exists(code, &setting.package) {
                runs.push(Runs {
                    account,
                    package: setting.package.clone(),
                    is_new: self.is_added_by_change(setting),
                });
            }
        }
        runs
    }

    fn is_added_by_change(&self, runs: &RunsSetting) -> bool {
        let Some(base) = &self.plan.settings.base else {
            return false;
        };
        let in_base = base.packages.iter().any(|old| old.runs.contains(runs));
        !in_base && !self.plan.overrides.runs.contains(runs)
    }

    fn only_another_package_has(&self, account: &Account, objects: &Objects) -> bool {
        let mut siblings = self.siblings();
        !mentions(objects, &account.name)
            && siblings.any(|other| mentions(other.objects, &account.name))
    }

    /// All targets that were loaded on this side, this one included.
    pub fn siblings(&self) -> impl Iterator<Item = Sibling<'_>> {
        let targets = self.loaded.targets.iter().enumerate();
        targets.filter_map(|(index, loaded)| {
            let objects = match (self.side, &loaded.head, &loaded.base) {
                (Side::Head, Ok(objects), _) => objects,
                (Side::Base, _, BaseObjects::Loaded(objects)) => objects.as_ref(),
                _ => return None,
            };
            Some(Sibling {
                index,
                target: loaded.target,
                objects,
            })
        })
    }
}

/// The accounts that a package creates or runs pods as.
pub fn accounts_of(objects: &Objects) -> impl Iterator<Item = &Account> {
    let manifests = &objects.rendered.manifests;
    let used = manifests.workloads.iter().map(|workload| &workload.account);
    manifests.accounts.iter().chain(used)
}

/// Whether an account with this name, in any namespace, is created, used or given a role.
pub fn mentions(objects: &Objects, name: &str) -> bool {
    let bindings = objects.rendered.manifests.bindings.iter();
    let mut bound = bindings
        .chain(&objects.cluster.bindings)
        .flat_map(Binding::accounts);
    accounts_of(objects).any(|account| account.name == name)
        || bound.any(|account| account.name == name)
}

fn unrendered_parts(target: &Target, objects: &Objects) -> Vec<Unchecked> {
    let package = target.package.name();
    let mut unchecked = Vec::new();
    for dependency in &objects.rendered.omitted {
        let what = format!("the dependency `{}` of `{package}`", dependency.name);
        unchecked.push(Unchecked::new(
            UncheckedKind::Dependency,
            what,
            &dependency.why,
        ));
    }
    for file in &objects.rendered.unread {
        let what = file.location.to_string();
        unchecked.push(Unchecked::new(UncheckedKind::File, what, &file.why));
    }
    unchecked
}
