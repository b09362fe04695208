//! Gives each target its share of what the settings declare and the audit logs show.

use super::inspector::{Inspector, accounts_of, mentions};
use super::load::Objects;
use super::target::Target;
use crate::checker::needs::Need;
use crate::checker::needs::audit::{AuditLog, Release};
use crate::checker::package::Install;
use crate::checker::rbac::Account;
use crate::checker::source::Location;
use crate::checker::unchecked::{Unchecked, UncheckedKind};

impl Inspector<'_, '_> {
    pub fn declared_needs(&self, objects: &Objects, settings_file: &Location) -> Vec<Need> {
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

    pub fn observed_needs(&self, objects: &Objects) -> Vec<Need> {
        let logs = self.audit_logs();
        logs.flat_map(|log| log.needs(&self.release(self.target(), objects)))
            .collect()
    }

    pub fn unusable_audit_logs(&self) -> Vec<Unchecked> {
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
                && accounts_of(other.objects).any(|own| own.name == account.name)
        });
        is_first_package && !belongs_to_another && self.all_packages_rendered()
    }

    fn all_packages_rendered(&self) -> bool {
        self.loaded.targets.iter().all(|target| target.head.is_ok())
    }

    /// A `[[need]]` that no package takes may be for one that did not render.
    pub fn needs_of_unrendered_packages(&self, objects: &Objects) -> Vec<Unchecked> {
        let mut unchecked = Vec::new();
        if self.all_packages_rendered() {
            return unchecked;
        }
        for declaration in &self.plan.settings.get(self.side).needs {
            let account = declaration.account.in_release(&objects.namespace);
            let mut known = self.siblings().flat_map(|other| accounts_of(other.objects));
            if !known.any(|known| known.name == account.name) {
                unchecked.push(Unchecked::new(
                    UncheckedKind::Account,
                    format!("the needs declared for `{}`", account.name),
                    "no package that renders has this account",
                ));
            }
        }
        unchecked
    }

    pub fn prohibitions_of_unknown_accounts(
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
                    .any(|other| mentions(other.objects, &account.name))
                {
                    unchecked.push(Unchecked::new(
                        UncheckedKind::Prohibition,
                        format!("the prohibition at {location}"),
                        format!("no package has the account `{account}`; is it misspelt?"),
                    ));
                }
            }
        }
        unchecked
    }
}
