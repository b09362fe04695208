//! `/retest`, `/cancel` and `/ok-to-test` on workflow runs.

use super::{ALL_COMMANDS, TEST_FAILURE, change, open, states, two_workflows};
use crate::service::harness::{Scene, Setup};
use crate::sim::{AfterApproval, CommentControl, Fault, Trigger, Workflow};

fn holding_forks(approval: AfterApproval) -> Scene {
    let workflow = |file| Workflow::pull_request(file).holding_forks(approval);
    Setup {
        workflows: vec![workflow("ci.yml"), workflow("lint.yml")],
        ..Setup::actions(ALL_COMMANDS)
    }
    .start()
}

#[test]
fn retest_reruns_what_failed_once_and_cancel_stops_it() {
    let scene = two_workflows(ALL_COMMANDS);
    let pull = open(&scene);
    pull.last_run("lint.yml").succeed("");
    // A rerun of an old run is in no list of new runs.
    let old = pull.last_run("ci.yml");
    old.backdate(chrono::TimeDelta::days(3))
        .fail("e2e", TEST_FAILURE);
    pull.wait_for_comment("comment `/retest`");

    scene.sim.fail("rerun-failed-jobs", 1, Fault::LostReply);
    let (command, messages) = scene.sim.intercept(|| pull.comment("author", "/retest"));
    scene.sim.hold();
    scene.sim.deliver(&messages[0]);
    scene
        .sim
        .wait_for("the reaction", || pull.reactions(command).pop());
    scene.sim.take_held();
    assert_eq!(states(&scene, &pull, "ci.yml"), ["failure", "queued"]);
    assert_eq!(states(&scene, &pull, "lint.yml"), ["success"]);

    pull.comment("author", "/cancel");
    pull.wait_for_comment("Only people with write access can cancel");
    pull.last_run("ci.yml").start();
    pull.comment("reviewer", "/cancel");
    assert_eq!(states(&scene, &pull, "ci.yml"), ["failure", "cancelled"]);

    pull.comment("reviewer", "/retest ci");
    assert_eq!(
        states(&scene, &pull, "ci.yml"),
        ["failure", "cancelled", "queued"]
    );
}

#[test]
fn ok_to_test_approves_only_the_commit_that_a_writer_saw() {
    for approval in [AfterApproval::SameAttempt, AfterApproval::NewAttempt] {
        let scene = holding_forks(approval);
        let pull = open(&scene);
        let are_all = |state: &str| {
            scene.settle();
            ["ci.yml", "lint.yml"]
                .iter()
                .all(|file| pull.last_run(file).state() == state)
        };
        assert!(are_all("action_required") && pull.bot_comments().is_empty());
        pull.comment("author", "/ok-to-test\n/retest");
        pull.comment("reviewer", "/ok-to-test cancel");
        assert!(are_all("action_required"));

        scene.sim.fail("/approve$", 1, Fault::LostReply);
        pull.comment("reviewer", "/ok-to-test");
        assert!(are_all("queued"), "{approval:?}");
        pull.start_run("ci.yml");
        assert!(
            are_all("queued"),
            "a later run of the same commit is approved too"
        );
        assert_eq!(
            scene
                .service
                .database()
                .count("builds where status = 'PENDING'"),
            0
        );

        pull.push(change());
        assert!(are_all("action_required"));

        // The push overtakes the comment.
        let (_, comment) = scene
            .sim
            .intercept(|| pull.comment("reviewer", "/ok-to-test"));
        std::thread::sleep(std::time::Duration::from_millis(1100));
        pull.push(change());
        scene.sim.deliver(&comment[0]);
        pull.wait_for_comment("has moved");
        assert!(are_all("action_required"));
    }
}

#[test]
fn a_held_run_that_lapsed_is_never_rerun() {
    let scene = holding_forks(AfterApproval::SameAttempt);
    let pull = open(&scene);
    pull.last_run("ci.yml").finish("failure", Vec::new());
    pull.comment("author", "/retest");
    pull.wait_for_comment("No build of this commit has run");
    assert_eq!(states(&scene, &pull, "ci.yml"), ["failure"]);
}

#[test]
fn beside_cloud_build_no_run_is_touched_unless_the_config_says_so() {
    let held = Workflow::pull_request("held.yml").holding_forks(AfterApproval::SameAttempt);
    let scene = Setup {
        repository:
            "[repository.actions]\n[repository.builds]\nmode = 'approval'\ncancel_superseded = true"
                .to_owned(),
        workflows: vec![Workflow::pull_request("ci.yml"), held],
        triggers: vec![Trigger::pull_request("ci", CommentControl::Nobody).with_approval()],
        ..Setup::default()
    }
    .start();
    let pull = open(&scene);
    pull.push(change());
    scene.settle();
    pull.comment("reviewer", "/gcbrun\n/ok-to-test");
    scene.settle();
    // The comment also creates a duplicate, which is rejected.
    pull.builds()[1].fail("e2e", TEST_FAILURE);
    pull.last_run("ci.yml").fail("unit", "");
    scene.settle();
    assert_eq!(pull.bot_comments().len(), 2, "one for each provider");

    let builds_before = pull.builds().len();
    pull.comment("reviewer", "/retest");
    scene.settle();
    pull.comment("reviewer", "/cancel");
    scene.settle();
    assert_eq!(pull.builds().len(), builds_before + 1);
    let mut calls = scene.sim.calls().into_iter();
    assert!(!calls.any(|call| call.method == "POST" && call.path.contains("/actions/")));
}

#[test]
fn a_push_cancels_the_runs_of_earlier_commits() {
    let settings = "commands = ['cancel']\n[repository.builds]\ncancel_superseded = true";
    let scene = Setup::actions(settings).start();
    let pull = open(&scene);
    scene.settle();
    pull.push(change());
    assert_eq!(states(&scene, &pull, "ci.yml"), ["cancelled", "queued"]);
}

#[test]
fn shadow_mode_records_the_comment_and_the_commands_and_sends_neither() {
    let mut setup = Setup::actions(ALL_COMMANDS);
    setup.config = "shadow = true".to_owned();
    let held = Workflow::pull_request("held.yml").holding_forks(AfterApproval::SameAttempt);
    setup
        .workflows
        .extend([held, Workflow::pull_request("slow.yml")]);
    let scene = setup.start();
    let pull = open(&scene);
    pull.last_run("ci.yml").fail("e2e", TEST_FAILURE);
    scene.settle();
    pull.comment("reviewer", "/retest\n/cancel\n/ok-to-test");
    scene.settle();

    let database = scene.service.database();
    assert_eq!(
        database.count("shadow_writes where call like 'GitHub Actions: %'"),
        3
    );
    assert_eq!(
        database.count("shadow_writes where body like '%TestFleet%'"),
        1
    );
    for call in scene.sim.calls() {
        let is_read = call.method == "GET" || call.path.ends_with("/access_tokens");
        assert!(is_read || !call.is_github_api(), "{call}");
    }
}
