//! A part that cannot be checked does not hide the rest.

use serde_json::json;

use super::*;

const BASE: &[&str] = &["--base", "main"];
const GAP: &str = "error declared-need watch pods";
const SECOND_TEMPLATE: &str = "second/templates/a.yaml";

fn unchecked(run: &Run, kind: &str) -> String {
    let mut entries = run.json()["unchecked"].as_array().unwrap().clone();
    entries.retain(|entry| entry["kind"] == kind);
    json!(entries).to_string()
}

fn with_second_chart(template: &str) -> Project {
    let project = project();
    project.write("second/Chart.yaml", CHART.replace("app", "second"));
    project.write(SECOND_TEMPLATE, template);
    project
}

#[test]
fn a_discovered_chart_that_does_not_render_is_unchecked() {
    for chart_yaml in [CHART, "", "name: {{ .Name }}: ["] {
        let project = with_second_chart("{{ fail \"never\" }}");
        project.write("second/Chart.yaml", chart_yaml);
        let seconds_need = need("get", "pods").replace("'app'", "'second'");
        project.write(SETTINGS, need("watch", "pods") + &seconds_need);
        let run = check(&project, &[]);
        assert_eq!((run.code, findings(&run)), (1, vec![GAP.into()]), "{run:?}");
        assert_eq!(run.json()["charts"], json!(["chart"]));
        assert_has(
            unchecked(&run, "package"),
            "name the other charts with `--chart`",
        );
        assert_has(
            unchecked(&run, "account"),
            "the needs declared for `second`",
        );
        let asked = project.run(&["can-i", "get", "pods", "--as", "default/app"]);
        assert_eq!(asked.code, 0, "{asked:?}");
        assert_eq!(check(&project, &["--chart", "second"]).code, 2);
    }
}

#[test]
fn if_no_chart_renders_there_is_no_verdict() {
    let project = with_second_chart("{{ oops");
    project.write("chart/Chart.yaml", "");
    let run = check(&project, &[]);
    assert_eq!(run.code, 2);
    assert_eq!(run.json()["failures"].as_array().unwrap().len(), 2);
}

#[test]
fn a_discovered_chart_fails_the_change_that_breaks_it_and_no_later_one() {
    let project = with_second_chart("");
    project.commit();
    project.write(SECOND_TEMPLATE, "{{ oops");
    assert_eq!(check(&project, BASE).code, 2);

    project.commit();
    let run = check(&project, BASE);
    assert_eq!((run.code, unchecked(&run, "changes")), (0, "[]".into()));
    let strict = check(&project, &["--base", "main", "--fail-on", "unchecked"]);
    assert_eq!(strict.code, 0, "{strict:?}");
    project.write("second/templates/rbac.yaml", RBAC);
    let run = check(&project, BASE);
    assert_eq!(run.code, 0);
    assert_has(unchecked(&run, "changes"), "the permissions in `second`");
}

#[test]
fn a_missing_installer_or_cluster_file_keeps_the_findings() {
    for (kind, setting) in [
        ("cluster", "cluster = ['more.yaml']"),
        (
            "installer",
            "[[chart.installer]]\nuser = 'ci'\ncluster = ['more.yaml']",
        ),
    ] {
        let project = project();
        let chart = format!("[[chart]]\npath = 'chart'\n{setting}");
        project.write(SETTINGS, need("watch", "pods") + &chart);
        let run = check(&project, &[]);
        assert_eq!((run.code, findings(&run)), (1, vec![GAP.into()]), "{run:?}");
        assert_has(unchecked(&run, kind), "more.yaml: no such file");
        assert_has(unchecked(&run, kind), "`cluster`");
        project.commit();
        assert_eq!(check(&project, BASE).code, 0);

        project.write("more.yaml", "a: [");
        let run = check(&project, &[]);
        assert_eq!((run.code, findings(&run)), (2, vec![GAP.into()]), "{run:?}");
    }
}

#[test]
fn what_a_missing_cluster_file_may_hold_is_not_an_error() {
    let project = project();
    project.replace(RBAC_FILE, "name: app}", "name: provided}");
    let chart = "[[chart]]\npath = 'chart'\ncluster = ['more.yaml']";
    project.write(SETTINGS, need("get", "pods") + chart);
    let run = check(&project, &[]);
    assert_eq!(run.code, 0, "{run:?}");
    assert_has(message(&run), "`more.yaml`, which was not read");
}
