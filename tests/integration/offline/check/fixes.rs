//! A fix points at the line to edit, and applying it clears the finding.

use super::*;

/// Applies the first finding's edit, and returns its place.
#[track_caller]
fn apply_first_fix(project: &Project) -> String {
    let before = check(project, &[]);
    let edit = &before.json()["findings"][0]["edit"];
    let (path, after) = (
        edit["path"]
            .as_str()
            .unwrap_or_else(|| panic!("{before:?}")),
        edit["after_line"].as_u64().unwrap(),
    );
    let text = std::fs::read_to_string(project.path().join(path)).unwrap_or_default();
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    lines.insert(after as usize, edit["text"].as_str().unwrap());
    project.write(path, lines.concat());
    let run = check(project, &[]);
    assert_eq!((run.code, findings(&run)), (0, vec![]), "{run:?}");
    format!("{path}:{after}")
}

#[test]
fn a_rule_joins_the_accounts_role_whatever_its_style() {
    let unindented = RBAC.replace(
        "\n  - apiGroups: ['']\n    resources: [pods]\n    verbs",
        "\n- apiGroups: ['']\n  resources: [pods]\n  verbs",
    );
    let from_values = RBAC.replace(
        "  - apiGroups: ['']\n    resources: [pods]\n    verbs: [get, list]",
        "  {{- toYaml .Values.rules | nindent 4 }}",
    );
    for rbac in [
        RBAC.to_owned(),
        RBAC.replace('\n', "\r\n"),
        unindented,
        from_values,
    ] {
        let project = project();
        project.write(RBAC_FILE, rbac);
        project.write(
            "chart/values.yaml",
            "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]",
        );
        project.write(
            SETTINGS,
            need("create", "events") + &need("patch", "events"),
        );
        assert_eq!(apply_first_fix(&project), format!("{RBAC_FILE}:5"));
    }
}

#[test]
fn a_fix_finds_its_line_in_a_template_with_loops_and_several_roles() {
    let project = project();
    let other = "{{- /* Not the account's.\n*/}}\n{{- range list \"a\" \"b\" }}\napiVersion: rbac.authorization.k8s.io/v1\n\
                 kind: ClusterRole\nmetadata:\n  name: {{ . }}-viewer\nrules:\n  - apiGroups: ['']\n    resources: [pods]\n    \
                 verbs: [get]\n---\n{{- end }}\n";
    let own = RBAC.replacen(
        "name: app",
        "name: {{ .Chart.Name }}\n  labels:\n    {{- dict \"a\" \"1\" \"b\" \"2\" | toYaml | nindent 4 }}",
        1,
    );
    project.write(RBAC_FILE, format!("{other}{own}"));
    project.write(SETTINGS, need("watch", "pods"));
    assert_eq!(apply_first_fix(&project), format!("{RBAC_FILE}:20"));
}

#[test]
fn without_a_fitting_role_the_fix_is_a_new_file() {
    for place in ["namespace = '*'", "namespace = 'kube-system'"] {
        let project = project();
        project.replace(RBAC_FILE, "ClusterRoleBinding", "RoleBinding");
        project.write(SETTINGS, need("list", "pods") + place);
        assert_eq!(
            apply_first_fix(&project),
            "chart/templates/app-list-pods.yaml:0"
        );
    }
}

#[test]
fn a_missing_account_is_created() {
    let project = project();
    project.replace(
        WORKLOAD_FILE,
        "serviceAccountName: app",
        "serviceAccountName: worker",
    );
    assert_eq!(
        apply_first_fix(&project),
        "chart/templates/worker-account.yaml:0"
    );
}

#[test]
fn only_a_dangerous_fix_is_marked_and_the_mark_stays_out_of_the_edit() {
    let project = project();
    project.write(
        SETTINGS,
        need("create", "events") + &need("create", "pods/exec"),
    );
    let report = check(&project, &[]).json();
    let (harmless, dangerous) = (&report["findings"][0], &report["findings"][1]);
    assert!(!harmless.to_string().contains("risk"), "{harmless}");
    assert_eq!(dangerous["danger"], "can run commands in pods");
    assert_has(
        dangerous["fix"].to_string(),
        "[risk: can run commands in pods]",
    );
    assert!(!dangerous["edit"].to_string().contains("risk"));
}

