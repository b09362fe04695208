//! Finding charts and rendering them.

use serde_json::json;

use super::*;

#[test]
fn the_only_chart_is_found_and_fixtures_are_not() {
    let project = project();
    project.write("test/testdata/broken/Chart.yaml", "not a chart");
    project.write("common/Chart.yaml", format!("{CHART}type: library\n"));
    let run = check(&project, &[]);
    assert_eq!(
        (run.code, &run.json()["charts"]),
        (0, &json!(["chart"])),
        "{run:?}"
    );
}

#[test]
fn without_a_chart_there_is_no_verdict() {
    let run = Project::new(&[("README.md", "")]).run(&["check"]);
    assert_eq!(run.code, 2);
    assert_has(run.stderr, "found no chart in .; name one with --chart");
    assert_has(
        project()
            .run(&["check", "--chart", "chart/templates"])
            .stderr,
        "it has no Chart.yaml",
    );
}

#[test]
fn a_template_error_names_the_repositorys_file_and_line() {
    let project = project();
    project.write(
        "chart/templates/bad.yaml",
        "a: 1\nb: {{ .Values.no.such }}\n",
    );
    let run = check(&project, &[]);
    assert_eq!(run.code, 2);
    assert_eq!(
        run.json()["failures"][0]["location"],
        json!({"path": "chart/templates/bad.yaml", "line": 2})
    );
    assert_has(
        &run.stderr,
        "error: chart/templates/bad.yaml:2: the chart does not render",
    );
    assert_has(&run.stderr, "nil pointer");
}

#[test]
fn a_missing_helm_says_what_to_install() {
    let project = project();
    let run = Run::from(
        crate::support::bowsprit()
            .env("PATH", "")
            .arg("check")
            .arg(project.path())
            .output()
            .unwrap(),
    );
    assert_eq!(run.code, 2);
    assert_has(
        run.stderr,
        "helm is not on PATH; install Helm 3.16 or later",
    );
}

#[test]
fn values_versions_and_names_reach_helm() {
    let project = project();
    project.write("extra.yaml", "verb: delete\n");
    add_rules(
        &project,
        "{{- if .Capabilities.APIVersions.Has \"route.example/v1\" }}
  - apiGroups: ['']
    resources: [{{ .Values.resource }}]
    resourceNames: [{{ .Release.Name }}-{{ .Capabilities.KubeVersion.Minor }}]
    verbs: [{{ .Values.verb }}]
{{- end }}",
    );
    let flags =
        "-f extra.yaml --set resource=secrets --release one --namespace ops --kube-version 1.29.0";
    let args: Vec<_> = flags
        .split(' ')
        .chain(["--api-versions", "route.example/v1"])
        .collect();
    assert_eq!(
        check(&project, &args).json()["grants"][2],
        json!({"account": "system:serviceaccount:ops:app", "verb": "delete", "group": "", "resource": "secrets",
               "namespace": null, "name": "one-29", "evidence": []})
    );
}

#[test]
fn objects_in_hooks_lists_and_aliased_subcharts_are_read() {
    let project = project();
    let dependency = "dependencies:\n- {name: inner, version: 1.0.0, alias: other}\n";
    project.write("chart/Chart.yaml", format!("{CHART}{dependency}"));
    project.write(
        "chart/charts/folder/Chart.yaml",
        CHART.replace("app", "inner"),
    );
    let hook = "apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: hook\n  annotations: {helm.sh/hook: pre-install}\n\
                spec: {template: {spec: {serviceAccountName: hooked}}}\n";
    project.write(
        "chart/charts/folder/templates/hook.yaml",
        format!("# A hook.\n{hook}"),
    );
    let list = "apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: Pod\n  metadata: {name: listed}\n  \
                spec: {serviceAccountName: listed}\n";
    project.write("chart/templates/list.yaml", list);
    let report = check(&project, &[]).json();
    let evidence: Vec<_> = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| &finding["evidence"][0])
        .collect();
    assert_eq!(
        json!(evidence),
        json!([{"path": "chart/charts/folder/templates/hook.yaml", "line": 3},
               {"path": "chart/templates/list.yaml", "line": 5}])
    );
}

#[test]
fn a_named_chart_that_fails_does_not_hide_anothers_findings() {
    let project = project();
    let charts = "[[chart]]\npath = 'chart'\n[[chart]]\npath = 'second'\n";
    project.write(SETTINGS, need("watch", "pods") + charts);
    project.write("second/Chart.yaml", CHART);
    project.write("second/templates/a.yaml", "{{ fail \"set a licence\" }}");
    let run = check(&project, &[]);
    assert_eq!(
        (run.code, findings(&run)),
        (2, vec!["error declared-need watch pods".into()])
    );
    assert_has(run.stderr, "set a licence");
}

#[test]
fn a_declared_need_is_for_the_chart_that_has_its_account() {
    let project = project();
    project.write("crds/Chart.yaml", CHART.replace("app", "crds"));
    project.write(SETTINGS, need("get", "pods"));
    assert_eq!(findings(&check(&project, &[])), [""; 0]);
    project.replace(SETTINGS, "'app'", "'nobody'");
    assert_eq!(
        findings(&check(&project, &[])),
        ["error declared-need get pods"]
    );
}

#[test]
fn a_directory_that_may_not_be_read_is_unchecked() {
    use std::os::unix::fs::PermissionsExt;
    let project = project();
    project.write("data/a.go", "");
    let set_mode = |mode| {
        std::fs::set_permissions(
            project.path().join("data"),
            std::fs::Permissions::from_mode(mode),
        )
    };
    set_mode(0).unwrap();
    // Root may read anything.
    let is_closed = project.path().join("data").read_dir().is_err();
    let run = check(&project, &[]);
    set_mode(0o755).unwrap();
    assert_eq!(
        (run.code, run.stdout.contains("`data`")),
        (0, is_closed),
        "{run:?}"
    );
}

#[test]
fn passing_the_charts_directory_as_the_repository_gets_a_hint() {
    assert_has(
        check(&Project::example(), &["chart"]).stderr,
        "to read the Go code too",
    );
}
