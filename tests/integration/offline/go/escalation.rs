//! Code that writes roles and bindings, and the `bind` and `escalate` that exempt its account.

use serde_json::{Value, json};

use super::project;

const RBAC_API: &str = "apiVersion: rbac.authorization.k8s.io/v1";

/// The `role-escalation` findings of a `main` with this body, whose account has one rule for
/// roles. With `bound_in`, it has that rule in one namespace only.
fn findings(main: &str, rule: &str, bound_in: Option<&str>) -> Vec<Value> {
    let binding = match bound_in {
        Some(namespace) => {
            format!("kind: RoleBinding, metadata: {{name: app, namespace: {namespace}}}")
        }
        None => "kind: ClusterRoleBinding, metadata: {name: app}".to_owned(),
    };
    let project = project(&format!(
        "-- main.go --\nfunc main() {{\n{main}\n}}\n-- objects --\n\
         {{{RBAC_API}, kind: ClusterRole, metadata: {{name: app}}, \
         rules: [{{apiGroups: [rbac.authorization.k8s.io], {rule}}}]}}\n---\n\
         {{{RBAC_API}, {binding}, roleRef: {{kind: ClusterRole, name: app}}, \
         subjects: [{{kind: ServiceAccount, name: beacon, namespace: ops}}]}}"
    ));
    let report = super::check(&project, &[]);
    let mut findings = report["findings"].as_array().unwrap().clone();
    findings.retain(|finding| finding["rule"] == "role-escalation");
    findings
}

/// The arguments are Go expressions.
fn binds(kind: &str, role: &str, namespace: &str) -> String {
    format!(
        "binding := &rbacv1.RoleBinding{{RoleRef: rbacv1.RoleRef{{Kind: {kind}, Name: {role}}}}}\n\
         kube.RbacV1().RoleBindings({namespace}).Create(ctx, binding, metav1.CreateOptions{{}})"
    )
}

const BIND_VIEW: &str = "verbs: [bind], resources: [clusterroles], resourceNames: [view]";
const BIND_ADMIN: &str = "verbs: [bind], resources: [clusterroles], resourceNames: [admin]";

#[test]
fn bind_on_one_role_does_not_allow_binding_another() {
    let main = binds(r#""ClusterRole""#, r#""admin""#, "outside.Namespace()");
    let found = findings(&main, BIND_VIEW, None);
    assert_eq!(found.len(), 1, "{found:#?}");
    let fields = ["severity", "verb", "resource", "name"].map(|field| &found[0][field]);
    assert_eq!(
        json!(fields),
        json!(["warning", "bind", "clusterroles", "admin"])
    );
    let fix = found[0]["fix"].as_str().unwrap();
    assert!(fix.contains(r#"resourceNames: ["admin"]"#), "{fix}");

    assert_eq!(findings(&main, BIND_ADMIN, None).len(), 0);
}

#[test]
fn bind_on_roles_does_not_allow_binding_a_cluster_role() {
    let main = binds(r#""ClusterRole""#, r#""admin""#, "outside.Namespace()");
    assert_eq!(
        findings(&main, "verbs: [bind], resources: [roles]", None).len(),
        1
    );
}

#[test]
fn bind_counts_in_the_namespace_of_the_binding() {
    let main = binds(r#""ClusterRole""#, r#""admin""#, r#""games""#);
    assert_eq!(findings(&main, BIND_ADMIN, Some("games")).len(), 0);
    let found = findings(&main, BIND_ADMIN, Some("ops"));
    assert_eq!(found.len(), 1, "{found:#?}");
    assert_eq!(found[0]["namespace"], "games");
}

#[test]
fn a_binding_to_an_unknown_role_is_not_reported() {
    let unknown_name = binds(r#""ClusterRole""#, "outside.Name()", "outside.Namespace()");
    assert_eq!(findings(&unknown_name, BIND_VIEW, None).len(), 0);
    let not_the_built_in = binds(r#""Role""#, r#""admin""#, "outside.Namespace()");
    assert_eq!(findings(&not_the_built_in, BIND_VIEW, None).len(), 0);
}

#[test]
fn escalate_must_be_for_the_kind_that_is_created_and_without_names() {
    let main = r#"rule := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"get"}}
        role := &rbacv1.Role{Rules: []rbacv1.PolicyRule{rule}}
        kube.RbacV1().Roles(outside.Namespace()).Create(ctx, role, metav1.CreateOptions{})"#;
    let cases = [
        ("verbs: [escalate], resources: [roles]", 0),
        ("verbs: [escalate], resources: [clusterroles]", 1),
        (
            "verbs: [escalate], resources: [roles], resourceNames: [worker]",
            1,
        ),
    ];
    for (rule, expected) in cases {
        assert_eq!(findings(main, rule, None).len(), expected, "{rule}");
    }
}
