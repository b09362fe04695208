//! What the headline says of the parts that were not read, and `--fail-on`.

use super::*;
use crate::support::git;

const SIDECAR_FILE: &str = "chart/templates/sidecar.yaml";

/// An account with a role and no workload.
fn sidecar(name: &str) -> String {
    let account = format!("apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {name}\n");
    format!(
        "{account}---\n{}",
        RBAC.replace("name: app", &format!("name: {name}"))
    )
}

fn last_line(project: &Project, args: &[&str]) -> String {
    let run = project.run(&[&["check"], args].concat());
    run.stdout.lines().last().unwrap().to_owned()
}

fn add_warning(project: &Project) {
    let rule = "rules:\n  - {apiGroups: [''], resources: [pods], verbs: [wacth]}\n";
    project.replace(RBAC_FILE, "rules:\n", rule);
}

#[test]
fn an_unread_workload_is_named_until_its_needs_are_declared() {
    let project = project();
    assert_eq!(
        last_line(&project, &[]),
        "No findings in chart; not checked: a workload of `default/app` \
         (use `runs` for Go, `[[need]]` for other code)."
    );
    assert_eq!(check(&project, &["--fail-on", "warning"]).code, 0);
    assert_eq!(check(&project, &["--fail-on", "unchecked"]).code, 1);

    project.write(SETTINGS, need("get", "pods"));
    assert_eq!(last_line(&project, &[]), "No findings in chart.");
    assert_eq!(check(&project, &["--fail-on", "unchecked"]).code, 0);
}

#[test]
fn a_bound_account_without_a_workload_is_named_until_runs_covers_it() {
    let project = Project::example();
    assert_eq!(check(&project, &["--fail-on", "unchecked"]).code, 0);
    project.write(SIDECAR_FILE, sidecar("sdk"));
    assert_has(
        last_line(&project, &[]),
        "not checked: the account `default/sdk`",
    );
    assert_has(
        project.run(&["check"]).stdout,
        "`--runs default/sdk=PACKAGE`",
    );
    let run = check(&project, &["--fail-on", "unchecked"]);
    assert_eq!(run.code, 1);
    assert_eq!(run.json()["unchecked"][0]["kind"], "bound-account");

    let covered = check(&project, &["--runs", "default/sdk=cmd/beacon-operator"]);
    assert_eq!(covered.json()["unread"], serde_json::json!([]));
}

#[test]
fn an_account_with_roles_is_named_if_its_program_makes_no_call() {
    let project = Project::example();
    project.write(
        "cmd/beacon-operator/main.go",
        "package main\n\nfunc main() {}\n",
    );
    assert_has(
        last_line(&project, &[]),
        "not checked: a workload of `default/beacon-operator`",
    );
    let runs = ["--runs", "default/beacon-operator=cmd/beacon-operator"];
    assert_eq!(
        check(&project, &runs).json()["unread"],
        serde_json::json!([])
    );
}

#[test]
fn the_account_of_other_software_is_not_named() {
    let project = Project::example();
    let for_prometheus = RBAC.replace("{{ .Release.Namespace }}", "monitoring");
    project.write(SIDECAR_FILE, for_prometheus);
    assert_has(last_line(&project, &[]), "No findings in chart. ");
}

#[test]
fn the_headline_fits_in_a_status_whatever_the_names() {
    for length in [5, 45, 200] {
        let project = project();
        let names = ["a", "b", "c", "d"].map(|letter| sidecar(&letter.repeat(length)));
        project.write(SIDECAR_FILE, names.join("---\n"));
        let headline = last_line(&project, &["--format", "github"]);
        assert!(headline.chars().count() <= 140, "{headline}");
        assert_has(&headline, "default/aaaaa");
        assert_has(&headline, " more");
    }
}

#[test]
fn the_flag_wins_over_the_setting() {
    let project = project();
    add_warning(&project);
    assert_eq!(check(&project, &[]).code, 0);
    assert_eq!(check(&project, &["--fail-on", "warning"]).code, 1);
    project.write(SETTINGS, "fail_on = 'warning'");
    assert_eq!(check(&project, &[]).code, 1);
    assert_has(last_line(&project, &[]), "set to fail on warnings");
    assert_eq!(check(&project, &["--fail-on", "error"]).code, 0);
    project.write(SETTINGS, "fail_on = 'note'");
    assert_eq!(check(&project, &[]).code, 2);
}

#[test]
fn a_change_cannot_lower_the_level() {
    let project = project();
    let before_the_setting = project.commit();
    project.write(SETTINGS, "fail_on = 'warning'");
    project.commit();
    add_warning(&project);
    project.write(SETTINGS, "fail_on = 'error'");
    assert_eq!(check(&project, &["--base", "main"]).code, 1);

    git(project.path(), &["checkout", "-qf", &before_the_setting]);
    add_warning(&project);
    assert_eq!(check(&project, &["--base", "main"]).code, 1);
}

#[test]
fn with_a_base_only_what_is_newly_unchecked_fails() {
    let project = project();
    project.write(SIDECAR_FILE, sidecar("old"));
    project.write(SETTINGS, "fail_on = 'unchecked'");
    project.commit();
    assert_eq!(check(&project, &["--base", "main"]).code, 0);
    project.write("chart/templates/new.yaml", sidecar("new"));
    assert_eq!(check(&project, &["--base", "main"]).code, 1);
}
