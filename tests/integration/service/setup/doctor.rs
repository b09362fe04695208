//! `bowsprit doctor`.

use std::process::Command;

use super::super::harness::{Postgres, REPOSITORY, Service};
use super::register::{Flow, unregistered};
use crate::sim::{self, Auth, Change, CommentControl, Fault, Push, Sim, Trigger};
use crate::support::Run;

/// A correct set-up, with `repository` added to its `[[repository]]`.
fn correct_set_up(auth: Auth, repository: &str) -> (Sim, Service) {
    let sim = Sim::start();
    sim.add_repository(REPOSITORY, Change::none())
        .add_trigger(Trigger::pull_request("ci", CommentControl::Outsiders));
    let (credentials, project) = (sim.config(auth, Push::Oidc), sim::PROJECT);
    let config = format!(
        "{credentials}\n[[repository]]\nname = '{REPOSITORY}'\ncloud_build_project = '{project}'\n{repository}"
    );
    (
        sim,
        Service::prepare(&config, Some(Postgres::shared().new_database())),
    )
}

/// Runs `doctor`, and expects exactly these faults. Each string is part of a fault or of its fix.
#[track_caller]
fn expect_faults(doctor: &mut Command, expected: &[&str]) -> String {
    let run: Run = doctor.output().unwrap().into();
    let joined = run.stdout.replace("\n             to fix:", "; to fix:");
    let faults: Vec<_> = joined
        .lines()
        .filter(|line| line.starts_with("  fault"))
        .collect();
    assert_eq!(
        (run.code, faults.len()),
        (i32::from(!expected.is_empty()), expected.len()),
        "{joined}{}",
        run.stderr
    );
    for (fault, part) in faults.iter().zip(expected) {
        assert!(fault.contains(part), "{part:?} is not in {fault:?}");
    }
    joined
}

#[test]
fn a_correct_set_up_passes_and_is_left_untouched() {
    let (sim, service) = correct_set_up(Auth::App, "");
    let output = expect_faults(&mut service.command("doctor"), &[]);
    for part in [
        "renders a chart",
        "can be migrated",
        "example/operator can be read",
        "unchecked  the Pub/Sub",
    ] {
        assert!(output.contains(part), "{part:?} is not in {output}");
    }
    assert!(
        sim.calls()
            .iter()
            .all(|call| call.method == "GET" || call.path.ends_with("/access_tokens"))
    );
    assert_eq!(sim.violations(), [""; 0]);
    assert_eq!(
        service
            .database()
            .count("pg_tables where schemaname = 'public'"),
        0
    );
    assert!(!service.data_dir().exists());
}

#[test]
fn a_tokens_rights_are_unchecked() {
    let (_sim, service) = correct_set_up(Auth::Token, "");
    assert!(
        expect_faults(&mut service.command("doctor"), &[])
            .contains("unchecked  the token's right to write")
    );
}

#[test]
fn every_fault_is_reported_in_one_run() {
    let (sim, service) = correct_set_up(
        Auth::App,
        "comment.template = '{% if %}'\n[[repository]]\nname = 'example/absent'",
    );
    sim.fail("/triggers", 1, Fault::Status(403));
    let mut doctor = service.command("doctor");
    doctor.env("PATH", "/nonexistent").env(
        "DATABASE_URL",
        "postgres://author:hunter2@localhost/x?host=/nonexistent",
    );
    let output = expect_faults(
        &mut doctor,
        &[
            "cannot run git; install it",
            "helm is not on PATH; install",
            "template",
            "correct DATABASE_URL",
            "not installed on example/absent; to fix: install it at http",
            "grant cloudbuild.builds.get",
        ],
    );
    assert!(
        output.contains("unchecked  helm's sandbox") && output.contains("unchecked  the triggers"),
        "{output}"
    );
    assert!(!output.contains("hunter2"));
    // The simulator has its API where Enterprise Server does.
    assert!(output.contains("/github-apps/bowsprit/installations/new"));
}

#[test]
fn a_check_that_depends_on_a_failed_one_is_reported_as_unchecked() {
    let (sim, service) = correct_set_up(Auth::App, "");
    let output = expect_faults(
        service.command("doctor").env("BOWSPRIT_SHADOWS", "true"),
        &["did you mean `shadow`?"],
    );
    assert!(
        output.contains("unchecked  storage, GitHub and Google"),
        "{output}"
    );

    sim.fail("GET /api/v3/app$", 1, Fault::Status(401));
    let output = expect_faults(
        &mut service.command("doctor"),
        &["check that github.private_key"],
    );
    assert!(
        output.contains("unchecked  permissions, events and installations"),
        "{output}"
    );
}

#[test]
fn a_feature_turned_on_later_shows_what_the_app_lacks() {
    let sim = Sim::start();
    sim.add_repository(REPOSITORY, Change::none());
    let service = unregistered(&sim, "");
    Flow::start(&service).complete();
    let output = expect_faults(&mut service.command("doctor"), &[]);
    assert!(
        output.contains("webhooks go to") && !output.contains("which no feature needs"),
        "{output}"
    );

    expect_faults(
        service
            .command("doctor")
            .env("BOWSPRIT_REPOSITORY__0__REVIEW", "['lgtm']"),
        &[
            "the event `pull_request_review_comment`",
            "the event `pull_request_review`, for review commands",
            "the permission `statuses: write`, for the review status",
        ],
    );
}

#[test]
fn triggers_must_suit_the_build_mode() {
    let (_sim, service) = correct_set_up(Auth::App, "");
    let with = |settings: &[(&str, &str)]| {
        let mut doctor = service.command("doctor");
        doctor.envs(
            settings
                .iter()
                .map(|(key, value)| (format!("BOWSPRIT_REPOSITORY__0__{key}"), value)),
        );
        doctor
    };
    assert!(expect_faults(&mut with(&[]), &[]).contains("the trigger `ci` suits the config"));
    expect_faults(
        &mut with(&[("TRIGGERS", "['ci', 'e2e']")]),
        &["there is no trigger `e2e` in global"],
    );
    expect_faults(
        &mut with(&[("BUILDS__MODE", "approval")]),
        &["`ci` needs no approval"],
    );
    let manual = [
        ("BUILDS__MODE", "manual"),
        ("BUILDS__MANUAL_TRIGGERS", "['ci']"),
    ];
    expect_faults(&mut with(&manual), &["`ci` is a pull-request trigger"]);
    let elsewhere = expect_faults(&mut with(&[("BUILDS__LOCATIONS", "['us-west3']")]), &[]);
    assert!(
        elsewhere.contains("no trigger in us-west3 builds pull requests"),
        "{elsewhere}"
    );
}
