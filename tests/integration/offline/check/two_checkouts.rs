//! The code and the chart in different checkouts: `--source`, and a `--chart` outside the repository.

use std::fs::rename;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::*;

const CONTROLLER: &str = "pkg/controller/beacon.go";
const DEPLOYMENT_FILE: &str = "chart/templates/deployment.yaml";
const MISSING: &str = "error missing-permission update beacons/status";

/// The example operator, split into two repositories that lie side by side.
struct Pair {
    code: Project,
    charts: Project,
}

impl Pair {
    fn new() -> Self {
        let (code, charts) = (Project::example(), Project::new(&[("README.md", "")]));
        rename(code.path().join("chart"), charts.path().join("chart")).unwrap();
        code.commit();
        charts.commit();
        Self { code, charts }
    }

    fn remove_status_rule(&self) {
        self.charts
            .replace(RBAC_FILE, "beacons/status", "beacons/scale");
    }

    fn check_from_charts(&self, args: &[&str]) -> Run {
        let source = sibling(&self.code);
        check(&self.charts, &[&["--source", &source], args].concat())
    }

    fn check_from_code(&self, args: &[&str]) -> Run {
        let chart = format!("{}/chart", sibling(&self.charts));
        check(&self.code, &[&["--chart", &chart], args].concat())
    }
}

/// The path to `project` from the one beside it.
fn sibling(project: &Project) -> String {
    format!("../{}", project.path().file_name().unwrap().display())
}

fn errors(run: &Run) -> Vec<String> {
    let mut all = findings(run);
    all.retain(|finding| finding.starts_with("error"));
    all
}

#[test]
fn a_chart_is_checked_against_the_code_in_another_checkout() {
    let pair = Pair::new();
    let run = pair.check_from_charts(&[]);
    assert_eq!((run.code, findings(&run)), (0, vec![]), "{run:?}");
    assert_eq!(run.json()["coverage"][0]["package"], "cmd/beacon-operator");

    pair.remove_status_rule();
    let run = pair.check_from_charts(&[]);
    assert_eq!((run.code, errors(&run)), (1, vec![MISSING.into()]));
    let finding = &run.json()["findings"][0];
    let evidence = format!("{}/{CONTROLLER}", sibling(&pair.code));
    assert_eq!(finding["evidence"][0]["path"], evidence);
    assert_eq!(finding["edit"]["path"], RBAC_FILE);
}

#[test]
fn code_is_checked_against_a_chart_in_another_checkout() {
    let pair = Pair::new();
    pair.remove_status_rule();
    let run = pair.check_from_code(&[]);
    assert_eq!((run.code, errors(&run)), (1, vec![MISSING.into()]));
    let (report, charts) = (run.json(), sibling(&pair.charts));
    assert_eq!(report["charts"], json!([format!("{charts}/chart")]));
    let finding = &report["findings"][0];
    assert_eq!(finding["evidence"][0]["path"], CONTROLLER);
    assert_eq!(finding["edit"]["path"], format!("{charts}/{RBAC_FILE}"));
}

#[test]
fn each_excerpt_is_read_from_its_own_checkout() {
    let pair = Pair::new();
    pair.remove_status_rule();
    pair.charts.replace(
        DEPLOYMENT_FILE,
        "serviceAccountName: ",
        "serviceAccountName: other-",
    );
    let decoy = "decoy\n".repeat(100);
    pair.charts.write(CONTROLLER, &decoy);
    pair.code.write(DEPLOYMENT_FILE, &decoy);

    let (source, chart) = (sibling(&pair.code), sibling(&pair.charts) + "/chart");
    for run in [
        pair.charts.run(&["check", "--source", &source]),
        pair.code.run(&["check", "--chart", &chart]),
    ] {
        assert_has(&run.stdout, "r.Status().Update(");
        assert_has(&run.stdout, "| kind: Deployment");
        assert!(!run.stdout.contains("decoy"), "{run:?}");
    }
}

#[test]
fn needs_lists_the_other_checkouts_lines() {
    let pair = Pair::new();
    let source = sibling(&pair.code);
    let run = pair.charts.run(&["needs", "--source", &source]);
    assert_eq!(run.code, 0, "{run:?}");
    assert_has(run.stdout, &format!("{source}/{CONTROLLER}:"));
}

#[test]
fn a_base_shows_the_repositorys_own_changes_and_says_that_the_others_are_unknown() {
    let pair = Pair::new();
    pair.remove_status_rule();
    let run = pair.check_from_charts(&["--base", "main"]);
    assert_eq!((run.code, errors(&run)), (1, vec![MISSING.into()]));

    let run = pair.check_from_code(&["--base", "main"]);
    assert_eq!((run.code, errors(&run)), (0, vec![]));
    assert!(listed(&run, "existing").contains(&MISSING.to_owned()));
    let what = format!("what has changed in `{}`", sibling(&pair.charts));
    assert_eq!(run.json()["unchecked"][0]["what"], what);
}

