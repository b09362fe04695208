//! Stage 3: analyses the code that each target runs, and applies the rules, on each side.

use rayon::prelude::*;

use super::load::{BaseObjects, Loaded, LoadedTarget, Objects};
use super::plan::Plan;
use super::sides::Side;
use super::target::{Origin, Target};
use super::unknowns;
use crate::checker::confidence;
use crate::checker::needs::audit::{AuditLog, Release};
use crate::checker::needs::go::{Analysis, RbacMarker};
use crate::checker::needs::{CauseKind, Need};
use crate::checker::package::{self, Failure, Install};
use crate::checker::rbac::{Account, Binding};
use crate::checker::rules::{self, FixHints, Inspection};
use crate::checker::settings::RunsSetting;
use crate::checker::source::Location;
use crate::checker::unchecked::{Unchecked, UncheckedKind};
use crate::checker::workload::Runs;

pub struct InspectedTarget<'a> {
    pub target: &'a Target,
    pub head: Result<Inspection, Failure>,
    pub base: BaseInspection,
    /// It was discovered, and turned out to install other software.
    pub is_foreign: bool,
    /// It was discovered, and is a generated or pinned copy of another package.
    pub may_lag: bool,
}

pub enum BaseInspection {
    /// The check has no base.
    NoBase,
    /// It is empty for a package that the change adds.
    Inspected(Inspection),
    Failed {
        failure: Failure,
        /// The base's code checked against the head's package, if that was possible.
        old_code: Option<Inspection>,
    },
}

/// Runs in the current thread pool.
pub fn inspect<'a>(plan: &Plan<'_>, loaded: &Loaded<'a>) -> Vec<InspectedTarget<'a>> {
    let targets = loaded.targets.par_iter().enumerate().with_max_len(1);
    let inspected = targets.map(|(index, target)| {
        let inspector = |side| Inspector {
            plan,
            loaded,
            index,
            side,
        };
        let (head, base) = rayon::join(
            || inspect_head(&inspector(Side::Head), target),
            || inspect_base(&inspector(Side::Base), target),
        );
        InspectedTarget {
            target: target.target,
            head,
            base,
            is_foreign: false,
            may_lag: false,
        }
    });
    inspected.collect()
}

fn inspect_head(
    inspector: &Inspector<'_, '_>,
    target: &LoadedTarget<'_>,
) -> Result<Inspection, Failure> {
    match &target.head {
        Ok(objects) => inspector.inspect(objects),
        Err(failure) => Err(failure.clone()),
    }
}

fn inspect_base(inspector: &Inspector<'_, '_>, target: &LoadedTarget<'_>) -> BaseInspection {
    match &target.base {
        BaseObjects::NoBase => BaseInspection::NoBase,
        BaseObjects::NewPackage => BaseInspection::Inspected(Inspection::default()),
        BaseObjects::Loaded(objects) => match inspector.inspect(objects) {
            Ok(inspection) => BaseInspection::Inspected(inspection),
            Err(failure) => BaseInspection::Failed {
                failure,
                old_code: None,
            },
        },
        BaseObjects::Failed(failure) => BaseInspection::Failed {
            failure: failure.clone(),
            old_code: match &target.head {
                Ok(head_objects) => inspector.inspect(head_objects).ok(),
                Err(_) => None,
            },
        },
    }
}

/// Inspects one target on one side.
struct Inspector<'a, 't> {
    plan: &'a Plan<'a>,
    loaded: &'a Loaded<'t>,
    /// The target's place in `loaded.targets`.
    index: usize,
    side: Side,
}

/// A target whose objects could be loaded on the inspector's side.
struct Sibling<'a> {
    index: usize,
    target: &'a Target,
    objects: &'a Objects,
}

impl Inspector<'_, '_> {
    fn target(&self) -> &Target {
        self.loaded.targets[self.index].target
    }

