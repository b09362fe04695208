//! The one comment about a pull request's workflow runs.

use super::{TEST_FAILURE, assert_says, change, only_comment, open, two_workflows};
use crate::service::harness::Setup;
use crate::sim::{Auth, Fault, Job, Workflow};

#[test]
fn one_comment_follows_the_newest_commits_failures_until_they_are_resolved() {
    let scene = two_workflows("[repository.builds]\nlog_excerpts = true");
    let pull = open(&scene);
    pull.last_run("lint.yml").succeed("");
    scene.settle();
    assert!(pull.bot_comments().is_empty());

    let failed = pull.last_run("ci.yml");
    failed.fail("e2e", TEST_FAILURE);
    let body = only_comment(&scene, &pull);
    assert_says(
        &body,
        &[
            "**1 workflow failed**",
            &failed.id(),
            "Job `e2e` failed at `Run make e2e` after 2m 10s.",
            "Never ran: `publish`.",
            "`TestFleet`",
            "want 3 replicas",
            "Re-run failed jobs",
        ],
    );
    assert!(
        !body.contains("/retest") && !body.contains("lint.yml"),
        "{body}"
    );
    let page = scene.service.get(&format!("/builds/{}", failed.id()));
    assert_says(&page.body, &["ci.yml", "Run make e2e", "TestFleet"]);

    let outdated = failed.rerun();
    assert_says(&only_comment(&scene, &pull), &["wait. It is running again"]);

    pull.push(change());
    outdated.fail("outdated", "");
    let body = only_comment(&scene, &pull);
    assert_says(
        &body,
        &[
            "No workflow has failed",
            "Still running: `ci.yml`, `lint.yml`.",
        ],
    );

    pull.last_run("lint.yml")
        .fail("vet", "##[error]main.go:3:1: undefined: x");
    pull.last_run("ci.yml")
        .finish("startup_failure", Vec::new());
    let body = only_comment(&scene, &pull);
    assert_says(
        &body,
        &[
            "**2 workflows failed**",
            "`main.go:3: undefined: x`",
            "No job started.",
        ],
    );
    // The excerpt ends where the failed step does, and leaves out the runner's own lines.
    for unwanted in ["outdated", "orphan", "shell:", "runner version", "1234567Z"] {
        assert!(!body.contains(unwanted), "{unwanted} is in {body}");
    }

    pull.push(change());
    pull.last_run("lint.yml").succeed("");
    assert!(!only_comment(&scene, &pull).contains("Resolved"));
    pull.last_run("ci.yml").succeed("");
    assert_says(
        &only_comment(&scene, &pull),
        &["**Resolved**", &pull.head()[..7]],
    );
}

#[test]
fn a_pull_request_with_the_same_commit_does_not_get_anothers_results() {
    let scene = Setup::actions("").start();
    // Without its webhook, only GitHub knows which pull request a fork's run is for.
    let (pull, _lost) = scene.sim.intercept(|| open(&scene));
    let twin = pull.open_twin("stranger");
    scene.settle();
    pull.last_run("ci.yml").fail("e2e", TEST_FAILURE);
    assert_says(&only_comment(&scene, &pull), &["TestFleet"]);
    assert!(twin.bot_comments().is_empty());
}

#[test]
fn a_log_that_comes_late_is_edited_in_and_a_long_one_is_read_from_its_end() {
    let scene = Setup {
        auth: Auth::Token,
        ..Setup::actions("")
    }
    .start();
    let pull = scene.repo.open_pull("reviewer", change());
    scene.sim.fail("/jobs/[0-9]+/logs", 1, Fault::Status(404));
    pull.last_run("ci.yml").fail("e2e", TEST_FAILURE);
    pull.wait_for_comment("TestFleet");

    // Twenty jobs share the 32 MiB that are read.
    let long_log = format!("{}\n", "x".repeat(4000)).repeat(500) + "--- FAIL: TestLast (1.00s)";
    let mut jobs = vec![Job::new("long", "failure", &long_log)];
    jobs.extend((1..20).map(|shard| Job::new(&format!("shard-{shard}"), "failure", "")));
    pull.last_run("ci.yml").rerun().finish("failure", jobs);
    pull.wait_for_comment("TestLast");
    assert_says(&only_comment(&scene, &pull), &["Only part of the log"]);
}

#[test]
fn a_job_that_ran_out_of_time_is_a_failure_and_one_that_was_stopped_is_not() {
    let scene = two_workflows("");
    let pull = open(&scene);
    let stopped = || Job::new("unit", "cancelled", "");
    pull.last_run("lint.yml")
        .finish("cancelled", vec![stopped()]);
    scene.settle();
    assert!(pull.bot_comments().is_empty());

    let jobs = vec![Job::timed_out("e2e", TEST_FAILURE), stopped()];
    pull.last_run("ci.yml").finish("cancelled", jobs);
    let body = only_comment(&scene, &pull);
    assert_says(
        &body,
        &[
            "Job `e2e` timed out at `Run make e2e`",
            "TestFleet",
            "Cancelled: `lint.yml`.",
        ],
    );
    assert!(!body.contains("`unit`"), "{body}");
}

#[test]
fn a_passing_run_gets_a_comment_only_if_it_pushed_images() {
    let scene = Setup {
        content: Setup::example().content,
        ..Setup::actions("[repository.builds]\nimage_prefixes = ['registry.example/ci/']")
    }
    .start();
    let pull = open(&scene);
    pull.last_run("ci.yml").succeed("ok");
    scene.settle();
    assert!(pull.bot_comments().is_empty());

    let digest = "a".repeat(64);
    let log = format!(
        "#9 pushing manifest for registry.example/ci/beacon-operator:1234567@sha256:{digest} 0.4s done"
    );
    let jobs = vec![
        Job::new("test", "success", "ok"),
        Job::new("push", "success", &log),
    ];
    pull.start_run("ci.yml").finish("success", jobs);
    assert_says(
        &only_comment(&scene, &pull),
        &[
            "helm upgrade --install",
            "tag=1234567",
            "GitHub Actions view",
        ],
    );
}

#[test]
fn only_the_configured_workflows_count() {
    let scene = two_workflows("workflows = ['ci.yml']");
    let pull = open(&scene);
    pull.last_run("lint.yml").fail("vet", "");
    scene.settle();
    assert_eq!(
        scene
            .service
            .database()
            .count("builds where trigger <> 'ci.yml'"),
        0
    );

    let without_actions = Setup {
        workflows: vec![Workflow::pull_request("ci.yml")],
        ..Setup::default()
    }
    .start();
    let other = open(&without_actions);
    other.last_run("ci.yml").fail("e2e", "");
    without_actions.settle();
    assert!(pull.bot_comments().is_empty() && other.bot_comments().is_empty());
    let calls = without_actions.sim.calls();
    assert!(!calls.iter().any(|call| call.path.contains("/actions/")));
}
