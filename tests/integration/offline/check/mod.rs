//! `bowsprit check` on charts. Needs are declared here, so that these tests stand without Go.

mod action;
mod action_install;
mod apply;
mod assumptions;
mod audit_log;
mod base;
mod brevity;
mod bundles;
mod cautions;
mod dependencies;
mod discovery;
pub mod file_server;
mod fixes;
mod formats;
mod headline;
mod hostile;
mod kustomize;
mod manifests;
mod namespaces;
mod needs;
mod partial;
mod placeholders;
mod rendering;
mod rules;
mod sarif;
mod settings;
mod tools;
mod two_checkouts;
mod unused_settings;
mod values;

use serde_json::Value;

use crate::support::{Project, Run};

const CHART: &str = "apiVersion: v2\nname: app\nversion: 1.0.0\n";

const WORKLOAD: &str = "\
apiVersion: v1
kind: ServiceAccount
metadata:
  name: app
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  template:
    metadata:
      labels: {app: app}
    spec:
      serviceAccountName: app
      containers:
        - name: app
          image: example.dev/app
          args: []
";

const RBAC: &str = "\
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: app
rules:
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: app
roleRef: {kind: ClusterRole, name: app}
subjects:
  - kind: ServiceAccount
    name: app
    namespace: {{ .Release.Namespace }}
";

const RBAC_FILE: &str = "chart/templates/rbac.yaml";
const WORKLOAD_FILE: &str = "chart/templates/app.yaml";
const SETTINGS: &str = ".bowsprit.toml";

/// A sound chart, whose account `app` may get and list pods.
fn project() -> Project {
    Project::new(&[
        ("chart/Chart.yaml", CHART),
        (WORKLOAD_FILE, WORKLOAD),
        (RBAC_FILE, RBAC),
    ])
}

/// A `[[need]]` of the account `app`.
fn need(verb: &str, resource: &str) -> String {
    format!("[[need]]\naccount = 'app'\nverbs = ['{verb}']\nresources = ['{resource}']\n")
}

/// Puts `rules` after the role's own.
fn add_rules(project: &Project, rules: &str) {
    project.replace(
        RBAC_FILE,
        "    verbs: [get, list]\n",
        &format!("    verbs: [get, list]\n{rules}\n"),
    );
}

fn check(project: &Project, args: &[&str]) -> Run {
    project.run(&[&["check", "--format", "json"], args].concat())
}

/// Each finding under `key`, as `severity rule verb resource`.
fn listed(run: &Run, key: &str) -> Vec<String> {
    let describe = |finding: &Value| {
        let words = ["severity", "rule", "verb", "resource"].map(|field| finding[field].as_str());
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    run.json()[key]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

fn findings(run: &Run) -> Vec<String> {
    listed(run, "findings")
}

#[track_caller]
fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(
        text.as_ref().contains(part),
        "no {part:?} in:\n{}",
        text.as_ref()
    );
}

fn message(run: &Run) -> String {
    run.json()["findings"][0]["message"]
        .as_str()
        .unwrap_or_else(|| panic!("{run:?}"))
        .to_owned()
}

/// Runs `check` with a `helm` that logs its calls, and returns how many there were.
fn count_helm_calls(project: &Project, args: &[&str]) -> usize {
    use std::os::unix::fs::PermissionsExt;
    let tools = Project::new(&[("calls", "")]);
    let (real, log) = (which::which("helm").unwrap(), tools.path().join("calls"));
    tools.write(
        "helm",
        format!("#!/bin/sh\necho >> {log:?}\nexec {real:?} \"$@\"\n"),
    );
    std::fs::set_permissions(
        tools.path().join("helm"),
        std::fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    let path = format!(
        "{}:{}",
        tools.path().display(),
        std::env::var("PATH").unwrap()
    );
    let mut command = crate::support::bowsprit();
    let run = Run::from(
        command
            .current_dir(project.path())
            .env("PATH", path)
            .arg("check")
            .args(args)
            .output()
            .unwrap(),
    );
    assert_eq!(run.code, 0, "{run:?}");
    tools.read("calls").len()
}

/// The fixtures in `tests/packages` grant this in one line, which ends with these words.
const STATUS_RULE: &str = ", beacons/status]";
const LACKS_STATUS: &str = "error missing-permission update beacons/status";

/// Each error and warning, as `severity rule verb resource`.
fn alarms(run: &Run) -> Vec<String> {
    let mut all = findings(run);
    all.retain(|finding| !finding.starts_with("note"));
    all
}
