//! Settings that can have no effect.

use super::*;

const UNUSED: &str = "warning unused-setting";

/// The names in the findings of the rule `unused-setting`.
fn unused(project: &Project, args: &[&str]) -> Vec<String> {
    let run = check(project, args);
    assert_ne!(run.code, 2, "{run:?}");
    let mut names = Vec::new();
    for finding in run.json()["findings"].as_array().unwrap() {
        if finding["rule"] == "unused-setting" {
            names.push(finding["name"].as_str().unwrap().to_owned());
        }
    }
    names
}

fn with_template(template: &str) -> Project {
    let project = project();
    project.write("chart/values.yaml", "a: {b: {}}\nextra: ''");
    project.write("chart/templates/use.yaml", format!("# {template}\n"));
    project
}

#[test]
fn an_empty_namespace_is_reported_and_does_not_disable_a_prohibition() {
    let never = need("get", "pods").replace("need", "never");
    for settings in [
        format!("{never}namespace = ''"),
        format!("[[chart]]\npath = 'chart'\nnamespace = ''\n{never}"),
    ] {
        let project = project();
        project.replace(RBAC_FILE, "ClusterRoleBinding", "RoleBinding");
        project.write(SETTINGS, &settings);
        let found = findings(&check(&project, &[]));
        assert_eq!(found, ["error prohibited get pods", UNUSED], "{settings}");
    }
}

#[test]
fn a_need_or_a_prohibition_for_an_unknown_account_is_reported() {
    let project = project();
    project.write(SETTINGS, need("get", "pods").replace("'app'", "'ap'"));
    let run = check(&project, &[]);
    assert_eq!(findings(&run), ["error declared-need get pods"]);
    assert_has(
        message(&run),
        "no package has that account. Did you mean `default/app`?",
    );

    // Every account may do this, so the need is met whatever its account is.
    let review = need("create", "selfsubjectreviews") + "group = 'authentication.k8s.io'";
    project.write(SETTINGS, review.replace("'app'", "'ap'"));
    assert_eq!(unused(&project, &[]), ["default/ap"]);

    let never = need("get", "pods").replace("need", "never");
    project.write(SETTINGS, never.replace("'app'", "'ops/app'"));
    assert_eq!(unused(&project, &[]), ["ops/app"]);
    assert_has(
        message(&check(&project, &[])),
        "Did you mean `default/app`?",
    );
}

#[test]
fn an_account_that_one_profile_has_is_known() {
    let project = project();
    let chart = "[[chart]]\npath = 'chart'\n[[chart.profile]]\nname = 'ops'\nnamespace = 'ops'\n";
    let need = need("get", "pods").replace("'app'", "'ops/app'");
    project.write(SETTINGS, format!("{chart}{need}"));
    assert_eq!(unused(&project, &[]), [""; 0]);
}

#[test]
fn a_value_that_is_never_read_is_reported() {
    let project = with_template("{{ .Values.a.b.c }} {{ index .Values \"x-y\" }}");
    let set = r"a.b.c={1,2},a.bb=3\,d=4,x-y=5,list[0].name=6";
    assert_eq!(unused(&project, &["--set", set]), ["a.bb", "list.name"]);
}

#[test]
fn a_value_that_is_read_in_any_way_is_not_reported() {
    for template in [
        "{{ toJson .Values.a }}",
        "{{ toJson .Values }}",
        "{{ toJson .Values.AsMap }}",
        "{{ with .Values.a }}{{ .b.c }}{{ end }}",
        "{{ index .Values \"a\" \"b\" \"c\" }}",
        "{{ index $.Values (printf \"%s\" \"a\") | toJson }}",
        "{{ $all := .Values }}{{ $all.a.b.c }}",
        "{{ (index . \"Values\").a.b.c }}",
        "{{ ((.Values.a).b).c }}",
        "{{ if false }}{{ .Values.a.b.c }}{{ end }}",
    ] {
        let found = unused(&with_template(template), &["--set", "a.b.c=1"]);
        assert_eq!(found, [""; 0], "{template}");
    }

    let project = with_template("{{ tpl .Values.extra . }}");
    project.write("more.yaml", "extra: '{{ .Values.inner }}'");
    let found = unused(&project, &["-f", "more.yaml", "--set", "inner=1"]);
    assert_eq!(found, [""; 0]);
}

#[test]
fn a_value_that_a_subchart_or_its_condition_reads_is_not_reported() {
    let project = project();
    let dependency = "dependencies:\n- {name: store, version: 1.0.0, alias: db, condition: useDb, \
                      tags: [backend], repository: 'file://../store'}\n";
    project.write("chart/Chart.yaml", format!("{CHART}{dependency}"));
    project.write("store/Chart.yaml", CHART.replace("app", "store"));
    let template = "# {{ .Values.size }} {{ .Values.global.zone }}\n";
    project.write("store/templates/use.yaml", template);
    let set = "db.size=1,global.zone=a,useDb=true,tags.backend=true,db.sise=1";
    let found = unused(&project, &["--chart", "chart", "--set", set]);
    assert_eq!(found, ["db.sise"]);
}

#[test]
fn a_change_that_renames_a_value_is_told_once() {
    let project = with_template("{{ .Values.old }}");
    project.write(SETTINGS, "[[chart]]\npath = 'chart'\nset = ['old=1']");
    project.commit();
    project.replace("chart/templates/use.yaml", "old", "new");
    assert_eq!(unused(&project, &["--base", "main"]), ["old"]);
    project.commit();
    let run = check(&project, &["--base", "main"]);
    assert_eq!(findings(&run), [""; 0]);
    assert_eq!(listed(&run, "existing"), [UNUSED]);
}
