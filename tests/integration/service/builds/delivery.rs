//! A build's result reaches its pull request, whatever has happened to that in the meantime.

use super::{assert_says, change, deliver_all, open, result};
use crate::service::harness::{Scene, Setup};
use crate::sim::{Auth, CommentControl, Fault, Trigger};

#[test]
fn a_sticky_comment_shows_the_newest_build_and_comes_back_when_deleted() {
    let scene = Setup {
        repository: "comment.sticky = true".into(),
        ..Setup::default()
    }
    .start();
    let pull = open(&scene);
    let older = pull.last_build();
    pull.start_build().succeed(&[]);
    result(&pull);
    older.fail("test", "FAIL");
    scene.settle();
    let [comment] = &pull.bot_comments()[..] else {
        panic!("{:?}", pull.bot_comments())
    };
    assert_says(&comment.body, &["Build Succeeded"]);

    pull.start_build().fail("test", "FAIL");
    assert_eq!(pull.wait_for_comment("Build Failed").id, comment.id);
    pull.delete_comment(comment.id);
    pull.start_build().succeed(&[]);
    result(&pull);
    assert_eq!(pull.bot_comments().len(), 1);
}

#[test]
fn a_build_without_a_number_is_matched_by_commit_unless_it_is_of_the_base_branch() {
    let triggers = vec![
        Trigger::pull_request("ci", CommentControl::Nobody),
        Trigger::push("main"),
    ];
    let scene = Setup {
        triggers,
        ..Setup::default()
    }
    .start();
    let known = open(&scene);
    scene.settle();
    let (unknown, _) = scene.sim.intercept(|| open(&scene));
    for pull in [known, unknown] {
        let (build, _) = scene.sim.intercept(|| pull.start_build());
        build
            .edit(|json| {
                _ = json["substitutions"]
                    .as_object_mut()
                    .unwrap()
                    .remove("_PR_NUMBER")
            })
            .succeed(&[]);
        pull.wait_for_comment(&build.id());
    }

    let pull = open(&scene);
    scene.settle();
    scene.sim.intercept(|| scene.repo.push(change()));
    let (of_main, head) = (scene.sim.builds().pop().unwrap(), pull.head());
    of_main
        .edit(|json| json["substitutions"]["COMMIT_SHA"] = head.into())
        .succeed(&[]);
    scene.settle();
    assert!(pull.bot_comments().is_empty());
}

#[test]
fn a_closed_or_locked_pull_request_leaves_no_job_behind_and_its_failure_is_kept() {
    let scene = Scene::start();
    let (closed, locked) = (open(&scene), open(&scene));
    closed.close();
    locked.lock();
    for pull in [&closed, &locked] {
        pull.last_build().fail("test", super::TEST_FAILURE);
    }
    scene.settle();
    assert!(closed.bot_comments().is_empty());
    assert_eq!(
        scene
            .service
            .database()
            .count("failures where kind = 'test'"),
        2
    );
}

#[test]
fn a_result_is_posted_after_a_comment_is_deleted_and_the_repository_is_renamed() {
    let scene = Scene::start();
    let pull = open(&scene);
    pull.last_build().fail("test", "FAIL");
    let failure = pull.wait_for_comment("Build Failed");
    let ((), with_old_name) = scene.sim.intercept(|| pull.delete_comment(failure.id));
    scene.repo.rename("example/renamed");
    scene.settle();
    deliver_all(&scene, &with_old_name);
    scene.settle();
    pull.start_build().succeed(&["registry.example/a:1"]);
    assert_says(&result(&pull), &["example/renamed.git"]);
    scene.settle();
    assert_eq!(pull.bot_comments().len(), 1);
}

#[test]
fn a_rate_limit_is_waited_out_and_a_lost_reply_posts_nothing_twice() {
    let scene = Scene::start();
    let pull = open(&scene);
    scene.settle();
    scene.sim.fail("POST .*/comments$", 1, Fault::RetryAfter(2));
    scene.sim.fail("POST .*/comments$", 1, Fault::LostReply);
    pull.last_build().succeed(&[]);
    result(&pull);
    scene.settle();
    assert_eq!(pull.bot_comments().len(), 1);
    let calls = scene.sim.calls();
    let mut from_limit = calls
        .iter()
        .filter(|call| call.is_github_api())
        .skip_while(|call| call.status != 403);
    let (limited, next) = (from_limit.next().unwrap(), from_limit.next().unwrap());
    assert!((next.at - limited.at).as_millis() >= 1900, "{next}");
}

#[test]
fn a_result_waits_while_the_token_cannot_see_the_repository() {
    let scene = Setup {
        auth: Auth::Token,
        ..Setup::default()
    }
    .start();
    let pull = open(&scene);
    scene.settle();
    scene.sim.fail(" /api/", usize::MAX, Fault::Status(404));
    pull.last_build().succeed(&[]);
    let failed = "graphile_worker.jobs where last_error like '%the token may read it%'";
    scene.sim.wait_for("a failed job", || {
        (scene.service.database().count(failed) > 0).then_some(())
    });
    scene.sim.heal();
    result(&pull);
}

#[test]
fn a_repository_that_turned_private_without_a_webhook_is_hidden_at_its_next_result() {
    let scene = Scene::start();
    let pull = open(&scene);
    scene.settle();
    scene.sim.intercept(|| scene.repo.set_private(true));
    pull.last_build().succeed(&[]);
    result(&pull);
    assert_eq!(
        scene
            .service
            .get(&format!("/builds/{}", pull.last_build().id()))
            .status,
        404
    );
}

#[test]
fn the_default_template_is_used_when_the_repositorys_gives_no_text() {
    let repository = "comment.template = '{% if not build.succeeded %}Failed{% endif %}'".into();
    let scene = Setup {
        repository,
        ..Setup::default()
    }
    .start();
    let pull = open(&scene);
    pull.last_build().succeed(&[]);
    assert_says(&pull.wait_for_comment("").body, &["Build Succeeded"]);
}
