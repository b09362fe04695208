//! The need to write a custom resource's status, as far as the grants suggest it.

use crate::checker::grants::Grants;
use crate::checker::needs::{Need, implied};
use crate::checker::package::Crd;
use crate::checker::rbac::BoundRule;

/// If no workload may write a CRD's status, then those that may update the resource probably
/// need to.
pub fn implied_status_needs(grants: &Grants<'_>) -> Vec<Need> {
    let accounts: Vec<_> = implied::long_running_accounts(grants.manifests)
        .into_iter()
        .map(|account| (account, grants.rules_of(account)))
        .collect();

    let mut needs = Vec::new();
    for crd in &grants.manifests.crds {
        if !crd.subresources.iter().any(|name| name == "status") {
            continue;
        }
        let has_status_writer = accounts.iter().any(|(_, rules)| {
            allows(rules, "update", crd, "status") || allows(rules, "patch", crd, "status")
        });
        if has_status_writer {
            continue;
        }
        for (account, rules) in &accounts {
            if allows(rules, "update", crd, "") {
                needs.push(implied::status_need(account, crd, grants.manifests));
            }
        }
    }
    needs
}

fn allows(rules: &[BoundRule<'_>], verb: &str, crd: &Crd, subresource: &str) -> bool {
    rules.iter().any(|bound| {
        bound.rule.has_verb(verb)
            && bound.rule.has_group(&crd.group)
            && bound.rule.has_resource(&crd.plural, subresource)
    })
}
