//! Applies every rule to one package under one profile.

use std::collections::BTreeSet;

use super::Rule;
use super::context::{Context, Input};
use super::finding::{About, Finding};
use super::installer::InstallerRoles;
use crate::checker::confidence::{self, Experiment, HiddenRule, Lack, LackKind, Unconfirmed};
use crate::checker::grants::{Access, Action, Grant, Grants, Held, Listing};
use crate::checker::needs::go::{Analysis, Coverage};
use crate::checker::needs::{Doubt, Need, Scope};
use crate::checker::package::Failure;
use crate::checker::rbac::Account;
use crate::checker::unchecked::{Unchecked, UnreadAccount};
use crate::checker::workload::Confirmation;

const BYTES_PER_FINDING: usize = 6000;
const BYTES_PER_NEED: usize = 600;
const BYTES_PER_GRANT: usize = 400;

/// All that was learnt about one package under one profile.
#[derive(Default)]
pub struct Inspection {
    pub findings: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
    pub unread: Vec<UnreadAccount>,
    pub held: Held,
    pub grants: Listing<Grant>,
    pub needs: Vec<Need>,
    pub coverage: Vec<Coverage>,
    pub installers: Vec<InstallerRoles>,
    /// Their findings are not lowered until [`Self::doubt_accounts`] is called.
    pub unconfirmed: Vec<Unconfirmed>,
    /// Their findings are not lowered until [`Self::settle`] is called.
    pub hidden_rules: Vec<HiddenRule>,
}

/// `analysis` is of the code that the package runs, and `declared` has the `[[need]]`s that the
/// package must meet.
pub fn inspect(
    input: &Input<'_>,
    mut analysis: Analysis,
    declared: Vec<Need>,
) -> Result<Inspection, Failure> {
    let grants = Grants::new(&input.rendered.manifests, input.cluster);
    let held = Held::of(&grants, input.chart)?;
    let unconfirmed = confidence::confirm_programs(&mut analysis, &declared, &grants);
    for account in &unconfirmed {
        analysis.unchecked.push(account.unchecked());
    }
    let context = Context::new(input, &grants, analysis, declared);
    let mut findings = Vec::new();
    for rule in Rule::ALL {
        findings.extend((rule.definition().check)(&context));
    }
    let listed_grants = if input.is_base {
        Listing::default()
    } else {
        held.list(&context.analysis.needs)
    };
    Ok(Inspection {
        findings,
        hidden_rules: context.gaps.iter().filter_map(HiddenRule::of).collect(),
        unread: super::unread::accounts(&context),
        unchecked: context.analysis.unchecked,
        held,
        grants: listed_grants,
        needs: context.analysis.needs,
        coverage: context.analysis.coverage,
        installers: context
            .installers
            .into_iter()
            .map(|check| check.roles)
            .collect(),
        unconfirmed,
    })
}

impl Inspection {
    /// Roughly the memory that this takes, along with its part of a report.
    pub fn estimated_bytes(&self) -> usize {
        self.findings.len() * BYTES_PER_FINDING
            + (self.needs.len() + self.unchecked.len()) * BYTES_PER_NEED
            + self.grants.entries.len() * BYTES_PER_GRANT
    }

    pub fn finding_of(&self, hidden: &HiddenRule) -> Option<&Finding> {
        let mut findings = self.findings.iter();
        findings.find(|finding| finding.about.access() == Some(&hidden.access))
    }

