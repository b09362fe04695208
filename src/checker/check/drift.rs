//! Says where another package already has the rule that one lacks. The usual case is a chart that
//! has not kept up with the role that controller-gen writes.

use super::inspect::InspectedTarget;
use super::load::Loaded;
use crate::checker::grants::{Access, Action, Grants, Holder};
use crate::checker::needs::Scope;
use crate::checker::rbac::Account;
use crate::checker::report::{DEFAULT_PROFILE, Finding};
use crate::checker::rules::{Inspection, Rule};

/// A package under its default profile.
struct Peer<'a> {
    name: String,
    inspection: &'a Inspection,
    grants: Grants<'a>,
}

struct Remark {
    target: usize,
    finding: usize,
    sentence: String,
}

/// The findings whose permission another package grants.
pub struct GrantedElsewhere(Vec<Remark>);

impl GrantedElsewhere {
    /// Both are indexes: of the target, and of the finding in its head.
    pub fn contains(&self, target: usize, finding: usize) -> bool {
        let mut remarks = self.0.iter();
        remarks.any(|remark| remark.target == target && remark.finding == finding)
    }
}

/// `inspected` has one entry for each of `loaded.targets`.
pub fn explain(loaded: &Loaded<'_>, inspected: &mut [InspectedTarget<'_>]) -> GrantedElsewhere {
    let remarks = remarks(loaded, inspected);
    for remark in &remarks {
        if let Ok(head) = &mut inspected[remark.target].head {
            head.findings[remark.finding].add_detail(&remark.sentence);
        }
    }
    GrantedElsewhere(remarks)
}

fn remarks(loaded: &Loaded<'_>, inspected: &[InspectedTarget<'_>]) -> Vec<Remark> {
    let mut remarks = Vec::new();
    if inspected.len() < 2 {
        return remarks;
    }
    let peers = peers(loaded, inspected);
    for (target, own) in inspected.iter().enumerate() {
        let Ok(head) = &own.head else {
            continue;
        };
        let name = own.target.package.name();
        for (index, finding) in head.findings.iter().enumerate() {
            for peer in peers.iter().filter(|peer| peer.name != name) {
                if let Some(file) = peer.file_that_grants(finding, head) {
                    remarks.push(Remark {
                        target,
                        finding: index,
                        sentence: sentence(&peer.name, file, &name),
                    });
                    break;
                }
            }
        }
    }
    remarks
}

fn sentence(peer: &str, file: &str, own: &str) -> String {
    if peer == file {
        return format!("`{peer}` grants this, and `{own}` does not.");
    }
    format!("`{peer}` grants this in `{file}`, and `{own}` does not.")
}

fn peers<'a>(loaded: &'a Loaded<'_>, inspected: &'a [InspectedTarget<'_>]) -> Vec<Peer<'a>> {
    let mut peers = Vec::new();
    for (loaded, inspected) in loaded.targets.iter().zip(inspected) {
        if let (Ok(objects), Ok(inspection)) = (&loaded.head, &inspected.head)
            && loaded.target.profile == DEFAULT_PROFILE
        {
            peers.push(Peer {
                name: loaded.target.package.name(),
                inspection,
                grants: Grants::new(&objects.rendered.manifests, &objects.cluster),
            });
        }
    }
    peers
}

impl Peer<'_> {
    /// The file of the role through which its account for the same program has what `finding` lacks.
    fn file_that_grants(&self, finding: &Finding, own: &Inspection) -> Option<&str> {
        let is_lack = matches!(
            finding.rule,
            Rule::MissingPermission
                | Rule::OwnerFinalizers
                | Rule::RoleEscalation
                | Rule::MarkerDrift
        );
        if !is_lack {
            return None;
        }
        let access = finding.about.access()?;
        let (Holder::Account(account), Action::Resource(permission)) =
            (&access.holder, &access.action)
        else {
            return None;
        };
        for program in &self.inspection.coverage {
            let mut own_programs = own.coverage.iter();
            let is_same_program =
                own_programs.any(|own| own.account == *account && own.package == program.package);
            if !is_same_program
                || !self
                    .inspection
                    .held
                    .allows(&moved(access, account, &program.account))
            {
                continue;
            }
            for bound in self.grants.rules_of(&program.account) {
                if bound.rule.allows_for_some_name(permission)
                    && let Some(role) = self.grants.role_header(bound.source)
                {
                    return Some(&role.origin.path);
                }
            }
        }
        None
    }
}

/// The same access for another package's account, which may be in another namespace.
fn moved(access: &Access, from: &Account, to: &Account) -> Access {
    let mut moved = access.clone();
    moved.holder = Holder::Account(to.clone());
    if access.namespace() == Some(from.namespace.as_str()) {
        moved.scope = Scope::Namespace(to.namespace.clone());
    }
    moved
}
