//! Agones's pull request 4148, as it would have gone on GitHub Actions. The snapshot is the thread as
//! its author would read it after the second failure. The logs are made up.

use super::{ALL_COMMANDS, assert_says, change, only_comment, open};
use crate::service::builds::scenarios::{chart, denied, thread};
use crate::service::harness::Setup;
use crate::sim::{AfterApproval, Job, Run, Workflow};

/// The denial is only in the controller's log, which a later step prints.
fn fail_on(run: &Run, cluster: &str) {
    let log = "Error: failed to delete release: agones\n--- FAIL: TestUpgrade (312.00s)\n    upgrade_test.go:88: no leader\nFAIL\tagones.dev/agones/test/e2e\t312.4s";
    let e2e = Job {
        seconds: 1900,
        diagnostics: denied("update", "leases", "coordination.k8s.io"),
        ..Job::new(&format!("e2e ({cluster})"), "failure", log)
    };
    let jobs = vec![
        Job::new("tests", "success", ""),
        e2e,
        Job::new("publish", "skipped", ""),
    ];
    run.finish("failure", jobs);
}

#[test]
fn agones_4148_fails_twice_passes_and_passes_after_a_push() {
    let scene = Setup {
        content: chart(),
        workflows: vec![Workflow::pull_request("ci.yml").holding_forks(AfterApproval::SameAttempt)],
        ..Setup::actions(&format!(
            "{ALL_COMMANDS}[repository.builds]\nlog_excerpts = true"
        ))
    }
    .start();
    let pull = open(&scene);
    let run_on = |login: &str, command: &str| {
        scene.settle();
        pull.comment(login, command);
        scene.settle();
        pull.last_run("ci.yml")
    };

    fail_on(&run_on("reviewer", "/ok-to-test"), "autopilot-1-31");
    pull.wait_for_comment("The chart");
    let second = run_on("author", "/retest");
    fail_on(&second, "standard-1-32");
    pull.wait_for_comment(&second.id());
    pull.wait_for_comment("The chart");
    insta::assert_snapshot!(thread(&scene, &pull));

    run_on("author", "/retest").succeed("");
    assert_says(&only_comment(&scene, &pull), &["**Resolved**"]);

    pull.push(change());
    assert_says(
        &only_comment(&scene, &pull),
        &["Waiting for a maintainer's approval: `ci.yml`"],
    );
    run_on("reviewer", "/ok-to-test").succeed("");
    assert_says(
        &only_comment(&scene, &pull),
        &["**Resolved**", &pull.head()[..7]],
    );
    assert_eq!(pull.runs("ci.yml").len(), 4);
}
