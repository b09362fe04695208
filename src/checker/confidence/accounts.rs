//! Doubts about an account as a whole.
//!
//! A published chart works for its users. So if an account seems to lack a great deal, it is more
//! likely that the wrong program, or the wrong part of one, was analysed.

use std::collections::BTreeSet;

use super::severity::Severity;
use crate::checker::grants::{Grant, parent_resource};
use crate::checker::needs::Doubt;
use crate::checker::rbac::{Account, Permission};
use crate::checker::unchecked::{Unchecked, UncheckedKind};

/// The most resources on which one account is believed to lack permissions.
const MAX_LACKING_RESOURCES: usize = 8;
/// With this many granted resources that the code never uses, the role seems meant for other code.
const MIN_UNUSED_RESOURCES: usize = 3;

/// A permission that an account's code needs and does not have.
#[derive(Clone, Copy)]
pub struct Lack<'a> {
    pub permission: &'a Permission,
    pub severity: Severity,
    pub kind: LackKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LackKind {
    /// The code makes the request. Only this kind is a sign that the role is for other code.
    Call,
    /// It is only needed to write a role that grants it.
    Escalation,
    /// The account has it in another namespace than the one in which it is needed.
    OtherNamespace,
}

/// The conclusion that an account's grants do not fit the program that was analysed for it.
#[derive(Debug)]
pub struct PoorFit {
    lacking_resources: usize,
    /// The most severe findings that are doubted.
    doubts_up_to: Severity,
    /// The program's own calls fit, so only the other kinds of lack are doubted.
    spares_calls: bool,
}

/// `base_lacks` is `None` if there is no base, or if it could not be checked. `grants` may include
/// those of other accounts.
pub fn check_fit(
    account: &Account,
    lacks: &[Lack<'_>],
    base_lacks: Option<&[Lack<'_>]>,
    grants: &[Grant],
) -> Option<PoorFit> {
    let lacking_resources = count_resources(lacks, Severity::Warning);
    if lacking_resources <= MAX_LACKING_RESOURCES {
        return None;
    }
    // The program fitted the account at the base, so it is the change that broke them.
    if let Some(base_lacks) = base_lacks
        && count_resources(base_lacks, Severity::Warning) <= MAX_LACKING_RESOURCES
    {
        return None;
    }
    let is_role_for_other_code = count_resources(lacks, Severity::Error) > MAX_LACKING_RESOURCES
        && count_unused_resources(account, grants) >= MIN_UNUSED_RESOURCES;
    let doubts_up_to = if is_role_for_other_code {
        Severity::Error
    } else {
        Severity::Warning
    };
    let mut calls = lacks.to_vec();
    calls.retain(|lack| lack.kind == LackKind::Call);
    Some(PoorFit {
        lacking_resources,
        spares_calls: count_resources(&calls, Severity::Warning) <= MAX_LACKING_RESOURCES,
        doubts_up_to,
    })
}

impl PoorFit {
    /// The doubt that this casts on one of the account's findings, if any.
    pub fn doubt_about(&self, lack: Lack<'_>) -> Option<Doubt> {
        if lack.severity == Severity::Note || lack.severity > self.doubts_up_to {
            return None;
        }
        if self.spares_calls && lack.kind == LackKind::Call {
            return None;
        }
        Some(Doubt::WrongProgram)
    }

    /// What the report says if a finding was doubted.
    pub fn unchecked(&self, account: &Account) -> Unchecked {
        let why = format!(
            "it seems to lack permissions on {} resources, so it may not run the program that was \
             analysed, and the doubtful findings are only notes; name its program with \
             `--runs {account}=PACKAGE`",
            self.lacking_resources
        );
        Unchecked::new(
            UncheckedKind::Account,
            format!("what `{account}` needs"),
            why,
        )
    }
}

fn count_resources(lacks: &[Lack<'_>], at_least: Severity) -> usize {
    let mut resources = BTreeSet::new();
    for Lack {
        permission,
        severity,
        ..
    } in lacks
    {
        // Few clusters enforce `finalizers`, so a working chart may well lack all of them.
        if *severity >= at_least && !permission.resource.ends_with("/finalizers") {
            resources.insert((&permission.group, parent_resource(&permission.resource)));
        }
    }
    resources.len()
}

/// The number of resources on which the account has grants, none of which any line needs.
fn count_unused_resources(account: &Account, grants: &[Grant]) -> usize {
    let mut granted = BTreeSet::new();
    let mut used = BTreeSet::new();
    for grant in grants {
        if !grant.access.holder.is_account(account) {
            continue;
        }
        let action = &grant.access.action;
        let resource = (action.group(), parent_resource(action.resource()));
        granted.insert(resource);
        if !grant.evidence.is_empty() {
            used.insert(resource);
        }
    }
    granted.len() - used.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_role_that_the_code_writes_casts_no_doubt_on_its_calls() {
        let permissions: Vec<_> = (0..10)
            .map(|index| Permission::new("get", "", format!("kind{index}").as_str()))
            .collect();
        let mut lacks = Vec::new();
        for (index, permission) in permissions.iter().enumerate() {
            lacks.push(Lack {
                permission,
                severity: Severity::Warning,
                kind: if index == 0 {
                    LackKind::Call
                } else {
                    LackKind::Escalation
                },
            });
        }
        let fit = check_fit(&Account::new("ops", "app"), &lacks, None, &[]).unwrap();
        assert_eq!(fit.doubt_about(lacks[0]), None);
        assert_eq!(fit.doubt_about(lacks[1]), Some(Doubt::WrongProgram));
    }
}
