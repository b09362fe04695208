//! Reports that version 0.1.0 stored are read, and written again, with every field and value.

use serde_json::{Value, json};

use super::Report;

/// Has the fields that every finding has, apart from those in `fields`.
fn stored_finding(fields: Value) -> Value {
    let mut finding = json!({
        "severity": "warning", "account": null, "verb": null, "group": null, "resource": null,
        "scope": null, "namespace": null, "name": null, "chart": "chart", "profiles": ["default"],
        "message": "One sentence.", "evidence": [{"path": "main.go", "line": 3}],
        "fix": null, "edit": null, "call_path": [],
    });
    for (name, value) in fields.as_object().unwrap() {
        finding[name] = value.clone();
    }
    finding
}

fn read_and_write(stored: Value) -> Value {
    let report: Report = serde_json::from_value(stored).unwrap();
    serde_json::to_value(report).unwrap()
}

#[test]
fn findings_of_every_shape_keep_their_fields() {
    let account = "system:serviceaccount:ops:app";
    let shapes = [
        json!({"rule": "missing-permission", "account": account, "verb": "get", "group": "",
            "resource": "pods/log", "scope": "unknown", "call_path": ["main.main"],
            "message": "A title. A detail. Another?", "fix": "# add\n",
            "edit": {"path": "rbac.yaml", "after_line": 5, "text": "- verbs: [get]\n"}}),
        json!({"rule": "prohibited", "account": account, "verb": "*", "group": "apps",
            "resource": "*", "scope": "namespace", "namespace": "ops", "name": "web"}),
        json!({"rule": "installer-escalation", "account": "deployer", "verb": "get",
            "resource": "/metrics", "scope": "cluster"}),
        json!({"rule": "dead-rule", "verb": "wacth", "group": "", "resource": "pods", "name": "app"}),
        json!({"rule": "dead-rule", "group": "", "resource": "secret"}),
        json!({"rule": "missing-role", "account": account, "name": "app"}),
        json!({"rule": "wrong-namespace", "name": "app"}),
        json!({"rule": "unused-waiver", "name": "later", "chart": null, "profiles": [],
            "message": "A title. Its reason: later"}),
    ];
    for shape in shapes {
        let mut stored = stored_finding(shape);
        let written = read_and_write(json!({"findings": [stored]}));
        stored["doubts"] = json!([]);
        assert_eq!(written["findings"][0], stored);
    }
}

#[test]
fn grants_and_changes_keep_their_fields() {
    for account in [
        "system:serviceaccount:ops:app",
        "group:devs",
        "role:view",
        "deployer",
    ] {
        let grant = json!({"account": account, "verb": "get", "group": null, "resource": "/metrics",
            "namespace": null, "name": null, "evidence": []});
        let change = json!({"change": "added", "account": account, "verb": "get", "group": "",
            "resource": "secrets", "namespace": "ops", "name": "tls", "danger": "can read secrets"});
        let written = read_and_write(json!({"grants": [grant], "changes": [change]}));
        assert_eq!(written["grants"][0], grant);
        assert_eq!(written["changes"][0], change);
    }
}

#[test]
fn an_unknown_doubt_does_not_make_a_report_unreadable() {
    let finding =
        stored_finding(json!({"rule": "dead-rule", "doubts": ["unheard-of", "not-missed"]}));
    let written = read_and_write(json!({"findings": [finding]}));
    assert_eq!(written["findings"][0]["doubts"], json!(["not-missed"]));
}

#[test]
fn changes_are_unknown_if_a_stored_report_could_not_check_its_base() {
    let knows_changes = |what: &str| {
        let stored = json!({"unchecked": [{"what": what, "why": "it does not render"}]});
        serde_json::from_value::<Report>(stored)
            .unwrap()
            .knows_changes()
    };
    assert!(!knows_changes(
        "what this change does to the permissions in `chart`"
    ));
    assert!(knows_changes("the dependency `redis` of `chart`"));
}
