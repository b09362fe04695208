//! Each rule, on the smallest chart that shows it.

use serde_json::json;

use super::*;

const CRD: &str = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.dev}
spec:
  group: example.dev
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, subresources: {status: {}}}]
";

fn check_after_edit(file: &str, from: &str, to: &str) -> Run {
    let project = project();
    project.replace(file, from, to);
    check(&project, &[])
}

#[test]
fn a_namespaced_binding_serves_all_but_cluster_wide_needs() {
    let project = project();
    project.replace(RBAC_FILE, "ClusterRoleBinding", "RoleBinding");
    add_rules(
        &project,
        "  - {apiGroups: [''], resources: [nodes], verbs: [get]}",
    );
    let needs = [
        need("get", "pods"),
        need("get", "nodes"),
        need("list", "pods") + "namespace = '*'\n",
    ];
    project.write(SETTINGS, needs.concat());
    let run = check(&project, &[]);
    assert_eq!(
        findings(&run),
        [
            "error declared-need get nodes",
            "error declared-need list pods"
        ]
    );
    assert_has(
        message(&run),
        "RoleBinding default/app grants it in that binding's namespace only",
    );
}

#[test]
fn resource_names_serve_an_unknown_name_but_never_a_create() {
    let project = project();
    add_rules(
        &project,
        "  - {apiGroups: [''], resources: [secrets], resourceNames: [tls], verbs: [get, create, delete]}",
    );
    project.write(
        SETTINGS,
        need("get", "secrets")
            + &need("create", "secrets")
            + &need("delete", "secrets")
            + "name = 'ca'",
    );
    let expected = [
        "error declared-need create secrets",
        "error declared-need delete secrets",
        "warning dead-rule create secrets",
    ];
    assert_eq!(findings(&check(&project, &[])), expected);
}

#[test]
fn bindings_and_workloads_that_name_missing_objects_are_reported() {
    let run = check_after_edit(RBAC_FILE, "name: app}", "name: apps}");
    assert_eq!(findings(&run), ["error missing-role"]);
    assert_has(message(&run), "Did you mean ClusterRole app?");
    assert_eq!(
        findings(&check_after_edit(RBAC_FILE, "name: app}", "name: view}")),
        [""; 0]
    );
    assert_eq!(
        findings(&check_after_edit(
            RBAC_FILE,
            "name: app}",
            "name: 'system:openshift:scc:anyuid'}"
        )),
        ["note missing-role"]
    );

    assert_eq!(
        findings(&check_after_edit(
            WORKLOAD_FILE,
            "serviceAccountName: app",
            "serviceAccountName: worker"
        )),
        ["error missing-account"]
    );
    assert_eq!(
        findings(&check_after_edit(
            RBAC_FILE,
            "    name: app",
            "    name: apps"
        )),
        ["error missing-account"]
    );
    assert_eq!(
        findings(&check_after_edit(
            RBAC_FILE,
            "{{ .Release.Namespace }}",
            "''"
        )),
        ["error wrong-namespace"]
    );

    let run = check_after_edit(RBAC_FILE, "{{ .Release.Namespace }}", "kube-system");
    assert_eq!(findings(&run), ["error wrong-namespace"]);
    assert_eq!(
        run.json()["findings"][0]["evidence"],
        json!([{"path": RBAC_FILE, "line": 16}])
    );
}

#[test]
fn what_the_cluster_has_is_not_missing() {
    let project = project();
    project.replace(
        WORKLOAD_FILE,
        "serviceAccountName: app",
        "serviceAccountName: worker",
    );
    project.write(
        "cluster.yaml",
        "{apiVersion: v1, kind: ServiceAccount, metadata: {name: worker}}",
    );
    assert_eq!(
        findings(&check(&project, &["--cluster", "cluster.yaml"])),
        [""; 0]
    );
}

#[test]
fn dead_rules_get_a_suggestion() {
    let cases = [
        (
            "[''], resources: [secrets], verbs: [wacth]",
            "warning",
            "Did you mean `watch`?",
        ),
        (
            "[''], resources: [secret], verbs: [get]",
            "warning",
            "Did you mean `secrets`?",
        ),
        (
            "[''], resources: [ConfigMaps], verbs: [get]",
            "warning",
            "Did you mean `configmaps`?",
        ),
        (
            "[''], resources: [statefulsets], verbs: [get]",
            "warning",
            "Did you mean the group `apps`?",
        ),
        (
            "[core], resources: [services], verbs: [get]",
            "warning",
            "Did you mean the group `\"\"`?",
        ),
        (
            "[example.de], resources: [widgets], verbs: [get]",
            "warning",
            "Did you mean the group `example.dev`?",
        ),
        (
            "[''], resources: [pods/*], verbs: [get]",
            "warning",
            "name each subresource",
        ),
        (
            "[''], resources: [pods/logs], verbs: [get]",
            "warning",
            "Did you mean `pods/log`?",
        ),
        (
            "[example.dev], resources: [widgets/scale], verbs: [get]",
            "note",
            "Widget has no subresource `scale`",
        ),
        (
            "[''], resources: [pod], verbs: [list]",
            "note",
            "Did you mean `pods`?",
        ),
        (
            "[extensions], resources: [ingresses], verbs: [get]",
            "note",
            "`networking.k8s.io`",
        ),
    ];
    let valid = [
        "['', apps], resources: [pods, deployments], verbs: [get]",
        "[metrics.k8s.io], resources: [pods], verbs: [get]",
        "[other.example], resources: [anything/else], verbs: [frobnicate]",
        "[example.dev], resources: ['*/finalizers', widgets/finalizers], verbs: [update]",
        "[''], resources: [users, nodes/metrics], verbs: [impersonate]",
        "[''], resources: [serviceaccounts/token], resourceNames: [app], verbs: [create]",
    ];
    let project = project();
    project.write("chart/crds/widgets.yaml", CRD);
    let rules: Vec<_> = cases
        .iter()
        .map(|case| case.0)
        .chain(valid)
        .map(|rest| format!("  - {{apiGroups: {rest}}}"))
        .collect();
    add_rules(&project, &rules.join("\n"));
    let mut found = check(&project, &[]).json()["findings"]
        .as_array()
        .unwrap()
        .clone();
    found.sort_by_key(|finding| finding["evidence"][0]["line"].as_u64());
    assert_eq!(found.len(), cases.len(), "{found:#?}");
    for (line, (finding, (rule, severity, suggestion))) in (9..).zip(found.iter().zip(cases)) {
        assert_eq!(
            (&finding["severity"], &finding["evidence"][0]["line"]),
            (&json!(severity), &json!(line)),
            "{rule}"
        );
        assert_has(finding["message"].as_str().unwrap(), suggestion);
    }
}

