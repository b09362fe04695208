//! What the check makes of needs that come from Go: `bowsprit needs`, unused grants, and rules
//! that are somewhere else.

use serde_json::json;

use super::*;

const STATUS_RULE: &str =
    "  - apiGroups: [example.dev]\n    resources: [beacons/status]\n    verbs: [update]\n";

#[test]
fn needs_are_listed_with_their_evidence() {
    let project = Project::example();
    assert_has(
        project.run(&["needs"]).stdout,
        "  update on beacons/status (example.dev)",
    );
    let listed = project.run(&["needs", "--format", "json"]).json();
    let status = listed["needs"]
        .as_array()
        .unwrap()
        .iter()
        .find(|need| need["resource"] == "beacons/status")
        .unwrap();
    assert_eq!(
        (&status["certainty"], &status["evidence"][0]["path"]),
        (&json!("certain"), &json!("pkg/controller/beacon.go"))
    );
    assert_has(
        status["evidence"][0]["call_path"][0].as_str().unwrap(),
        "main",
    );
}

#[test]
fn a_need_names_its_doubts() {
    let project = project();
    project.replace(WORKLOAD_FILE, "args: []", "args: [--leader-elect]");
    let listed = project.run(&["needs", "--format", "json"]).json();
    assert_eq!(listed["needs"][0]["certainty"], "likely");
    assert_eq!(listed["needs"][0]["doubts"], json!(["source-not-read"]));
    assert_has(
        project.run(&["needs", "-v"]).stdout,
        "doubt[source-not-read]: ",
    );
}

#[test]
fn the_printed_roles_pass_the_check_and_grant_nothing_unused() {
    let project = Project::example();
    let roles = project.run(&["needs", "--format", "roles"]).stdout;
    assert_has(&roles, "beacons/status");
    project.write(RBAC_FILE, roles);
    let run = check(&project, &[]);
    assert_eq!((run.code, findings(&run)), (0, vec![]));
    assert!(
        run.json()["grants"]
            .as_array()
            .unwrap()
            .iter()
            .all(|grant| grant["evidence"] != json!([]))
    );
}

#[test]
fn a_grant_is_unused_only_if_all_the_code_was_understood() {
    let project = Project::example();
    project.replace(
        RBAC_FILE,
        "verbs: [create, patch]",
        "verbs: [create, patch, delete]",
    );
    assert_eq!(
        findings(&check(&project, &[])),
        ["note unused-grant delete events"]
    );
    project.write("pkg/controller/broken.go", "package controller\nfunc {{{ (");
    assert_eq!(findings(&check(&project, &[])), [""; 0]);
}

#[test]
fn owner_references_say_which_clusters_enforce_them_and_can_be_turned_off() {
    let project = Project::example();
    project.replace(RBAC_FILE, "beacons/finalizers", "beacons/status");
    let run = check(&project, &[]);
    assert_eq!(
        findings(&run),
        ["error owner-finalizers update beacons/finalizers"]
    );
    assert_has(message(&run), "Only clusters that enforce owner references");
    assert_has(project.run(&["check", "--verbose"]).stdout, "reached by ");
    project.write(SETTINGS, "owner_references = false");
    assert_eq!(findings(&check(&project, &[])), [""; 0]);
}

#[test]
fn a_rule_in_another_variant_of_the_role_does_not_lower_the_finding() {
    let project = Project::example();
    let whole = project.read(RBAC_FILE);
    let variants = format!(
        "{{{{- if .Values.local }}}}\n{}{{{{- else }}}}\n---\n{}{{{{- end }}}}\n",
        whole.replace("ClusterRole", "Role"),
        whole.replace(STATUS_RULE, "")
    );
    project.write(RBAC_FILE, variants);
    let variable = "          env:\n            - {name: LOCAL, value: '{{ .Values.local }}'}\n";
    project.replace(
        "chart/templates/deployment.yaml",
        "          env:\n",
        variable,
    );
    assert_eq!(
        findings(&check(&project, &[])),
        ["error missing-permission update beacons/status"]
    );
}

#[test]
fn a_permission_that_a_companion_chart_grants_is_a_note() {
    let project = Project::example();
    let roles = project.read(RBAC_FILE).replace("ClusterRole", "Role");
    project.write("tenant/Chart.yaml", CHART);
    project.write("tenant/templates/rbac.yaml", roles);
    project.replace(RBAC_FILE, STATUS_RULE, "");
    let run = check(&project, &["--chart", "chart"]);
    assert_eq!(
        findings(&run),
        ["note missing-permission update beacons/status"]
    );
    assert_has(message(&run), "The chart `tenant` seems meant to grant it.");
    assert_has(
        run.json()["findings"][0]["doubts"].to_string(),
        "companion-chart",
    );
}

/// Each permission that the chart grants, as `verb resource namespace name`.
fn granted(project: &Project) -> Vec<String> {
    let report = check(project, &[]).json();
    let describe = |grant: &Value| {
        let words = ["verb", "resource", "namespace", "name"].map(|field| grant[field].as_str());
        words.map(|word| word.unwrap_or("*")).join(" ")
    };
    report["grants"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

#[test]
fn the_printed_roles_are_never_wider_than_the_chart_and_say_what_they_leave_out() {
    let project = project();
    let rules = "  - {apiGroups: [''], resources: [secrets], verbs: [get], resourceNames: [tls]}\n  \
                 - {apiGroups: [''], resources: [services], verbs: ['*']}\n  \
                 - {nonResourceURLs: [/metrics], verbs: [get]}";
    add_rules(&project, rules);
    project.replace(RBAC_FILE, "ClusterRoleBinding", "RoleBinding");
    let needs = [
        need("get", "secrets', 'services', 'configmaps"),
        need("list", "pods") + "namespace = '*'\n",
    ];
    project.write(SETTINGS, needs.concat());

    let roles = project.run(&["needs", "--format", "roles"]).stdout;
    assert_has(
        &roles,
        "does not grant it:\n#   default/app: get on configmaps\n#   default/app: list on pods cluster-wide\n",
    );
    for left_out in ["get on /metrics", "get on pods in", "* on services in"] {
        assert_has(&roles, &format!("#   default/app: {left_out}"));
    }
    project.write(RBAC_FILE, roles);
    assert_eq!(
        granted(&project),
        [
            "list pods default *",
            "get secrets default tls",
            "get services default *"
        ]
    );
}