/// A second role of the account, with its binding.
fn role(kind: &str, name: &str, rule: &str) -> String {
    let rbac = RBAC
        .replace("ClusterRole", kind)
        .replace("  name: app\nr", &format!("  name: {name}\nr"))
        .replace("name: app}", &format!("name: {name}}}"));
    rbac.replace("[pods]\n    verbs: [get, list]", rule)
}

#[test]
fn a_fix_reaches_no_further_namespace_or_account_than_it_must() {
    let in_own_namespace = need("watch", "pods") + "namespace = 'default'";
    let with_role = project();
    let local = role("Role", "local", "[events]\n    verbs: [create]");
    with_role.write("chart/templates/local.yaml", local);
    with_role.write(SETTINGS, &in_own_namespace);
    assert_eq!(apply_first_fix(&with_role), "chart/templates/local.yaml:5");

    let new_file = "chart/templates/app-watch-pods.yaml";
    let without_role = project();
    without_role.write(SETTINGS, &in_own_namespace);
    let computed = "serviceAccountName: {{ .Release.Name }}";
    without_role.replace(WORKLOAD_FILE, "serviceAccountName: app", computed);
    assert_eq!(apply_first_fix(&without_role), format!("{new_file}:0"));
    assert_has(without_role.read(new_file), "kind: Role\n");
    assert_has(without_role.read(new_file), "  name: {{ .Release.Name }}\n");

    let as_user = project();
    let (role, _) = RBAC.split_once("  - kind: ServiceAccount").unwrap();
    let subject = "  - {kind: User, name: 'system:serviceaccount:default:app'}\n";
    as_user.write(RBAC_FILE, format!("{role}{subject}"));
    as_user.write(SETTINGS, need("watch", "pods"));
    assert_eq!(apply_first_fix(&as_user), format!("{RBAC_FILE}:5"));

    let shared = project();
    shared.write(
        RBAC_FILE,
        format!("{RBAC}  - {{kind: User, name: reviewer}}\n"),
    );
    shared.write(SETTINGS, need("watch", "pods"));
    assert_eq!(apply_first_fix(&shared), format!("{new_file}:0"));
}

#[test]
fn a_fix_goes_in_the_role_that_lost_the_rule_with_the_names_that_it_had() {
    let project = project();
    let rule = "[pods]\n    resourceNames: [one]\n    verbs: [delete]";
    let file = "chart/templates/cleanup.yaml";
    project.write(file, role("ClusterRole", "cleanup", rule));
    project.write(SETTINGS, need("delete", "pods"));
    project.commit();
    project.replace(
        file,
        &format!("  - apiGroups: ['']\n    resources: {rule}\n"),
        "",
    );
    let report = check(&project, &["--base", "HEAD"]).json();
    let edit = &report["findings"][0]["edit"];
    assert_eq!(edit["path"], file);
    assert_has(edit["text"].as_str().unwrap(), "resourceNames: [\"one\"]");
}

#[test]
fn a_role_whose_rules_are_included_is_not_taken_for_one_that_has_similar_lines() {
    let project = project();
    let (role, binding) = RBAC.split_once("---\n").unwrap();
    let (header, rules) = role.split_once("rules:\n").unwrap();
    let header = header.replace("name: app", "name: {{ $name }}");
    let others = rules.replace("['']", "[example.dev]");
    let helper = format!("{{{{ define \"rules\" }}}}\n{rules}{{{{ end }}}}");
    project.write("chart/templates/_rules.tpl", helper);
    let template = format!(
        "{{{{ $name := \"other\" }}}}\n{header}rules:\n{others}---\n\
         {{{{ $name = \"app\" }}}}\n{header}rules:\n{{{{ include \"rules\" . }}}}\n---\n{binding}"
    );
    project.write(RBAC_FILE, template);
    project.write(SETTINGS, need("watch", "pods"));
    assert_eq!(apply_first_fix(&project), format!("{RBAC_FILE}:16"));
}
