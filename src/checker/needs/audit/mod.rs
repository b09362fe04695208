//! The requests that an API server's audit log shows, as needs. They work for code in any language.

mod accounts;
mod event;
mod log;

pub use accounts::Release;
pub use log::AuditLog;

use super::{Cause, Doubt, Doubts, Need, Scope};
use crate::checker::rbac::Account;
use crate::checker::source::Location;
use crate::checker::unchecked::{Unchecked, UncheckedKind};
use log::Places;

/// Every cluster has these, so a request in one is not just where a test happened to run.
const SYSTEM_NAMESPACES: [&str; 3] = ["kube-system", "kube-public", "kube-node-lease"];

struct Place {
    scope: Scope,
    doubts: Doubts,
}

impl AuditLog {
    /// An object's name is left out, since it often depends on the release or the test.
    pub fn needs(&self, release: &Release<'_>) -> Vec<Need> {
        let mut needs = Vec::new();
        for matched in accounts::match_callers(self, release) {
            for ((caller, permission), places) in &self.observed.requests {
                if caller != matched.caller {
                    continue;
                }
                for Place { scope, doubts } in places_in_release(places, &matched.account, release)
                {
                    needs.push(Need {
                        account: matched.account.clone(),
                        permission: permission.clone(),
                        scope,
                        name: None,
                        cause: Cause::Observed,
                        doubts: doubts | matched.doubts,
                        location: Location {
                            path: self.name.clone(),
                            line: None,
                        },
                        call_path: Vec::new(),
                    });
                }
            }
        }
        needs
    }

    /// What the report must say about the log itself, given all the packages that are checked.
    pub fn unchecked(&self, releases: &[Release<'_>]) -> Option<Unchecked> {
        let is_unused = releases
            .iter()
            .all(|release| accounts::match_callers(self, release).is_empty());
        let why = if self.observed.requests.is_empty() {
            "it has no request of a service account; check the audit policy"
        } else if is_unused {
            "none of its accounts is one of the package's; give the test run's release name with `--release`"
        } else if self.is_cut {
            "it stops in the middle of an entry, so the rest of the run is missing"
        } else {
            return None;
        };
        Some(Unchecked::new(
            UncheckedKind::File,
            format!("the audit log `{}`", self.name),
            why,
        ))
    }
}

/// Translates the namespaces of the test run into those of the release that is checked.
fn places_in_release(places: &Places, account: &Account, release: &Release<'_>) -> Vec<Place> {
    let certain = |scope| Place {
        scope,
        doubts: Doubts::NONE,
    };
    if places.at_cluster_scope {
        return vec![certain(Scope::Cluster)];
    }
    let mut translated = Vec::new();
    if places.in_own_namespace {
        translated.push(certain(Scope::Namespace(account.namespace.clone())));
    }
    let mut is_elsewhere = false;
    for namespace in &places.other_namespaces {
        let mut bindings = release.manifests.bindings.iter();
        let is_bound_there = *namespace != account.namespace
            && bindings.any(|binding| binding.namespace() == Some(namespace.as_str()));
        if is_bound_there || SYSTEM_NAMESPACES.contains(&namespace.as_str()) {
            translated.push(certain(Scope::Namespace(namespace.clone())));
        } else {
            is_elsewhere = true;
        }
    }
    // The test may have told the package about its namespace, through values that are not set here.
    if is_elsewhere {
        translated.push(certain(Scope::Unknown));
        translated.push(Place {
            scope: Scope::Cluster,
            doubts: Doubt::MaybeAllNamespaces.into(),
        });
    }
    translated
}
