//! What differs between two renders of one chart.

use std::collections::BTreeMap;

use super::objects::{Container, Manifests, SecretSettings, Workload};
use crate::checker::rbac::Account;

/// Whether a container that runs as `account` in `before` is started differently in `after`: with
/// other arguments, variables or configuration. A new container or workload does not count.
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
        if !old.containers.iter().all(is_kept)
            || Configuration::of(old, before) != Configuration::of(new, after)
        {
            return true;
        }
    }
    false
}

fn starts_alike(old: &Container, new: &Container) -> bool {
    old.name == new.name && old.command == new.command && old.args == new.args && old.env == new.env
}

/// What the chart's other objects tell a workload.
#[derive(Default, PartialEq)]
struct Configuration<'a> {
    config_maps: Vec<&'a BTreeMap<String, String>>,
    secrets: Vec<&'a SecretSettings>,
    /// A digest of each.
    custom_resources: Vec<&'a str>,
}

impl<'a> Configuration<'a> {
    /// A pod mounts such an object, or is told its name and reads it through the API.
    fn of(workload: &Workload, manifests: &'a Manifests) -> Self {
        let namespace = &workload.account.namespace;
        let mut found = Self::default();
        for map in &manifests.config_maps {
            let is_mounted =
                map.namespace == *namespace && workload.config_maps.contains(&map.name);
            if is_mounted || is_told_of(workload, &map.name) {
                found.config_maps.push(&map.data);
            }
        }
        for secret in &manifests.secret_settings {
            if secret.namespace == *namespace && workload.secrets.contains(&secret.name) {
                found.secrets.push(secret);
            }
        }
        for object in &manifests.objects {
            if let Some(digest) = &object.settings_digest
                && is_told_of(workload, &object.name)
            {
                found.custom_resources.push(digest);
            }
        }
        found
    }
}

fn is_told_of(workload: &Workload, name: &str) -> bool {
    workload.containers.iter().any(|container| {
        let arguments = container.command.iter().chain(&container.args);
        let mut texts = arguments.chain(container.env.values().flatten());
        texts.any(|text| text.rsplit(['=', '/']).next() == Some(name))
    })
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
