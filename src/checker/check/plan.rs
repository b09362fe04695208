//! Stage 1: decides what to check. A change is checked under its own settings and the base's too,
//! so that it cannot shrink its own check.

use super::audit_logs::AuditLogs;
use super::budget::Budget;
use super::request::{Input, Overrides};
use super::sides::{Side, Sides};
use super::target::{Origin, Target, targets_of};
use crate::checker::package::{self, Failure, File, Standing};
use crate::checker::report::DEFAULT_PROFILE;
use crate::checker::settings::{self, Settings};
use crate::checker::source::Tree;
use crate::checker::unchecked::{Unchecked, UncheckedKind};

pub struct Plan<'a> {
    pub input: &'a Input<'a>,
    pub overrides: &'a Overrides,
    pub budget: Budget,
    pub settings: Sides<Settings>,
    pub audit_logs: AuditLogs,
    /// The targets are modes that `--explore` found, and that no audit log was recorded in.
    pub is_exploring: bool,
    pub targets: Vec<Target>,
    pub unchecked: Vec<Unchecked>,
}

impl<'a> Plan<'a> {
    pub fn new(input: &'a Input<'a>, overrides: &'a Overrides) -> Result<Self, Failure> {
        let head = settings_of(input.head, input, overrides)?;
        let mut plan = Self {
            input,
            overrides,
            targets: targets_of(input.head, &head, overrides)?,
            audit_logs: AuditLogs::of_head(input.head, &head)?,
            budget: Budget::starting_now(None),
            settings: Sides { head, base: None },
            unchecked: Vec::new(),
            is_exploring: false,
        };
        if let Some(base) = input.base {
            let settings = plan.read_base_settings(base);
            plan.inherit_targets(base, &settings);
            plan.audit_logs.add_base(base, &settings);
            plan.inherit_settings(settings);
        }
        plan.set_aside_surplus();
        Ok(plan)
    }

    /// The default profile of the packages that one cluster would have. Discovered charts may be
    /// installed together, but each other package is an alternative to all the rest.
    pub fn installed_together(&self) -> Vec<&Target> {
        let mut targets: Vec<&Target> = Vec::new();
        for target in &self.targets {
            let is_alternative = target.is_discovered && !target.package.is_chart();
            if target.profile == DEFAULT_PROFILE && (targets.is_empty() || !is_alternative) {
                targets.push(target);
            }
        }
        targets
    }

    fn set_aside_surplus(&mut self) {
        let surplus = self
            .targets
            .extract_if(.., |target| target.standing == Standing::Surplus);
        let mut names: Vec<String> = surplus.map(|target| target.package.name()).collect();
        names.dedup();
        if !names.is_empty() {
            self.unchecked.push(Unchecked {
                in_base: self.input.base.is_some(),
                ..Unchecked::new(
                    UncheckedKind::OtherPackage,
                    format!("`{}`", names.join("`, `")),
                    "only the first few packages of a kind are checked, unless `[[chart]]` in the settings names them",
                )
            });
        }
    }

    fn read_base_settings(&self, base: &Tree) -> Settings {
        let read = |tree| settings_of(tree, self.input, self.overrides);
        // A change must be able to repair settings that are broken in the base.
        let mut settings = read(base).unwrap_or_else(|_| self.settings.head.clone());
        // An author chooses the merge base, and must not escape a prohibition by starting from before it.
        if let Some(tip) = self.input.base_tip
            && let Ok(newest) = read(tip)
        {
            settings.prohibitions.extend(newest.prohibitions);
            settings.fail_on = settings.fail_on.max(newest.fail_on);
            settings.explore |= newest.explore;
        }
        settings
    }

    fn inherit_settings(&mut self, mut base: Settings) {
        let head = &mut self.settings.head;
        head.prohibitions.extend(base.prohibitions.iter().cloned());
        head.fail_on = head.fail_on.max(base.fail_on);
        head.explore |= base.explore;
        let is_on = head.checks_owner_references() || base.checks_owner_references();
        head.owner_references = Some(is_on);
        base.owner_references = Some(is_on);
        self.settings.base = Some(base);
    }

    /// Adds the targets that the base has and the head does not.
    fn inherit_targets(&mut self, base: &Tree, settings: &Settings) {
        let mut removed = Vec::new();
        for target in targets_of(base, settings, self.overrides).unwrap_or_default() {
            match target.package.in_other_revision(base, self.input.head) {
                Some(package) => self.inherit_target(Target { package, ..target }),
                None => removed.push(target.package.name()),
            }
        }
        removed.dedup();
        for name in removed {
            // If the head's settings still name the package, it fails to render instead.
            if self
                .targets
                .iter()
                .all(|target| target.package.name() != name)
            {
                self.unchecked.push(Unchecked::lost(
                    UncheckedKind::Package,
                    format!("`{name}`"),
                    "this change removes it, or moves it to a folder that is not searched. If it \
                     has moved, name it with `[[chart]]` in the settings",
                ));
            }
        }
    }

    fn inherit_target(&mut self, mut old: Target) {
        let head = self.input.head;
        let Some(own) = self
            .targets
            .iter_mut()
            .find(|target| target.has_same_objects_as(&old))
        else {
            old.origin = if self
                .targets
                .iter()
                .any(|target| target.has_same_name_as(&old))
            {
                Origin::RedefinedByChange
            } else {
                Origin::RemovedByChange
            };
            old.profile += " (base)";
            self.targets.push(old);
            return;
        };
        // A change cannot soften its own check by making a package look like a copy.
        own.standing = own.standing.min(old.standing);
        // If the change deletes a program or an installer's file, there is nothing left to check.
        let code = self.overrides.code_tree(&old.package, Side::Head, head);
        old.runs
            .retain(|runs| !own.runs.contains(runs) && package::exists(code, &runs.package));
        old.installers.retain(|installer| {
            let is_known = own
                .installers
                .iter()
                .any(|known| known.user == installer.user);
            let mut files = installer.cluster.iter();
            !is_known && files.all(|path| package::exists(head, path))
        });
        own.runs.extend(old.runs);
        own.installers.extend(old.installers);
    }
}

fn settings_of(tree: &Tree, input: &Input<'_>, overrides: &Overrides) -> Result<Settings, Failure> {
    let own = match &overrides.config {
        None => Settings::read(tree, settings::FILE)?,
        Some(File::External(file)) => Some(Settings::parse(&file.name, &file.text)?),
        Some(File::InRepository(path)) if tree.entry(path).is_some() => Settings::read(tree, path)?,
        // The change adds the file, so the base is checked under it too.
        Some(File::InRepository(path)) => Settings::read(input.head, path)?,
    };
    let settings = own.or_else(|| input.fallback.cloned()).unwrap_or_default();
    settings.validate()?;
    Ok(settings)
}