#[test]
fn the_bases_runs_names_a_program_of_the_other_checkout() {
    let pair = Pair::new();
    let runs = "[[chart]]\npath = 'chart'\nruns = ['default/sidecar=cmd/beacon-operator']";
    pair.charts.write(SETTINGS, runs);
    pair.charts.commit();
    pair.charts.write(SETTINGS, "");
    let run = pair.check_from_charts(&["--base", "main"]);
    let sidecar = &run.json()["coverage"][1];
    assert_eq!(sidecar["account"]["name"], "sidecar", "{run:?}");
    assert_eq!(sidecar["strategy"], "runs");
}

#[test]
fn a_source_inside_the_repository_does_not_add_its_charts() {
    let pair = Pair::new();
    let nested = Project::example();
    rename(nested.path(), pair.charts.path().join("operator")).unwrap();
    let report = check(&pair.charts, &["--source", "operator"]).json();
    assert_eq!(report["charts"], json!(["chart"]));
    assert_has(report["grants"].to_string(), "\"operator/pkg/controller");
}

#[test]
fn a_fault_in_an_outside_chart_is_located_there() {
    let pair = Pair::new();
    let charts = sibling(&pair.charts);
    pair.charts.write("chart/templates/bad.yaml", "{{ oops");
    let at_line = format!("{charts}/chart/templates/bad.yaml:1: ");
    assert_has(pair.check_from_code(&[]).stderr, &at_line);
    symlink("/", pair.charts.path().join("chart/link")).unwrap();
    let outside = format!("{charts}/chart/link: this leads outside");
    assert_has(pair.check_from_code(&[]).stderr, &outside);
}

#[test]
fn a_link_in_the_repository_does_not_open_another_checkout() {
    let pair = Pair::new();
    let (chart, link) = (
        pair.charts.path().join("chart"),
        pair.code.path().join("chart"),
    );
    symlink(chart, &link).unwrap();
    for path in ["chart", "./chart/", link.to_str().unwrap()] {
        let run = check(&pair.code, &["--chart", path]);
        assert_eq!(run.code, 2, "{path}");
        assert_has(run.stderr, "leads outside the repository");
    }
}

#[test]
fn a_source_without_go_code_is_refused() {
    let pair = Pair::new();
    for (source, cause) in [
        ("nowhere", "is not a directory"),
        ("chart", "has no Go files"),
    ] {
        let run = check(&pair.charts, &["--source", source]);
        assert_eq!(run.code, 2);
        assert_has(&run.stderr, cause);
        assert_has(&run.stderr, "--source takes the root directory");
    }
}

#[test]
fn a_version_bump_is_checked_against_the_tag_that_the_image_names() {
    let pair = Pair::new();
    let tag = |name| crate::support::git(pair.code.path(), &["tag", name]);
    let install = |version: &str| {
        let chart = format!("{CHART}appVersion: '{version}'\n");
        pair.charts.write("chart/Chart.yaml", chart);
    };
    tag("v1.0.0");
    pair.code
        .replace(CONTROLLER, "r.Status().Update(", "r.Delete(");
    pair.code.commit();
    tag("v1.1.0");
    install("1.0.0");
    pair.charts.commit();
    let run = pair.check_from_charts(&["--base", "main"]);
    assert_eq!(
        (run.code, &run.json()["unchecked"]),
        (0, &json!([])),
        "{run:?}"
    );
    assert_has(run.stderr, "against the tag v1.0.0");

    install("1.1.0");
    let run = pair.check_from_charts(&["--base", "main"]);
    assert_eq!(errors(&run), ["error missing-permission delete beacons"]);

    // The image's tag wins over `appVersion`.
    pair.charts
        .replace("chart/values.yaml", r#"tag: """#, "tag: v1.0.0");
    assert_eq!(pair.check_from_charts(&["--base", "main"]).code, 0);

    install("9.0.0");
    pair.charts.replace("chart/values.yaml", "v1.0.0", "latest");
    let unchecked = pair.check_from_charts(&[]).json()["unchecked"].to_string();
    assert_has(unchecked, "has no tag `9.0.0` or `v9.0.0`");
}

#[test]
fn a_change_to_the_code_is_only_warned_of_what_the_chart_will_need() {
    let pair = Pair::new();
    pair.code
        .replace(CONTROLLER, "r.Status().Update(", "r.Delete(");
    let run = pair.check_from_code(&["--base", "main"]);
    let warning = "warning missing-permission delete beacons";
    assert_eq!((run.code, alarms(&run)), (0, vec![warning.into()]));
    assert_has(message(&run), "will need this rule");
}