    fn inspect(&self, objects: &Objects) -> Result<Inspection, Failure> {
        self.plan.budget.allow_more()?;
        let target = self.target();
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

    fn declared_needs(&self, objects: &Objects, settings_file: &Location) -> Vec<Need> {
        let namespace = &objects.namespace;
        let declarations = self.plan.settings.get(self.side).needs.iter();
        declarations
            .flat_map(|declaration| declaration.needs(namespace, settings_file))
            .filter(|need| self.must_meet_needs_of(&need.account, objects))
            .collect()
    }

    fn audit_logs(&self) -> impl Iterator<Item = &AuditLog> {
        let of_settings = self.plan.audit_logs.of(self.side);
        of_settings.chain(&self.plan.overrides.audit_logs)
    }

    fn release<'o>(&self, target: &Target, objects: &'o Objects) -> Release<'o> {
        let tree = self.plan.input.head;
        Release {
            manifests: &objects.rendered.manifests,
            name: &objects.release,
            chart: target.package.release_name(&Install::default(), tree),
        }
    }

    fn observed_needs(&self, objects: &Objects) -> Vec<Need> {
        let logs = self.audit_logs();
        logs.flat_map(|log| log.needs(&self.release(self.target(), objects)))
            .collect()
    }

    fn unusable_audit_logs(&self) -> Vec<Unchecked> {
        let mut unchecked = Vec::new();
        for log in self.audit_logs() {
            let releases = self
                .siblings()
                .map(|other| self.release(other.target, other.objects));
            unchecked.extend(log.unchecked(&releases.collect::<Vec<_>>()));
        }
        unchecked
    }

    /// A `[[need]]` is for the packages that have its account. If none does, the first package
    /// takes it, so that it is still reported.
    fn must_meet_needs_of(&self, account: &Account, objects: &Objects) -> bool {
        if accounts_of(objects).any(|own| own == account) {
            return true;
        }
        let is_first_package = match self.siblings().next() {
            Some(first) => first.target.package == self.target().package,
            None => true,
        };
        let belongs_to_another = self.siblings().any(|other| {
            other.index != self.index
                && accounts_of(other.objects).any(|it| it.name == account.name)
        });
        is_first_package && !belongs_to_another && self.all_packages_rendered()
    }

    fn all_packages_rendered(&self) -> bool {
        self.loaded.targets.iter().all(|it| it.head.is_ok())
    }

    /// A `[[need]]` that no package takes may be for one that did not render.
    fn needs_of_unrendered_packages(&self, objects: &Objects) -> Vec<Unchecked> {
        let mut unchecked = Vec::new();
        if self.all_packages_rendered() {
            return unchecked;
        }
        for declaration in &self.plan.settings.get(self.side).needs {
            let account = declaration.account.in_release(&objects.namespace);
            let mut known = self.siblings().flat_map(|it| accounts_of(it.objects));
            if !known.any(|it| it.name == account.name) {
                unchecked.push(Unchecked::new(
                    UncheckedKind::Account,
                    format!("the needs declared for `{}`", account.name),
                    "no chart that renders has this account",
                ));
            }
        }
        unchecked
    }

    fn prohibitions_of_unknown_accounts(
        &self,
        objects: &Objects,
        settings_file: &Location,
    ) -> Vec<Unchecked> {
        let namespace = &objects.namespace;
        let mut unchecked = Vec::new();
        for prohibition in &self.plan.settings.get(self.side).prohibitions {
            for Need {
                account, location, ..
            } in prohibition.needs(namespace, settings_file)
            {
                if !self
                    .siblings()
                    .any(|it| mentions(it.objects, &account.name))
                {
                    unchecked.push(Unchecked::new(
                        UncheckedKind::Prohibition,
                        format!("the prohibition at {location}"),
                        format!("no chart has the account `{account}`; is it misspelt?"),
                    ));
                }
            }
        }
        unchecked
    }

    /// All targets that were loaded on this side, this one included.
    fn siblings(&self) -> impl Iterator<Item = Sibling<'_>> {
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
fn accounts_of(objects: &Objects) -> impl Iterator<Item = &Account> {
    let manifests = &objects.rendered.manifests;
    let used = manifests.workloads.iter().map(|workload| &workload.account);
    manifests.accounts.iter().chain(used)
}

/// Whether an account with this name, in any namespace, is created, used or given a role.
fn mentions(objects: &Objects, name: &str) -> bool {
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
