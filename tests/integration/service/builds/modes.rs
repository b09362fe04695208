//! Who starts builds.

use super::{change, deliver_all, open, result, setup, statuses};
use crate::service::harness::{Scene, Setup};
use crate::sim::{Build, CommentControl, Fault, Pull, Trigger};

const BOT: &str = "dependabot[bot]";

fn approval_mode() -> Scene {
    let triggers = vec![Trigger::pull_request("ci", CommentControl::Nobody).with_approval()];
    Setup {
        triggers,
        ..setup(&format!("mode = 'approval'\ndependency_bots = ['{BOT}']"))
    }
    .start()
}

fn manual_mode() -> Scene {
    let settings = "mode = 'manual'\nmanual_triggers = ['ci']\nlocations = ['global', 'us-east1']";
    Setup {
        triggers: vec![Trigger::manual("ci").in_region("us-east1")],
        ..setup(settings)
    }
    .start()
}

#[test]
fn a_command_approves_one_build_of_the_head_and_rejects_its_duplicate() {
    let scene = approval_mode();
    let pull = open(&scene);
    pull.push(change());
    pull.comment("author", "/retest");
    scene.settle();
    assert_eq!(statuses(&pull), ["PENDING", "PENDING"]);

    scene.sim.fail(":approve", 1, Fault::LostReply);
    pull.comment("reviewer", "/gcbrun");
    scene.settle();
    assert_eq!(statuses(&pull), ["PENDING", "QUEUED", "CANCELLED"]);

    pull.builds()[1].fail("test", "FAIL");
    pull.wait_for_comment("Build Failed");
    pull.comment("author", "/retest");
    scene.settle();
    assert_eq!(statuses(&pull)[3], "QUEUED");

    pull.push(change());
    scene.settle();
    assert_eq!(statuses(&pull)[4], "PENDING");
}

#[test]
fn pushes_of_writers_and_listed_bots_are_approved_whichever_message_comes_first() {
    let scene = approval_mode();
    let by_writer = scene.repo.open_pull("reviewer", change());
    let (by_bot, messages) = scene.sim.intercept(|| scene.repo.open_pull(BOT, change()));
    for message in messages.iter().rev() {
        scene.sim.deliver(message);
    }
    let by_other_bot = scene.repo.open_pull("other[bot]", change());
    scene.settle();
    assert_eq!(
        [by_writer, by_bot, by_other_bot].map(|pull| pull.last_build().status()),
        ["QUEUED", "QUEUED", "PENDING"]
    );
}

#[test]
fn a_writers_push_to_a_strangers_pull_request_approves_nothing() {
    let scene = approval_mode();
    let pull = open(&scene);
    let (_, messages) = scene.sim.intercept(|| pull.push(change()));
    for mut message in messages {
        if message.event.is_some() {
            let mut payload: serde_json::Value = serde_json::from_str(&message.body).unwrap();
            payload["sender"]["login"] = "reviewer".into();
            message.body = payload.to_string();
        }
        scene.sim.deliver(&message);
    }
    scene.settle();
    assert_eq!(statuses(&pull), ["PENDING", "PENDING"]);
}

#[test]
fn a_command_that_arrives_after_a_later_push_approves_nothing() {
    let scene = approval_mode();
    let pull = open(&scene);
    scene.settle();
    let (_, late) = scene.sim.intercept(|| pull.comment("reviewer", "/gcbrun"));
    std::thread::sleep(std::time::Duration::from_millis(1100));
    pull.push(change());
    scene.settle();
    deliver_all(&scene, &late);
    scene.settle();
    assert_eq!(statuses(&pull), ["PENDING"; 3]);
    assert_eq!(pull.bot_comments().len(), 1);
}

#[test]
fn a_manual_trigger_runs_once_on_the_commit_even_if_the_reply_is_lost() {
    let scene = manual_mode();
    let pull = scene
        .repo
        .open_described_pull("author", "Title", "a$(id)", "", change());
    scene.settle();
    assert!(pull.builds().is_empty());

    scene.sim.fail(":run", 1, Fault::LostReply);
    let comment = pull.comment("reviewer", "/gcbrun");
    scene
        .sim
        .wait_for("a reaction", || pull.reactions(comment).pop());
    pull.comment("reviewer", "/gcbrun");
    pull.wait_for_comment("already under way");
    assert_eq!(
        (pull.builds().len(), pull.last_build().commit()),
        (1, pull.head())
    );
    assert!(!pull.last_build().json().to_string().contains("$(id)"));
    pull.last_build().succeed(&[]);
    assert!(result(&pull).contains("Build Succeeded"));
}

#[test]
fn a_manual_trigger_runs_for_each_push_of_a_writer() {
    let scene = manual_mode();
    let pull = scene.repo.open_pull("reviewer", change());
    pull.wait_for_build(1);
    let head = pull.push(change());
    scene.settle();
    assert_eq!((pull.builds().len(), pull.last_build().commit()), (2, head));
}

/// The build of a push to `release`, at the commit that `pull` proposes for `main`.
fn release_build(scene: &Scene, pull: &Pull) -> Build {
    scene.settle();
    scene.sim.intercept(|| scene.repo.push(change()));
    let (build, head) = (scene.sim.builds().pop().unwrap(), pull.head());
    build.edit(|json| {
        json["substitutions"]["COMMIT_SHA"] = head.into();
        json["substitutions"]["BRANCH_NAME"] = "release".into();
    });
    scene.sim.deliver(&scene.sim.pubsub(&build.json()));
    scene.settle();
    build
}

#[test]
fn a_pull_request_on_a_branchs_commit_cannot_retry_or_cancel_the_branchs_build() {
    let scene = Setup {
        triggers: vec![Trigger::push("deploy")],
        ..setup("cancel_superseded = true")
    }
    .start();
    let pull = open(&scene);
    release_build(&scene, &pull).fail("deploy", "");
    pull.comment("author", "/retest");
    scene.settle();
    assert_eq!(scene.sim.builds().len(), 1);
    pull.wait_for_comment("not started for this pull request");

    let queued = release_build(&scene, &pull);
    pull.push(change());
    scene.settle();
    assert_eq!(queued.status(), "QUEUED");
}

#[test]
fn a_pull_request_on_a_branchs_commit_does_not_approve_the_branchs_build() {
    let triggers = vec![Trigger::push("deploy").with_approval()];
    let scene = Setup {
        triggers,
        ..setup("mode = 'approval'")
    }
    .start();
    let pull = scene.repo.open_pull("reviewer", change());
    assert_eq!(release_build(&scene, &pull).status(), "PENDING");
}
