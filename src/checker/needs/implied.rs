//! What a chart's own objects suggest that its workloads need. These needs stand in for those of
//! code that cannot be analysed.

use std::collections::BTreeSet;

use super::{Cause, Doubt, Need, Scope};
use crate::checker::package::{ApiService, Container, Crd, Manifests, Workload, placeholder};
use crate::checker::rbac::{Account, Permission};
use crate::checker::source::Location;

pub fn needs(manifests: &Manifests) -> Vec<Need> {
    let mut needs = Vec::new();
    for workload in long_running_workloads(manifests) {
        needs.extend(leader_election_needs(workload));
    }
    for api in &manifests.api_services {
        for account in &api.accounts {
            needs.extend(delegation_needs(api, account));
        }
    }
    needs
}

/// The accounts that may run a controller.
pub fn long_running_accounts(manifests: &Manifests) -> BTreeSet<&Account> {
    long_running_workloads(manifests)
        .map(|workload| &workload.account)
        .collect()
}

fn long_running_workloads(manifests: &Manifests) -> impl Iterator<Item = &Workload> {
    let workloads = manifests.workloads.iter();
    workloads.filter(|workload| !matches!(workload.kind.as_str(), "Job" | "CronJob" | "Pod"))
}

/// The need that the account has if it is the controller of this CRD.
pub fn status_need(account: &Account, crd: &Crd, manifests: &Manifests) -> Need {
    let crd_name = format!("{}.{}", crd.plural, crd.group);
    let origin = match manifests
        .objects
        .iter()
        .find(|object| object.name == crd_name)
    {
        Some(object) => object.origin.clone(),
        None => Location::default(),
    };
    let permission = Permission::new("update", &crd.group, format!("{}/status", crd.plural));
    let cause = Cause::ImpliedStatus {
        resource: crd.plural.clone(),
    };
    need(account, permission, &cause, &origin)
}

fn need(account: &Account, permission: Permission, cause: &Cause, location: &Location) -> Need {
    Need {
        account: account.clone(),
        permission,
        scope: Scope::Unknown,
        name: None,
        cause: cause.clone(),
        doubts: Doubt::SourceNotRead.into(),
        location: location.clone(),
        call_path: Vec::new(),
    }
}

fn leader_election_needs(workload: &Workload) -> Vec<Need> {
    let Some(setting) = workload.containers.iter().find_map(election_setting) else {
        return Vec::new();
    };
    let cause = Cause::ImpliedElection {
        workload_kind: workload.kind.clone(),
        workload_name: workload.name.clone(),
        setting: setting.to_owned(),
    };
    let mut needs = Vec::new();
    for verb in ["get", "create", "update"] {
        let permission = Permission::new(verb, "coordination.k8s.io", "leases");
        needs.push(need(
            &workload.account,
            permission,
            &cause,
            &workload.origin,
        ));
    }
    needs
}

/// The flag or environment variable that turns leader election on, if the lock is a Lease.
pub(super) fn election_setting(container: &Container) -> Option<&str> {
    let mut turned_on_by = None;
    for Setting { name, value } in settings(container) {
        let letters = name
            .replace(|c: char| !c.is_ascii_alphabetic(), "")
            .to_lowercase();
        let is_lock_type = letters.contains("leader") && letters.contains("lock");
        if is_lock_type && matches!(value, "configmaps" | "endpoints") {
            return None;
        }
        let feature = letters
            .trim_start_matches("enable")
            .trim_end_matches("enabled")
            .trim_end_matches("enable");
        if matches!(feature, "leaderelect" | "leaderelection") {
            let is_off = matches!(value.to_lowercase().as_str(), "false" | "0" | "");
            turned_on_by = if is_off { None } else { Some(name) };
        }
    }
    turned_on_by
}

struct Setting<'a> {
    name: &'a str,
    value: &'a str,
}

/// The container's environment variables and then its flags. A later one overrides an earlier.
fn settings(container: &Container) -> Vec<Setting<'_>> {
    let mut settings = Vec::new();
    for (name, value) in &container.env {
        if let Some(value) = value {
            settings.push(Setting { name, value });
        }
    }
    let arguments = container.command.iter().chain(&container.args);
    let mut words = arguments
        .flat_map(|argument| argument.split_whitespace())
        .peekable();
    while let Some(word) = words.next() {
        if !word.starts_with('-') {
            continue;
        }
        if let Some((name, value)) = word.split_once('=') {
            settings.push(Setting { name, value });
        } else {
            let value = words
                .next_if(|next| !next.starts_with('-'))
                .unwrap_or("true");
            settings.push(Setting { name: word, value });
        }
    }
    settings.retain(|setting| !placeholder::is_in(setting.value));
    settings
}

/// An aggregated API server asks the main one who its callers are, and what they may do.
fn delegation_needs(api: &ApiService, account: &Account) -> [Need; 3] {
    let cause = Cause::ImpliedDelegation {
        group: api.group.clone(),
    };
    let need_to = |verb: &str, group: &str, resource: &str| {
        need(
            account,
            Permission::new(verb, group, resource),
            &cause,
            &api.origin,
        )
    };
    [
        need_to("create", "authentication.k8s.io", "tokenreviews"),
        need_to("create", "authorization.k8s.io", "subjectaccessreviews"),
        Need {
            scope: Scope::Namespace("kube-system".into()),
            name: Some("extension-apiserver-authentication".into()),
            ..need_to("get", "", "configmaps")
        },
    ]
}
