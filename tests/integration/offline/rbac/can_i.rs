use serde_json::{Value, json};

use super::{OPERATOR, run, run_with_input};
use crate::support::Project;

const MANIFESTS: &str = r#"
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: worker}
rules:
  - {apiGroups: [apps], resources: [deployments], verbs: [get], resourceNames: [web]}
  - {apiGroups: [example.dev], resources: [widgets], verbs: [update]}
  - {apiGroups: [""], resources: [nodes, pods/log], verbs: [get]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [roles], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: workers, namespace: shop}
roleRef: {kind: ClusterRole, name: worker}
subjects: [{kind: Group, name: "system:serviceaccounts:shop"}, {kind: User, name: author}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: lost, namespace: shop}
roleRef: {kind: Role, name: worker}
subjects: [{kind: User, name: reviewer}]
"#;

fn project() -> Project {
    Project::new(&[("rbac.yaml", MANIFESTS)])
}

#[test]
fn answers_and_says_why() {
    let project = project();
    for (question, code, why) in [
        (
            "get deploy/web -n shop --as author",
            0,
            "rule 1 of ClusterRole worker, bound by RoleBinding shop/workers",
        ),
        (
            "get Deployment.v1.apps/web --namespace shop --as author",
            0,
            "rule 1",
        ),
        (
            "get deployments.apps/db -n shop --as author",
            1,
            "only for its resourceNames",
        ),
        (
            "get deployments/web -A --as author",
            1,
            "only in that binding's namespace",
        ),
        (
            "delete deployments/web -n shop --as author",
            1,
            "lacks the verb",
        ),
        (
            "update widgets -n shop --as author",
            0,
            "widgets (example.dev)",
        ),
        (
            "update widgets.example.com -n shop --as author",
            1,
            "another API group",
        ),
        (
            "update widgets --subresource status -n shop --as author",
            1,
            "subresource together",
        ),
        (
            "get pods --subresource log -n shop --as system:serviceaccount:shop:any",
            0,
            "rule 3",
        ),
        (
            "get pods --subresource log -n shop --as system:serviceaccount:shop:any --as-group devs",
            1,
            "no rule",
        ),
        (
            "get nodes --namespace shop --as author",
            1,
            "get nodes cluster-wide",
        ),
        (
            "get pods -n shop --as reviewer",
            1,
            "names Role worker, which does not exist",
        ),
        (
            "get /healthz --as system:anonymous",
            0,
            "system:public-info-viewer",
        ),
        (
            "* * -A --as root --as-group system:masters",
            0,
            "system:masters",
        ),
    ] {
        let run = run(&project, &format!("can-i {question} --manifests rbac.yaml"));
        assert_eq!(run.code, code, "{question}: {run:?}");
        let answer = if code == 0 { "yes" } else { "no" };
        assert_eq!(run.stdout.lines().next(), Some(answer));
        assert!(run.stdout.contains(why), "{question}: {}", run.stdout);
    }
}

#[test]
fn renders_a_chart_with_its_values_and_namespace() {
    let project = Project::example();
    let ask = |flags: &str| {
        run(
            &project,
            &format!("can-i update leases --chart chart {flags}"),
        )
    };
    assert_eq!(ask(&format!("--as {OPERATOR}")).code, 0);
    assert_eq!(
        ask(&format!("--as {OPERATOR} --set leaderElection=false")).code,
        1
    );

    let elsewhere = "--as system:serviceaccount:prod:beacon-operator";
    assert_eq!(ask(&format!("{elsewhere} --namespace prod")).code, 0);
    assert!(
        ask(&format!("{elsewhere} -n prod"))
            .stdout
            .contains(&format!("one names {OPERATOR}"))
    );
}

#[test]
fn warns_of_a_subresource_written_as_a_name() {
    let run = run(
        &project(),
        "can-i get pods/log -n shop --as author --manifests rbac.yaml",
    );
    assert_eq!(run.code, 1);
    assert!(run.stderr.contains("--subresource log"), "{run:?}");
}

