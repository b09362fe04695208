//! `/retest` and `/cancel`.

use std::time::Duration;

use serde_json::json;

use super::{change, deliver_all, open, result, setup, statuses};
use crate::service::harness::{Scene, Setup};
use crate::sim::{CommentControl, Fault, Pull, Trigger};

fn open_with_failed_build(scene: &Scene) -> Pull {
    let pull = open(scene);
    pull.last_build().fail("test", "FAIL");
    result(&pull);
    pull
}

#[track_caller]
fn wait_for_reaction(scene: &Scene, pull: &Pull, comment: i64) {
    scene
        .sim
        .wait_for("a reaction", || pull.reactions(comment).pop());
}

#[test]
fn a_retest_gives_one_build_whether_the_call_or_only_its_reply_was_lost() {
    let scene = Scene::start();
    let (refused, unanswered) = (
        open_with_failed_build(&scene),
        open_with_failed_build(&scene),
    );
    scene.sim.fail(
        &format!("{}:retry", refused.last_build().id()),
        1,
        Fault::Status(503),
    );
    scene.sim.fail(
        &format!("{}:retry", unanswered.last_build().id()),
        1,
        Fault::LostReply,
    );
    // The new builds' messages are held back, so the service can find them only by listing builds.
    let (comments, webhooks) = scene
        .sim
        .intercept(|| [&refused, &unanswered].map(|pull| pull.comment("reviewer", "/retest")));
    scene.sim.hold();
    deliver_all(&scene, &webhooks);
    for (pull, comment) in [&refused, &unanswered].into_iter().zip(comments) {
        wait_for_reaction(&scene, pull, comment);
        assert_eq!(statuses(pull), ["FAILURE", "QUEUED"]);
        assert_eq!(pull.bot_comments().len(), 1);
    }
}

#[test]
fn killing_the_service_during_the_call_does_not_start_a_second_build() {
    let mut scene = Setup {
        private_database: true,
        ..Setup::default()
    }
    .start();
    let pull = open_with_failed_build(&scene);
    scene
        .sim
        .fail(":retry", 1, Fault::SlowReply(Duration::from_secs(15)));
    let comment = pull.comment("reviewer", "/retest");
    pull.wait_for_build(2);
    scene.service.restart();
    wait_for_reaction(&scene, &pull, comment);
    assert_eq!(pull.builds().len(), 2);
}

#[test]
fn a_build_that_is_running_has_passed_or_never_ran_is_not_retried() {
    let scene = Scene::start();
    let running = open_with_failed_build(&scene);
    scene.sim.intercept(|| running.start_build());
    let passed = open(&scene);
    passed.last_build().succeed(&[]);
    let expired = open(&scene);
    expired.last_build().abandon("EXPIRED");
    for (pull, why) in [
        (running, "under way"),
        (passed, "no failed build"),
        (expired, "none to retry"),
    ] {
        let before = statuses(&pull);
        pull.comment("reviewer", "/retest");
        pull.wait_for_comment(why);
        assert_eq!(statuses(&pull), before);
    }
}

#[test]
fn an_outside_author_may_retest_three_times_and_a_stranger_not_at_all() {
    let scene = Scene::start();
    let pull = open_with_failed_build(&scene);
    pull.comment("stranger", "/retest");
    pull.wait_for_comment("Only the author");
    for count in 2..=4 {
        pull.comment("author", "/retest");
        pull.wait_for_build(count).fail("test", "FAIL");
        result(&pull);
    }
    pull.comment("author", "/retest");
    pull.wait_for_comment("all the retries");
    assert_eq!(pull.builds().len(), 4);
    pull.comment("reviewer", "/retest");
    pull.wait_for_build(5);
}

#[test]
fn each_trigger_has_its_own_comment_and_can_be_retried_alone() {
    let trigger = |name| Trigger::pull_request(name, CommentControl::Nobody);
    let triggers = vec![trigger("unit"), trigger("e2e").in_region("europe-west1")];
    let scene = Setup {
        triggers,
        ..Setup::default()
    }
    .start();
    let pull = open(&scene);
    for build in pull.builds() {
        build.fail("test", "FAIL");
    }
    scene.settle();
    assert_eq!(
        pull.bot_comments()
            .iter()
            .filter(|comment| !comment.minimized)
            .count(),
        2
    );

    pull.comment("author", "/retest lint");
    pull.wait_for_comment("only of `e2e`, `unit`");
    pull.comment("reviewer", "/retest e2e");
    scene.settle();
    assert_eq!(statuses(&pull), ["FAILURE", "FAILURE", "QUEUED"]);
    assert_eq!(
        pull.last_build().json()["substitutions"]["TRIGGER_NAME"],
        "e2e"
    );
}

#[test]
fn a_refusal_from_cloud_build_is_passed_on() {
    let scene = Scene::start();
    let pull = open_with_failed_build(&scene);
    scene.sim.fail(":retry", 1, Fault::Status(403));
    pull.comment("reviewer", "/retest");
    pull.wait_for_comment("Could not start the build");
    pull.comment("author", "/retest");
    pull.wait_for_build(2);
}

#[test]
fn cancel_stops_a_build_and_its_children_without_a_failure_comment() {
    let scene = Scene::start();
    let pull = open(&scene);
    let child = pull.last_build().start().child(json!({}));
    pull.comment("stranger", "/cancel");
    pull.wait_for_comment("write access");
    assert_eq!(statuses(&pull), ["WORKING"]);

    pull.comment("reviewer", "/cancel");
    scene.settle();
    assert_eq!(
        [pull.last_build().status(), child.status()],
        ["CANCELLED"; 2]
    );
    assert_eq!(pull.bot_comments().len(), 1);
    pull.comment("author", "/retest");
    pull.wait_for_comment("was cancelled");
}

#[test]
fn with_cancel_superseded_a_push_cancels_the_builds_of_earlier_commits() {
    let scene = setup("cancel_superseded = true").start();
    let pull = open(&scene);
    pull.last_build().start();
    scene.settle();
    pull.push(change());
    scene.settle();
    assert_eq!(statuses(&pull), ["CANCELLED", "QUEUED"]);
    assert!(pull.bot_comments().is_empty());
}

#[test]
fn a_repository_without_builds_leaves_these_commands_to_another_bot() {
    let scene = Setup {
        repository: "[[repository]]\nname = 'example/prow'".into(),
        ..Setup::default()
    }
    .start();
    let pull = scene
        .sim
        .add_repository("example/prow", change())
        .open_pull("author", change());
    pull.comment("author", "/retest\n/cancel");
    scene.settle();
    assert!(pull.bot_comments().is_empty());
}