    /// Says in the rule's finding what the value does, and lowers the finding if that excuses it.
    pub fn settle(&mut self, hidden: &HiddenRule, experiments: &[Experiment<'_>]) {
        let Some(caveat) = hidden.judge(experiments) else {
            return;
        };
        for finding in &mut self.findings {
            if finding.about.access() == Some(&hidden.access) {
                finding.add_caveat(&caveat);
            }
        }
    }

    /// Lowers the findings of each account that may not run the code that was analysed for it.
    pub fn doubt_accounts(&mut self, base: Option<&Inspection>) {
        for unconfirmed in std::mem::take(&mut self.unconfirmed) {
            if base.is_some_and(|base| base.confirms(&unconfirmed)) {
                self.confirm_by_base(&unconfirmed);
            } else {
                self.doubt_unconfirmed(&unconfirmed, base);
            }
        }
        self.doubt_poor_fits(base);
        self.doubt_other_credentials(base);
    }

    /// If a call may use either of two clients, and the account has never had anything to do with
    /// its resource, it is usually the other client's.
    fn doubt_other_credentials(&mut self, base: Option<&Inspection>) {
        for finding in &mut self.findings {
            let Some(access) = finding.about.access() else {
                continue;
            };
            if finding.doubts.contains(Doubt::MaybeOtherCredentials)
                && !self.held.allows_any_verb(access)
                && !was_granted(finding, base)
            {
                finding.add_doubts(Doubt::ProbablyOtherCredentials);
            }
        }
    }

    fn confirms(&self, unconfirmed: &Unconfirmed) -> bool {
        unconfirmed.packages.iter().all(|package| {
            self.coverage.iter().any(|program| {
                program.account == unconfirmed.account
                    && program.package == *package
                    && program.confirmed_by.is_some()
            })
        })
    }

    fn confirm_by_base(&mut self, unconfirmed: &Unconfirmed) {
        let unchecked = unconfirmed.unchecked();
        self.unchecked.retain(|entry| *entry != unchecked);
        for program in &mut self.coverage {
            if program.account == unconfirmed.account && program.confirmed_by.is_none() {
                program.confirmed_by = Some(Confirmation::Base);
            }
        }
    }

    fn doubt_unconfirmed(&mut self, unconfirmed: &Unconfirmed, base: Option<&Inspection>) {
        for finding in &mut self.findings {
            if let Some(lack) = as_lack(finding, &unconfirmed.account, &self.held)
                && unconfirmed.doubts(lack.permission)
                && !was_granted(finding, base)
            {
                finding.add_doubts(Doubt::UnconfirmedProgram);
            }
        }
    }

    fn doubt_poor_fits(&mut self, base: Option<&Inspection>) {
        let mut accounts = BTreeSet::new();
        for program in &self.coverage {
            if program.confirmed_by != Some(Confirmation::Runs) {
                accounts.insert(&program.account);
            }
        }
        for account in accounts {
            let lacks = self.lacks_of(account);
            let base_lacks = base.map(|base| base.lacks_of(account));
            let Some(poor_fit) =
                confidence::check_fit(account, &lacks, base_lacks.as_deref(), &self.grants.entries)
            else {
                continue;
            };
            let mut was_doubted = false;
            for finding in &mut self.findings {
                if let Some(lack) = as_lack(finding, account, &self.held)
                    && let Some(doubt) = poor_fit.doubt_about(lack)
                    && !was_granted(finding, base)
                {
                    finding.add_doubts(doubt);
                    was_doubted = true;
                }
            }
            if was_doubted {
                self.unchecked.push(Unchecked {
                    // An account is only doubted if it fitted as poorly at the base.
                    in_base: base.is_some(),
                    ..poor_fit.unchecked(account)
                });
            }
        }
    }

    fn lacks_of(&self, account: &Account) -> Vec<Lack<'_>> {
        let findings = self.findings.iter();
        findings
            .filter_map(|finding| as_lack(finding, account, &self.held))
            .collect()
    }
}

/// If the base granted what the finding asks for, that grant confirms the need.
fn was_granted(finding: &Finding, base: Option<&Inspection>) -> bool {
    match (finding.about.access(), base) {
        (Some(access), Some(base)) => base.held.allows(access),
        _ => false,
    }
}

/// `None` unless the finding is about something that this account's code does.
fn as_lack<'a>(finding: &'a Finding, account: &Account, held: &Held) -> Option<Lack<'a>> {
    let About::Access(access) = &finding.about else {
        return None;
    };
    let Action::Resource(permission) = &access.action else {
        return None;
    };
    if !access.holder.is_account(account) || finding.call_path.is_empty() {
        return None;
    }
    let kind = if finding.rule == Rule::RoleEscalation {
        LackKind::Escalation
    } else if is_held_in_other_namespace(access, held) {
        LackKind::OtherNamespace
    } else {
        LackKind::Call
    };
    Some(Lack {
        permission,
        severity: finding.severity,
        kind,
    })
}

fn is_held_in_other_namespace(missing: &Access, held: &Held) -> bool {
    if !matches!(missing.scope, Scope::Namespace(_)) {
        return false;
    }
    held.allows(&Access {
        scope: Scope::Unknown,
        ..missing.clone()
    })
}
