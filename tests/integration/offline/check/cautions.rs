//! What a change is told although it has no findings: lost coverage, new waivers and risky gains.

use super::*;
use crate::support::git;

const CONTROLLER: &str = "pkg/controller/beacon.go";
const DEPLOYMENT: &str = "chart/templates/deployment.yaml";
const EMPTY_PROGRAM: &str = "package main\n\nfunc main() {}\n";
const RUNS_EMPTY_PROGRAM: &str = "[[chart]]\npath = 'chart'\nruns = ['beacon-operator=cmd/idle']\n";

fn committed_example() -> Project {
    let project = Project::example();
    project.commit();
    project
}

fn against_main(project: &Project) -> Run {
    project.run(&["check", "--base", "main"])
}

fn headline(run: &Run) -> &str {
    run.stdout.lines().last().unwrap()
}

#[track_caller]
fn assert_loses(project: &Project, part: &str) {
    let run = against_main(project);
    assert_eq!(run.code, 0, "{run:?}");
    assert_has(headline(&run), "this change loses coverage");
    let (_, lost) = run.stdout.split_once("No longer checked:\n").unwrap();
    assert_has(lost.split("\n\n").next().unwrap(), part);
    assert_eq!(
        check(project, &["--base", "main", "--fail-on", "unchecked"]).code,
        1
    );
}

#[track_caller]
fn assert_loses_nothing(project: &Project) {
    let run = against_main(project);
    assert!(!run.stdout.contains("loses coverage"), "{run:?}");
}

#[test]
fn a_file_that_stops_parsing_is_lost_once() {
    let project = committed_example();
    project.write(
        CONTROLLER,
        project.read(CONTROLLER) + "\nfunc broken( {{{\n",
    );
    assert_loses(&project, CONTROLLER);
    project.commit();
    assert_loses_nothing(&project);
}

#[test]
fn a_file_that_grows_too_large_is_lost() {
    let project = committed_example();
    let padding = "// Padding.\n".repeat(100_000);
    project.write(CONTROLLER, project.read(CONTROLLER) + &padding);
    assert_loses(&project, CONTROLLER);
}

#[test]
fn a_workload_that_is_put_behind_a_value_is_lost() {
    let project = committed_example();
    let deployment = project.read(DEPLOYMENT);
    project.write(
        DEPLOYMENT,
        ["{{- if .Values.enabled }}\n", &deployment, "{{- end }}\n"].concat(),
    );
    assert_loses(&project, "the program in cmd/beacon-operator");
}

#[test]
fn an_account_whose_needs_are_no_longer_declared_is_lost() {
    let project = project();
    project.write(SETTINGS, need("get", "pods"));
    project.commit();
    project.write(SETTINGS, "");
    assert_loses(&project, "the needs of `default/app`");
}

#[test]
fn a_chart_that_moves_to_where_it_is_not_found_is_lost() {
    let project = Project::example();
    project.write("other/Chart.yaml", CHART);
    project.commit();
    project.write("hack/README.md", "");
    git(project.path(), &["mv", "chart", "hack/chart"]);
    assert_loses(&project, "`chart`");
}

#[test]
fn moving_a_program_or_a_chart_loses_nothing() {
    let project = committed_example();
    git(
        project.path(),
        &["mv", "cmd/beacon-operator", "cmd/manager"],
    );
    project.replace("Dockerfile", "cmd/beacon-operator", "cmd/manager");
    git(project.path(), &["mv", "chart", "helm"]);
    assert_loses_nothing(&project);
}

#[test]
fn a_new_runs_line_cannot_shrink_the_check_of_its_own_change() {
    let project = committed_example();
    project.write("cmd/idle/main.go", EMPTY_PROGRAM);
    project.write(SETTINGS, RUNS_EMPTY_PROGRAM);
    assert_loses(&project, "a new `runs` line");

    project.replace(RBAC_FILE, "[beacons/status]", "[beacons]");
    let run = check(&project, &["--base", "main"]);
    assert_eq!(run.code, 1);
    assert!(findings(&run).contains(&"error missing-permission update beacons/status".to_owned()));
}

#[test]
fn a_runs_line_of_the_base_replaces_the_guess() {
    let project = Project::example();
    project.write("cmd/idle/main.go", EMPTY_PROGRAM);
    project.write(SETTINGS, RUNS_EMPTY_PROGRAM);
    project.commit();
    let report = check(&project, &["--base", "main"]).json();
    assert_eq!(report["coverage"].as_array().unwrap().len(), 1);
    assert_eq!(report["coverage"][0]["package"], "cmd/idle");
    assert_loses_nothing(&project);
}

#[test]
fn a_new_waiver_and_a_risky_gain_are_in_the_headline_of_their_change_alone() {
    let project = project();
    project.write(SETTINGS, need("get", "pods"));
    project.commit();
    let waiver = "[[waiver]]\nresources = ['nodes']\nreason = 'Granted elsewhere.'\n";
    project.write(
        SETTINGS,
        need("get", "pods") + &need("get", "nodes") + waiver,
    );
    add_rules(
        &project,
        "  - {apiGroups: [''], resources: [secrets], verbs: [get, list]}",
    );
    assert_has(
        headline(&against_main(&project)),
        "No errors in chart; this change adds 1 waiver and gains 1 risky permission.",
    );
    project.commit();
    assert_has(headline(&against_main(&project)), "No findings in chart.");
}
