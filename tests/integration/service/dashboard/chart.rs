//! A small chart with one file for each permission, so that any two changes to it merge cleanly.

use super::super::harness::Setup;
use crate::sim::Change;

/// The resources that the chart can grant. At first it grants none of them.
pub const RESOURCES: [&str; 3] = ["nodes", "pods", "secrets"];

pub fn setup() -> Setup {
    let mut content = Change::none()
        .write(
            "chart/Chart.yaml",
            "apiVersion: v2\nname: operator\nversion: 1.0.0\n",
        )
        .write(
            "chart/templates/base.yaml",
            role("operator", "", "configmaps"),
        );
    for resource in RESOURCES {
        content = content.write(&path(resource), "# Not granted.\n");
    }
    Setup {
        content,
        ..Setup::default()
    }
}

/// Lets the account `operator` get a resource of the core group.
pub fn grant(resource: &str) -> Change {
    Change::none().write(&path(resource), role("operator", "", resource))
}

pub fn revoke(resource: &str) -> Change {
    Change::none().write(&path(resource), "# Not granted.\n")
}

fn path(resource: &str) -> String {
    format!("chart/templates/{resource}.yaml")
}

/// A ClusterRole that lets `account` get `resource`, and its binding.
pub fn role(account: &str, group: &str, resource: &str) -> String {
    let name = format!("{account}-{}", resource.replace(['*', '/'], "x"));
    format!(
        "---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{name: {name}}}
rules: [{{apiGroups: ['{group}'], resources: ['{resource}'], verbs: [get]}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{name: {name}}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {name}}}
subjects: [{{kind: ServiceAccount, name: {account}, namespace: ops}}]
"
    )
}