#[test]
fn a_crds_status_is_implied() {
    let project = project();
    project.write("chart/crds/widgets.yaml", CRD);
    add_rules(
        &project,
        "  - {apiGroups: [example.dev], resources: [widgets], verbs: [update]}",
    );
    let run = check(&project, &[]);
    assert_eq!(
        (run.code, findings(&run)),
        (0, vec!["warning implied-need update widgets/status".into()])
    );
    assert_eq!(
        run.json()["findings"][0]["evidence"],
        json!([{"path": "chart/crds/widgets.yaml", "line": 2}])
    );
}

#[test]
fn leases_are_implied_only_while_leader_election_is_on() {
    let count = |args: &str| {
        findings(&check_after_edit(
            WORKLOAD_FILE,
            "args: []",
            &format!("args: [{args}]"),
        ))
        .len()
    };
    assert_eq!(count("--leader-elect"), 3);
    assert_eq!(count("--enable-leader-election=true"), 3);
    assert_eq!(count("--leader-elect=false, --leader-election-id=x"), 0);
    assert_eq!(
        count("--leader-elect, --leader-elect-resource-lock, configmaps"),
        0
    );
}

#[test]
fn an_aggregated_api_implies_delegation() {
    let project = project();
    project.write(
        "chart/templates/api.yaml",
        "{apiVersion: v1, kind: Service, metadata: {name: api}, spec: {selector: {app: app}}}\n---\n\
         apiVersion: apiregistration.k8s.io/v1\nkind: APIService\nmetadata: {name: v1.api.example}\n\
         spec: {group: api.example, service: {name: api, namespace: default}}\n",
    );
    let expected = [
        "get configmaps",
        "create tokenreviews",
        "create subjectaccessreviews",
    ];
    assert_eq!(
        findings(&check(&project, &[])),
        expected.map(|need| format!("warning implied-need {need}"))
    );
}

#[test]
fn a_prohibition_for_an_account_that_no_chart_has_is_unchecked() {
    let project = project();
    let is_unchecked = |account: &str| {
        project.write(
            SETTINGS,
            format!("[[never]]\naccount = '{account}'\nverbs = ['*']\nresources = ['secrets']\n"),
        );
        check(&project, &[]).json()["unchecked"]
            .to_string()
            .contains("the prohibition at")
    };
    assert_eq!(["app", "apq"].map(is_unchecked), [false, true]);
}

#[test]
fn a_crd_that_is_not_yaml_is_unchecked_and_stops_nothing() {
    let project = Project::example();
    project.write(
        "chart/crds/other.yaml",
        "metadata:\n  annotations:\n    {{- with .Values.x }}\n    {{- end }}\n",
    );
    project.replace("chart/templates/rbac.yaml", "[beacons/status]", "[beacons]");
    let run = check(&project, &[]);
    assert_eq!(run.code, 1, "{run:?}");
    assert!(
        run.json()["unchecked"][0]["what"]
            .as_str()
            .unwrap()
            .starts_with("chart/crds/other.yaml")
    );
}

#[test]
fn a_prohibition_covers_wildcards_and_built_in_roles() {
    let project = project();
    project.write(
        SETTINGS,
        "[[never]]\naccount = 'app'\nverbs = ['get']\nresources = ['secrets']",
    );
    assert_eq!(check(&project, &[]).code, 0);
    project.write(RBAC_FILE, RBAC.replace("[pods]", "['*']"));
    assert_eq!(
        findings(&check(&project, &[])),
        ["error prohibited get secrets"]
    );
    project.write(RBAC_FILE, RBAC.replace("name: app}", "name: edit}"));
    assert_eq!(
        findings(&check(&project, &[])),
        ["error prohibited get secrets"]
    );
}

#[test]
fn a_rule_that_the_api_server_refuses_is_a_warning() {
    let project = project();
    add_rules(&project, "  - {apiGroups: [''], resources: [nodes]}");
    assert_eq!(findings(&check(&project, &[])), ["warning dead-rule nodes"]);
}
