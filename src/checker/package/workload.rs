//! Reads what pods run and how they are configured, leaving out whatever looks secret.

use std::collections::BTreeMap;

use super::yaml::Node;
use super::{ConfigMap, Container, Workload};
use crate::checker::rbac::Account;
use crate::checker::source::Location;

/// The object that has the `metadata` and `spec` of a workload's pods.
pub fn pod_of<'n, 'a>(group: &str, object: &'n Node<'a>) -> Option<&'n Node<'a>> {
    match (group, object.get("kind").text()) {
        ("", "Pod") => Some(object),
        ("batch", "CronJob") => Some(object.at("spec.jobTemplate.spec.template")),
        ("batch", "Job")
        | ("", "ReplicationController")
        | ("apps" | "extensions", "Deployment" | "DaemonSet" | "StatefulSet" | "ReplicaSet")
        | ("apps.openshift.io", "DeploymentConfig")
        | ("argoproj.io", "Rollout") => Some(object.at("spec.template")),
        _ => None,
    }
}

pub fn workload(
    kind: &str,
    name: &str,
    namespace: &str,
    spec: &Node<'_>,
    origin: Location,
) -> Workload {
    let account = spec
        .get("serviceAccountName")
        .non_empty()
        .or(spec.get("serviceAccount").non_empty());
    let containers = || {
        spec.get("containers")
            .items()
            .iter()
            .chain(spec.get("initContainers").items())
    };
    let volumes = spec.get("volumes").items();
    let mounted = volumes.iter().chain(
        volumes
            .iter()
            .flat_map(|volume| volume.at("projected.sources").items()),
    );
    let mut config_maps: Vec<String> = (mounted.map(|volume| volume.at("configMap.name")))
        .chain(
            containers()
                .flat_map(|it| it.get("envFrom").items())
                .map(|it| it.at("configMapRef.name")),
        )
        .chain(
            containers()
                .flat_map(|it| it.get("env").items())
                .map(|it| it.at("valueFrom.configMapKeyRef.name")),
        )
        .filter_map(|name| Some(name.non_empty()?.to_owned()))
        .collect();
    config_maps.sort();
    config_maps.dedup();
    Workload {
        kind: kind.to_owned(),
        name: name.to_owned(),
        account: Account::new(namespace, account.unwrap_or("default")),
        containers: containers()
            .map(|node| container(node, namespace))
            .collect(),
        config_maps,
        origin,
    }
}

fn container(node: &Node<'_>, namespace: &str) -> Container {
    let variable = |variable: &Node<'_>| {
        let (name, value, from) = (
            variable.get("name").text(),
            variable.get("value").text(),
            variable.get("valueFrom"),
        );
        let value = if from.is_null() {
            (!looks_secret(name, value)).then_some(value)
        } else {
            (from.at("fieldRef.fieldPath").text() == "metadata.namespace").then_some(namespace)
        };
        (name.to_owned(), value.map(str::to_owned))
    };
    Container {
        name: node.get("name").string(),
        image: node.get("image").string(),
        command: arguments(node.get("command")),
        args: arguments(node.get("args")),
        hooks: (node.get("lifecycle").entries())
            .map(|(_, hook)| arguments(hook.at("exec.command")))
            .filter(|command| !command.is_empty())
            .collect(),
        env: node.get("env").items().iter().map(variable).collect(),
    }
}

fn arguments(list: &Node<'_>) -> Vec<String> {
    let mut previous = "";
    let redact = |argument| {
        let flag = std::mem::replace(&mut previous, argument);
        match str::split_once(argument, '=') {
            Some((flag, value)) if !flag.contains(' ') && looks_secret(flag, value) => {
                format!("{flag}=redacted")
            }
            None if flag.starts_with('-')
                && !flag.contains('=')
                && looks_secret(flag, argument) =>
            {
                "redacted".into()
            }
            _ => argument.to_owned(),
        }
    };
    list.items().iter().map(Node::text).map(redact).collect()
}

pub fn config_map(name: &str, namespace: &str, object: &Node<'_>) -> ConfigMap {
    let data: BTreeMap<_, _> = (object.get("data").entries())
        .filter(|(key, value)| !looks_secret(key, value.text()))
        .map(|(key, value)| (key.to_owned(), value.string()))
        .collect();
    ConfigMap {
        namespace: namespace.to_owned(),
        name: name.to_owned(),
        data,
    }
}

/// Charts also put generated keys and passwords outside Secrets, and renders are stored.
fn looks_secret(name: &str, value: &str) -> bool {
    const PEM_IN_BASE64: &str = "LS0tLS1CRUdJTi";
    let name = name.to_lowercase();
    let is_switch = matches!(value, "" | "true" | "false") || value.starts_with("--");
    value.contains("PRIVATE KEY-----")
        || value.contains(PEM_IN_BASE64)
        || !is_switch
            && ["password", "passwd", "token", "secret", "key"]
                .iter()
                .any(|end| name.ends_with(end))
}
