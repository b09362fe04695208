//! What a chart's own objects suggest that its workloads need, where their source cannot be read.

use std::collections::BTreeSet;

use super::{Cause, Doubt, Need, Scope};
use crate::checker::package::{Container, Manifests, Workload};
use crate::checker::rbac::{Account, Permission, Policy, User};
use crate::checker::source::Location;

pub fn needs(
    manifests: &Manifests,
    policy: &Policy,
    is_unread: impl Fn(&Account) -> bool,
) -> Vec<Need> {
    let is_lasting =
        |workload: &&Workload| !matches!(workload.kind.as_str(), "Job" | "CronJob" | "Pod");
    let lasting = || manifests.workloads.iter().filter(is_lasting);
    let mut needs: Vec<Need> = lasting()
        .filter(|it| is_unread(&it.account))
        .flat_map(leader_election)
        .collect();
    needs.extend(status(
        manifests,
        policy,
        &lasting().map(|it| &it.account).collect(),
    ));
    needs.extend(delegation(manifests));
    needs.retain(|need| is_unread(&need.account));
    needs
}

fn need(account: &Account, permission: Permission, cause: Cause, location: &Location) -> Need {
    Need {
        account: account.clone(),
        permission,
        scope: Scope::Unknown,
        name: None,
        cause,
        doubts: Doubt::SourceNotRead.into(),
        location: location.clone(),
        call_path: Vec::new(),
    }
}

/// Whoever may update a resource probably writes its status, if nobody at all may.
fn status(manifests: &Manifests, policy: &Policy, accounts: &BTreeSet<&Account>) -> Vec<Need> {
    let held: Vec<_> = accounts
        .iter()
        .map(|account| (*account, policy.rules_for(&User::from(*account))))
        .collect();
    let mut needs = Vec::new();
    for crd in manifests
        .crds
        .iter()
        .filter(|crd| crd.subresources.iter().any(|it| it == "status"))
    {
        let able = |verb: &'static str, subresource: &'static str| {
            let grants = move |rule: &crate::checker::rbac::PolicyRule| {
                rule.has_verb(verb)
                    && rule.has_group(&crd.group)
                    && rule.has_resource(&crd.plural, subresource)
            };
            held.iter()
                .filter(move |(_, rules)| rules.iter().any(|bound| grants(bound.rule)))
                .map(|it| it.0)
        };
        if able("update", "status")
            .chain(able("patch", "status"))
            .next()
            .is_some()
        {
            continue;
        }
        let name = format!("{}.{}", crd.plural, crd.group);
        let origin = manifests
            .objects
            .iter()
            .find(|object| object.name == name)
            .map(|object| object.origin.clone());
        needs.extend(able("update", "").map(|account| {
            let cause = Cause::ImpliedStatus {
                resource: crd.plural.clone(),
            };
            let permission =
                Permission::new("update", &crd.group, format!("{}/status", crd.plural));
            need(
                account,
                permission,
                cause,
                &origin.clone().unwrap_or_default(),
            )
        }));
    }
    needs
}

fn leader_election(workload: &Workload) -> Vec<Need> {
    let Some(switch) = workload.containers.iter().find_map(election_switch) else {
        return Vec::new();
    };
    let cause = Cause::ImpliedElection {
        workload_kind: workload.kind.clone(),
        workload_name: workload.name.clone(),
        setting: switch,
    };
    let lease = |verb| Permission::new(verb, "coordination.k8s.io", "leases");
    ["get", "create", "update"]
        .map(|verb| {
            need(
                &workload.account,
                lease(verb),
                cause.clone(),
                &workload.origin,
            )
        })
        .into()
}

/// The flag or variable that turns leader election on, if the lock is a lease.
fn election_switch(container: &Container) -> Option<String> {
    let words: Vec<&str> = container
        .command
        .iter()
        .chain(&container.args)
        .flat_map(|it| it.split_whitespace())
        .collect();
    let flags = words
        .iter()
        .enumerate()
        .filter(|(_, word)| word.starts_with('-'))
        .map(|(index, word)| {
            let next = words
                .get(index + 1)
                .copied()
                .filter(|next| !next.starts_with('-'));
            word.split_once('=')
                .unwrap_or((word, next.unwrap_or("true")))
        });
    let variables = container
        .env
        .iter()
        .filter_map(|(name, value)| Some((name.as_str(), value.as_deref()?)));
    let mut switch = None;
    for (name, value) in variables.chain(flags) {
        let plain: String = name
            .chars()
            .filter(char::is_ascii_alphabetic)
            .collect::<String>()
            .to_lowercase();
        if plain.contains("leader")
            && plain.contains("lock")
            && matches!(value, "configmaps" | "endpoints")
        {
            return None;
        }
        let subject = plain
            .trim_start_matches("enable")
            .trim_end_matches("enabled")
            .trim_end_matches("enable");
        if matches!(subject, "leaderelect" | "leaderelection") {
            switch = (!["false", "0", ""].contains(&value.to_lowercase().as_str()))
                .then(|| name.to_owned());
        }
    }
    switch
}

/// An aggregated API server asks the main one who its callers are and what they may do.
fn delegation(manifests: &Manifests) -> Vec<Need> {
    let mut needs = Vec::new();
    for (api, account) in manifests
        .api_services
        .iter()
        .flat_map(|api| api.accounts.iter().map(move |it| (api, it)))
    {
        let cause = Cause::ImpliedDelegation {
            group: api.group.clone(),
        };
        let to = |verb, group, resource| {
            need(
                account,
                Permission::new(verb, group, resource),
                cause.clone(),
                &api.origin,
            )
        };
        needs.extend([
            to("create", "authentication.k8s.io", "tokenreviews"),
            to("create", "authorization.k8s.io", "subjectaccessreviews"),
            Need {
                scope: Scope::Namespace("kube-system".into()),
                name: Some("extension-apiserver-authentication".into()),
                ..to("get", "", "configmaps")
            },
        ]);
    }
    needs
}
