//! What differs between two renders of one chart.

use std::collections::BTreeMap;

use super::objects::{ConfigMap, Container, Manifests, Workload};
use crate::checker::rbac::Account;

/// Whether a container that runs as `account` in `before` is started differently in `after`: with
/// other arguments, variables or mounted configuration. A new container or workload does not count.
pub fn pods_see_change(account: &Account, before: &Manifests, after: &Manifests) -> bool {
    for old in &before.workloads {
        if old.account != *account {
            continue;
        }
        let mut workloads = after.workloads.iter();
        let Some(new) = workloads.find(|new| new.kind == old.kind && new.name == old.name) else {
            return true;
        };
        let is_kept = |old: &Container| new.containers.iter().any(|new| starts_alike(old, new));
        if !old.containers.iter().all(is_kept) || mounted(old, before) != mounted(new, after) {
            return true;
        }
    }
    false
}

fn starts_alike(old: &Container, new: &Container) -> bool {
    old.name == new.name && old.command == new.command && old.args == new.args && old.env == new.env
}

/// The contents of each ConfigMap that the workload uses, if the chart has it.
fn mounted<'a>(
    workload: &Workload,
    manifests: &'a Manifests,
) -> Vec<Option<&'a BTreeMap<String, String>>> {
    let mut contents = Vec::new();
    for name in &workload.config_maps {
        let is_mounted =
            |map: &&ConfigMap| map.name == *name && map.namespace == workload.account.namespace;
        let found = manifests.config_maps.iter().find(is_mounted);
        contents.push(found.map(|map| &map.data));
    }
    contents
}

/// Whether `after` is another way to run the project: it has other RBAC, or starts other processes.
pub fn is_other_mode(before: &Manifests, after: &Manifests) -> bool {
    let count_containers = |manifests: &Manifests| -> usize {
        let workloads = manifests.workloads.iter();
        workloads.map(|workload| workload.containers.len()).sum()
    };
    let mut accounts = before.workloads.iter().map(|workload| &workload.account);
    if count_containers(before) != count_containers(after)
        || accounts.any(|account| pods_see_change(account, before, after))
    {
        return true;
    }
    let has_other_rbac = before.roles != after.roles || before.bindings != after.bindings;
    has_other_rbac && !leaves_rbac_to_user(before, after)
}

/// As `rbac.create=false` and `serviceAccount.create=false` do.
fn leaves_rbac_to_user(before: &Manifests, after: &Manifests) -> bool {
    let is_bound = |account: &Account, manifests: &Manifests| {
        let bindings = manifests.bindings.iter();
        let mut bound = bindings.flat_map(|binding| binding.accounts());
        bound.any(|bound| bound == *account)
    };
    before.workloads.iter().any(|workload| {
        let account = &workload.account;
        let is_unbound = is_bound(account, before) && !is_bound(account, after);
        is_unbound || (before.accounts.contains(account) && !after.accounts.contains(account))
    })
}
