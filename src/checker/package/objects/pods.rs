//! Reads what pods run and how they are configured, leaving out whatever looks secret.

use std::collections::{BTreeMap, BTreeSet};

use sha2::{Digest, Sha256};

use super::model::{ConfigMap, Container, Object, Workload};
use super::mounts;
use super::yaml::Node;
use crate::checker::rbac::Account;

/// The part of a workload that has its pods' `metadata` and `spec`. `None` for other objects.
pub fn pod_template<'n, 'a>(group: &str, object: &'n Node<'a>) -> Option<&'n Node<'a>> {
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

pub fn workload(object: &Object, pod_spec: &Node<'_>) -> Workload {
    let account = pod_spec.get("serviceAccountName").non_empty();
    let deprecated_account = pod_spec.get("serviceAccount").non_empty();
    let account = account.or(deprecated_account).unwrap_or("default");
    Workload {
        kind: object.kind.clone(),
        name: object.name.clone(),
        account: Account::new(&object.namespace, account),
        containers: containers_of(pod_spec)
            .map(|node| container(node, pod_spec, &object.namespace))
            .collect(),
        config_maps: config_maps_used_by(pod_spec),
        secrets: secrets_used_by(pod_spec),
        origin: object.origin.clone(),
    }
}

pub fn containers_of<'n, 'a>(pod_spec: &'n Node<'a>) -> impl Iterator<Item = &'n Node<'a>> {
    let containers = pod_spec.get("containers").items().iter();
    containers.chain(pod_spec.get("initContainers").items())
}

fn config_maps_used_by(pod_spec: &Node<'_>) -> Vec<String> {
    let mut names = BTreeSet::new();
    for volume in pod_spec.get("volumes").items() {
        names.insert(volume.at("configMap.name").text());
        for source in volume.at("projected.sources").items() {
            names.insert(source.at("configMap.name").text());
        }
    }
    for container in containers_of(pod_spec) {
        for source in container.get("envFrom").items() {
            names.insert(source.at("configMapRef.name").text());
        }
        for variable in container.get("env").items() {
            names.insert(variable.at("valueFrom.configMapKeyRef.name").text());
        }
    }
    names.remove("");
    names.into_iter().map(str::to_owned).collect()
}

/// A variable that takes one key of a Secret is unknown already, so those do not count.
fn secrets_used_by(pod_spec: &Node<'_>) -> Vec<String> {
    let mut names = BTreeSet::new();
    for volume in pod_spec.get("volumes").items() {
        names.insert(volume.at("secret.secretName").text());
        for source in volume.at("projected.sources").items() {
            names.insert(source.at("secret.name").text());
        }
    }
    for source in containers_of(pod_spec).flat_map(|container| container.get("envFrom").items()) {
        names.insert(source.at("secretRef.name").text());
    }
    names.remove("");
    names.into_iter().map(str::to_owned).collect()
}

fn container(node: &Node<'_>, pod_spec: &Node<'_>, namespace: &str) -> Container {
    let hooks = node.get("lifecycle").entries();
    let variables = node.get("env").items().iter();
    Container {
        name: node.get("name").string(),
        image: node.get("image").string(),
        command: redacted_arguments(node.get("command")),
        mounts: mounts::of_config_maps(node, pod_spec),
        args: redacted_arguments(node.get("args")),
        hooks: hooks
            .map(|(_, hook)| redacted_arguments(hook.at("exec.command")))
            .filter(|command| !command.is_empty())
            .collect(),
        env: variables
            .map(|variable| {
                (
                    variable.get("name").string(),
                    known_value(variable, namespace),
                )
            })
            .collect(),
    }
}

/// The value of an environment variable, unless it is secret or only known in the cluster.
fn known_value(variable: &Node<'_>, namespace: &str) -> Option<String> {
    let (name, value) = (variable.get("name").text(), variable.get("value").text());
    let from = variable.get("valueFrom");
    if from.at("fieldRef.fieldPath").text() == "metadata.namespace" {
        return Some(namespace.to_owned());
    }
    if !from.is_null() || looks_secret(name, value) {
        return None;
    }
    Some(value.to_owned())
}

/// Hides the value in both `--password=value` and `--password value`.
fn redacted_arguments(list: &Node<'_>) -> Vec<String> {
    let mut arguments = Vec::new();
    let mut previous = "";
    for argument in list.items().iter().map(Node::text) {
        let follows_flag = previous.starts_with('-') && !previous.contains('=');
        arguments.push(match argument.split_once('=') {
            Some((flag, value)) if !flag.contains(' ') && looks_secret(flag, value) => {
                format!("{flag}=redacted")
            }
            None if follows_flag && looks_secret(previous, argument) => "redacted".to_owned(),
            _ => argument.to_owned(),
        });
        previous = argument;
    }
    arguments
}

pub fn config_map(object: &Object, node: &Node<'_>) -> ConfigMap {
    let entries = node.get("data").entries();
    let data: BTreeMap<_, _> = entries
        .filter(|(key, value)| !looks_secret(key, value.text()))
        .map(|(key, value)| (key.to_owned(), value.string()))
        .collect();
    ConfigMap {
        namespace: object.namespace.clone(),
        name: object.name.clone(),
        data,
    }
}

/// Some operators read their settings from a custom resource, such as an OperatorConfiguration.
pub fn settings_digest(api_version: &str, node: &Node<'_>) -> Option<String> {
    let is_custom = api_version.contains('.') && !api_version.contains(".k8s.io/");
    if !is_custom || !node.get("kind").text().contains("Config") {
        return None;
    }
    Some(hex::encode(Sha256::digest(node.to_json().to_string())))
}

/// Charts also put generated keys and passwords outside Secrets, and renders are cached on disk.
fn looks_secret(name: &str, value: &str) -> bool {
    const PEM_IN_BASE64: &str = "LS0tLS1CRUdJTi";
    if value.contains("PRIVATE KEY-----") || value.contains(PEM_IN_BASE64) {
        return true;
    }
    let is_switch = matches!(value, "" | "true" | "false") || value.starts_with("--");
    let name = name.to_lowercase();
    let has_secret_name = ["password", "passwd", "token", "secret", "key"]
        .iter()
        .any(|end| name.ends_with(end));
    has_secret_name && !is_switch
}
