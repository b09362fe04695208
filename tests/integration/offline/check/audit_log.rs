//! `--audit-log`, and `needs --format toml`. `tools.rs` reads a real API server's log.

use serde_json::{Value, json};

use super::{CHART, RBAC, RBAC_FILE, SETTINGS, WORKLOAD, WORKLOAD_FILE};
use crate::support::Project;

/// A chart in no known language, whose account `app` may get and list pods.
fn project() -> Project {
    Project::new(&[
        ("chart/Chart.yaml", CHART),
        (RBAC_FILE, RBAC),
        (WORKLOAD_FILE, WORKLOAD),
    ])
}

/// `account` is `NAMESPACE:NAME`.
fn event(account: &str, verb: &str, resource: &str, namespace: &str) -> Value {
    json!({
        "kind": "Event", "apiVersion": "audit.k8s.io/v1", "verb": verb,
        "user": {"username": format!("system:serviceaccount:{account}")},
        "objectRef": {"resource": resource, "namespace": namespace, "name": "web"},
    })
}

/// The errors and warnings.
fn findings(project: &Project, args: &[&str]) -> Vec<String> {
    let report = project
        .run(&[&["check", "--format", "json"], args].concat())
        .json();
    let mut lines = Vec::new();
    for finding in report["findings"].as_array().unwrap() {
        let words =
            ["severity", "verb", "resource", "namespace"].map(|field| finding[field].as_str());
        if finding["severity"] != "note" {
            lines.push(words.into_iter().flatten().collect::<Vec<_>>().join(" "));
        }
    }
    lines.sort();
    lines
}

#[test]
fn each_format_gives_the_same_needs_whatever_the_release_and_the_namespace() {
    let events = [
        event("e2e-41:test-app", "list", "pods", ""),
        event("e2e-41:test-app", "delete", "pods", "e2e-41"),
        event("e2e-41:other", "delete", "nodes", ""),
    ];
    let lines = events.each_ref().map(Value::to_string).join("\r\n");
    let gke = json!([{"protoPayload": {
        "authenticationInfo": {"principalEmail": "system:serviceaccount:e2e-41:test-app"},
        "methodName": "io.k8s.core.v1.pods.delete", "resourceName": "core/v1/namespaces/e2e-41/pods/web",
    }}]);
    let project = project();
    for log in [
        format!("\u{feff}{lines}"),
        format!("{lines}\n{{\"kind\": \"Ev"),
        format!("{:#}", json!({"kind": "EventList", "items": events})),
        format!("{gke:#}"),
    ] {
        project.write("audit.log", &log);
        assert_eq!(
            findings(&project, &["--audit-log", "audit.log", "-n", "ops"]),
            ["error delete pods ops"],
            "{log}"
        );
    }
}

#[test]
fn an_account_that_is_only_guessed_gives_warnings() {
    let project = project();
    project.replace(
        WORKLOAD_FILE,
        "ServiceAccount\nmetadata:\n  name: app",
        "ServiceAccount\nmetadata:\n  name: app-controller",
    );
    project.replace(
        WORKLOAD_FILE,
        "serviceAccountName: app",
        "serviceAccountName: app-controller",
    );
    project.replace(
        RBAC_FILE,
        "    name: app\n    namespace",
        "    name: app-controller\n    namespace",
    );
    project.replace(RBAC_FILE, "[get, list]", "[get, list, watch]");
    let mut events = vec![
        event("kube-system:job-controller", "create", "pods", ""),
        event("a:stranger-controller", "get", "nodes", ""),
    ];
    events.extend(
        ["get", "list", "watch", "patch"].map(|verb| event("a:e2e-controller", verb, "pods", "")),
    );
    project.write("audit.log", json!(events).to_string());
    assert_eq!(
        findings(&project, &["--audit-log", "audit.log"]),
        ["warning patch pods"]
    );
}

#[test]
fn a_log_that_is_wrong_or_of_no_use_is_reported() {
    let project = project();
    project.write("audit.log", "I0101 10:00:00 starting the server\n");
    let run = project.run(&["check", "--audit-log", "audit.log"]);
    assert!(run.code == 2 && run.stderr.contains("at line 1"), "{run:?}");
    assert_eq!(project.run(&["check", "--audit-log", "absent.log"]).code, 2);

    project.write(
        "audit.log",
        event("a:other", "get", "pods", "a").to_string(),
    );
    let run = project.run(&["needs", "--audit-log", "audit.log"]);
    assert!(
        run.stdout
            .contains("none of its accounts is one of the package's"),
        "{run:?}"
    );
}

#[test]
fn a_change_cannot_drop_the_log_together_with_the_rule() {
    let project = project();
    project.write("audit.log", event("a:app", "list", "pods", "").to_string());
    project.write(SETTINGS, "audit_log = ['audit.log']");
    let base = project.commit();
    assert_eq!(project.run(&["check", "--fail-on", "unchecked"]).code, 0);

    project.write(SETTINGS, "");
    project.write("audit.log", "");
    project.replace(RBAC_FILE, "[get, list]", "[get]");
    assert_eq!(findings(&project, &["--base", &base]), ["error list pods"]);
}

#[test]
fn the_needs_as_toml_are_settings_that_give_the_same_findings() {
    let project = project();
    let events = [
        event("a:app", "get", "secrets", "a"),
        event("a:app", "update", "secrets", "a"),
        event("a:app", "watch", "pods", ""),
        event("a:app", "get", "configmaps", "test-7"),
    ];
    project.write("audit.log", json!(events).to_string());
    let from_log = findings(&project, &["--audit-log", "audit.log"]);
    assert_eq!(from_log.len(), 4, "{from_log:?}");
    let toml = project
        .run(&["needs", "--audit-log", "audit.log", "--format", "toml"])
        .stdout;
    assert!(toml.contains(r#"verbs = ["get", "update"]"#), "{toml}");
    project.write(SETTINGS, toml);
    assert_eq!(findings(&project, &[]), from_log);
}

#[test]
fn for_go_the_requests_that_were_not_predicted_are_listed() {
    let project = Project::example();
    let events = ["configmaps", "services"]
        .map(|resource| event("a:beacon-operator", "create", resource, "a"));
    project.write("audit.log", json!(events).to_string());
    let output = project
        .run(&["needs", "--audit-log", "audit.log", "--format", "json"])
        .json();
    let unpredicted = output["unpredicted"].as_array().unwrap();
    assert_eq!(
        unpredicted
            .iter()
            .map(|need| &need["resource"])
            .collect::<Vec<_>>(),
        ["services"]
    );
    let text = project.run(&["needs", "--audit-log", "audit.log"]).stdout;
    assert!(
        text.contains("Observed, but not found in the Go code:"),
        "{text}"
    );
}