#[test]
fn lists_who_can() {
    let project = project();
    let inside = run(
        &project,
        "who-can get deployments/web -n shop --manifests rbac.yaml",
    )
    .stdout;
    for subject in [
        "User author",
        "Group system:serviceaccounts:shop",
        "Group system:masters",
    ] {
        assert!(inside.contains(subject), "{inside}");
    }
    assert!(!inside.contains("reviewer"));
    let outside = run(
        &project,
        "who-can get deployments/web -A --manifests rbac.yaml",
    )
    .stdout;
    assert!(outside.contains("By these objects: nobody"), "{outside}");
}

#[test]
fn an_update_of_a_role_may_not_escalate() {
    let role = |verb: &str| {
        json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": "r", "namespace": "shop"},
               "rules": [{"apiGroups": [""], "resources": ["pods/log"], "verbs": [verb]}]})
    };
    let update = |from, to| json!({"user": "author", "verb": "update", "old": role(from), "object": role(to)});
    let input = format!("{}\r\n\n{}", update("*", "get"), update("get", "*"));
    let run = run_with_input(&project(), "can-i --manifests rbac.yaml --batch -", input);
    let allowed = |line| serde_json::from_str::<Value>(line).unwrap()["allowed"].clone();
    assert_eq!(
        run.stdout.lines().map(allowed).collect::<Vec<_>>(),
        [true, false]
    );
}

#[test]
fn bad_input_is_neither_yes_nor_no() {
    let project = project();
    let valid = r#"{"user": "author", "verb": "get", "path": "/"}"#;
    for (line, input, cure) in [
        (
            "can-i get --as author",
            String::new(),
            "a verb and a resource",
        ),
        (
            "can-i get pods --as author --manifests absent.yaml",
            String::new(),
            "absent.yaml",
        ),
        (
            "can-i --batch - --manifests -",
            String::new(),
            "cannot both",
        ),
        (
            "can-i --batch -",
            format!("{valid}\nget pods\n"),
            "line 2 of the queries",
        ),
        (
            "can-i --batch -",
            r#"{"user": "author", "verb": "get"}"#.into(),
            "`resource` or a `path`",
        ),
    ] {
        let run = run_with_input(&project, line, input);
        assert!(
            run.code == 2 && run.stderr.contains(cure),
            "{line}: {run:?}"
        );
    }
}

#[test]
fn finds_the_chart_and_its_settings_as_check_does() {
    let project = Project::example();
    let can_update = |account: &str| run(&project, &format!("can-i update leases --as {account}"));
    assert_eq!(can_update("default/beacon-operator").code, 0);

    let settings = "[[chart]]\npath = 'chart'\nnamespace = 'ops'\n";
    project.write(".bowsprit.toml", settings);
    assert_eq!(can_update("default/beacon-operator").code, 1);
    assert_eq!(can_update("ops/beacon-operator").code, 0);
    let listed = run(&project, "who-can update leases").stdout;
    assert!(listed.contains(":ops:beacon-operator"), "{listed}");

    project.write(
        "off.toml",
        format!("{settings}set = ['leaderElection=false']"),
    );
    assert_eq!(can_update("ops/beacon-operator --config off.toml").code, 1);
}

#[test]
fn the_built_in_roles_answer_where_no_chart_renders() {
    let broken = Project::example();
    broken.write("chart/templates/bad.yaml", "{{ fail \"broken\" }}");
    let question = "can-i get /healthz --as author";
    let without_chart = run(&project(), question);
    assert_eq!((without_chart.code, &*without_chart.stderr), (0, ""));
    let with_broken_chart = run(&broken, question);
    assert_eq!(with_broken_chart.code, 0);
    assert!(with_broken_chart.stderr.contains("only the built-in roles"));
}

#[test]
fn a_user_whose_name_has_a_slash_is_not_taken_for_an_account() {
    let project = project();
    project.replace("rbac.yaml", "name: author", "name: team/author");
    for user in ["team/author", "shop/any"] {
        let line = format!("can-i update widgets -n shop --manifests rbac.yaml --as {user}");
        assert_eq!(run(&project, &line).code, 0, "{user}");
    }
}
