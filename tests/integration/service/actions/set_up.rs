//! `init`, `setup` and `doctor` for a repository with workflows.

use super::assert_says;
use crate::service::harness::REPOSITORY;
use crate::service::setup::register::{Flow, unregistered};
use crate::sim::{Change, Sim, Workflow};
use crate::support::{Project, Run};

#[test]
fn init_turns_actions_on_where_the_clone_has_workflows() {
    let project = Project::new(&[(".github/workflows/test.yaml", "on: push")]);
    let run = project.run(&["init", "--repository", REPOSITORY]);
    assert_says(&run.stdout, &["workflows: test.yaml\n"]);
    let config: toml::Table = project.read("bowsprit.toml").parse().unwrap();
    assert_eq!(
        config["repository"][0]["actions"],
        toml::Table::new().into()
    );
}

#[test]
fn the_app_may_write_to_actions_only_if_a_command_needs_that() {
    let sim = Sim::start();
    let repo = sim.add_repository(REPOSITORY, Change::none());
    repo.add_workflow(Workflow::pull_request("ci.yml"));
    let service = unregistered(&sim, "[repository.actions]");
    Flow::start(&service).complete();
    let doctor_with = |key: &str, value: &str| -> Run {
        let mut doctor = service.command("doctor");
        doctor.env(format!("BOWSPRIT_REPOSITORY__0__{key}"), value);
        doctor.output().unwrap().into()
    };

    let correct = doctor_with("ACTIONS__WORKFLOWS", "['ci.yml']");
    assert_eq!(correct.code, 0, "{correct:?}");
    assert_says(
        &correct.stdout,
        &["the workflows of example/operator can be read"],
    );
    for (key, value, fault) in [
        (
            "ACTIONS__COMMANDS",
            "['retest']",
            "lacks the permission `actions: write`",
        ),
        ("ACTIONS__COMMANDS", "['rerun']", "`retest`"),
        (
            "ACTIONS__WORKFLOWS",
            "['e2e.yml']",
            "has no workflow `e2e.yml`",
        ),
        ("ACTIONS__WORKFLOWS", "['CI']", "name the workflow's file"),
        (
            "BUILDS__RETRY_FLAKES",
            "true",
            "add \"retest\" to `actions.commands`",
        ),
    ] {
        let run = doctor_with(key, value);
        assert_eq!(run.code, 1, "{run:?}");
        assert_says(&run.stdout, &[fault]);
    }
    assert_eq!(sim.violations(), [""; 0]);
}
