//! `--manifests`, in each format and encoding that people use.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use super::*;

fn plain() -> String {
    format!(
        "{WORKLOAD}---\n{}",
        RBAC.replace("{{ .Release.Namespace }}", "default")
    )
}

fn check_text(text: &str) -> Run {
    let project = Project::new(&[
        ("all.yaml", text),
        (SETTINGS, &(need("get", "pods") + &need("watch", "pods"))),
    ]);
    check(&project, &["--manifests", "all.yaml"])
}

#[test]
fn a_directory_is_the_checked_repositorys_although_the_working_directory_has_one_too() {
    let outer = Project::new(&[
        ("deploy/other.yaml", "{{ not YAML"),
        ("operator/deploy/all.yaml", &plain()),
    ]);
    let run = outer.run(&["check", "operator", "--manifests", "deploy"]);
    assert_eq!(run.code, 0, "{run:?}");
}

#[test]
fn yaml_and_json_variants_give_the_same_findings() {
    let role = json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "app", "labels": null},
                      "rules": [{"apiGroups": [""], "resources": ["pods"], "resourceNames": null, "verbs": ["get"]}]});
    let binding = json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding", "metadata": {"name": "app"},
                         "roleRef": {"kind": "ClusterRole", "name": "app"},
                         "subjects": [{"kind": "Group", "name": "system:serviceaccounts"}]});
    let variants = [
        plain(),
        plain().replace('\n', "\r\n"),
        format!("\u{feff}{}", plain()),
        format!("---\n# nothing\n---\n{}...\n---\n", plain()),
        plain().replace(
            "  - apiGroups: ['']",
            "  - &core {apiGroups: [''], resources: [nodes], verbs: [get]}\n  - <<: *core",
        ),
        format!(
            "{:#}",
            json!({"apiVersion": "v1", "kind": "List", "items": [role, binding]})
        )
        .replace("  ", "\t"),
        json!([role, binding]).to_string(),
        format!("{role:#}\n{binding:#}\n"),
    ];
    for text in variants {
        let run = check_text(&text);
        assert_eq!(
            findings(&run),
            ["error declared-need watch pods"],
            "{text}\n{run:?}"
        );
    }
}

#[test]
fn manifests_can_come_from_standard_input_or_a_directory() {
    let project = Project::new(&[
        ("deploy/a/all.yml", &plain()),
        ("deploy/notes.txt", "{"),
        (SETTINGS, &need("watch", "pods")),
    ]);
    let edit = &check(&project, &["--manifests", "deploy"]).json()["findings"][0]["edit"];
    assert_eq!(
        (&edit["path"], &edit["after_line"]),
        (&json!("deploy/a/all.yml"), &json!(25))
    );

    let mut command = crate::support::bowsprit();
    command
        .current_dir(project.path())
        .args(["check", "--manifests", "-", "--format", "json"]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(plain().as_bytes())
        .unwrap();
    assert_eq!(
        findings(&child.wait_with_output().unwrap().into()),
        ["error declared-need watch pods"]
    );
}

#[test]
fn what_cannot_be_read_is_refused_with_its_line() {
    let cases = [
        ("a: 1\nb: [\n".to_owned(), "all.yaml:"),
        (String::new(), "holds no Kubernetes objects"),
        (
            "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}".to_owned(),
            "holds no Kubernetes objects",
        ),
        (
            "just words".to_owned(),
            "all.yaml:1: cannot read this manifest: this is not a Kubernetes object",
        ),
        (
            plain().replace("[get, list]", "get"),
            "all.yaml:21: cannot read this manifest: in ClusterRole `app`, `rules[0].verbs`",
        ),
    ];
    for (text, expected) in cases {
        let run = check_text(&text);
        assert_eq!(run.code, 2);
        assert_has(run.stderr, expected);
    }
}

#[test]
fn utf16_gives_the_same_findings() {
    let project = Project::new(&[(SETTINGS, &need("watch", "pods"))]);
    let text = format!("\u{feff}{}", plain());
    project.write(
        "all.yaml",
        Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)),
    );
    assert_eq!(
        findings(&check(&project, &["--manifests", "all.yaml"])),
        ["error declared-need watch pods"]
    );
}

#[test]
fn a_role_in_a_typed_list_needs_no_api_version() {
    let role = "{kind: ClusterRole, metadata: {name: a}, rules: [{apiGroups: [''], resources: [nodes], verbs: [get]}]}";
    let project = Project::new(&[(
        "all.yaml",
        &format!("{{kind: ClusterRoleList, items: [{role}]}}"),
    )]);
    let run = check(
        &project,
        &["--manifests", "all.yaml", "--installer", "author"],
    );
    assert!(
        findings(&run).contains(&"error installer-escalation get nodes".to_owned()),
        "{run:?}"
    );
}
