//! From a build or a command to its one comment or build.

use std::time::Duration;

use serde_json::json;

use super::harness::{REPOSITORY, Scene, Setup};
use crate::sim::{Change, CommentControl, Fault, Trigger};

#[test]
fn a_failure_names_its_step_and_a_retest_that_passes_collapses_it() {
    let scene = Scene::start();
    let pull = scene.repo.open_pull("author", Change::none());
    pull.last_build().fail("unit-tests", "FAIL");
    assert!(
        pull.wait_for_comment("Build Failed")
            .body
            .contains("`unit-tests`")
    );

    pull.comment("reviewer", "/retest");
    let retried = pull.wait_for_build(2);
    retried.succeed(&["registry.example/operator:1.2.3"]);
    assert!(
        pull.wait_for_comment("Build Succeeded")
            .body
            .contains("registry.example/operator:1.2.3")
    );
    scene.settle();
    assert_eq!(
        pull.bot_comments()
            .iter()
            .map(|comment| comment.minimized)
            .collect::<Vec<_>>(),
        [true, false]
    );
    assert_eq!(pull.builds().len(), 2);

    let listed = scene.service.get("/api/v1/builds").json();
    let expected = json!({"id": retried.id(), "repository": REPOSITORY, "pull_request": 1,
                          "commit": pull.head(), "status": "SUCCESS"});
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&listed["builds"][0][field], value);
    }
    assert!(scene.service.get("/").body.contains(&retried.id()));
}

#[test]
fn a_writers_gcbrun_gives_one_build_and_a_fresh_check_and_a_strangers_gives_neither() {
    let triggers = vec![Trigger::pull_request("ci", CommentControl::Everybody)];
    let scene = Setup {
        triggers,
        ..Setup::default()
    }
    .start();
    let pull = scene.repo.open_pull("author", Change::none());
    pull.comment("stranger", "/gcbrun");
    pull.comment("stranger", "/gcbrun");
    scene.settle();
    let [refusal] = &pull.bot_comments()[..] else {
        panic!("{:?}", pull.bot_comments())
    };
    assert!(
        refusal.body.contains("write access") && !refusal.body.contains("/gcbrun"),
        "{}",
        refusal.body
    );
    assert_eq!((pull.builds().len(), pull.check_runs().len()), (0, 1));

    pull.comment("reviewer", "/gcbrun");
    scene.settle();
    assert_eq!(
        (
            pull.builds().len(),
            pull.check_runs().len(),
            pull.bot_comments().len()
        ),
        (1, 2, 1)
    );
    assert_eq!(
        scene
            .service
            .database()
            .rows("select author, build_id from commands where outcome = 'accepted'"),
        [json!({"author": "reviewer", "build_id": pull.last_build().id()})]
    );
}

#[test]
fn repeated_and_reordered_messages_give_one_comment() {
    let scene = Scene::start();
    let (pull, messages) = scene.sim.intercept(|| {
        let pull = scene.repo.open_pull("author", Change::none());
        pull.last_build().succeed(&[]);
        pull
    });
    for message in messages.iter().rev().chain(&messages) {
        scene.sim.deliver(message);
    }
    scene
        .sim
        .deliver(&scene.sim.pubsub(&pull.last_build().json()));
    scene.settle();
    assert_eq!((pull.bot_comments().len(), pull.check_runs().len()), (1, 1));
    assert_eq!(
        scene.service.database().rows("select status from builds"),
        [json!({"status": "SUCCESS"})]
    );
}

#[test]
fn a_build_of_no_pull_request_or_of_an_old_commit_goes_to_history_alone() {
    let triggers = vec![
        Trigger::pull_request("ci", CommentControl::Nobody),
        Trigger::push("release"),
    ];
    let scene = Setup {
        triggers,
        ..Setup::default()
    }
    .start();
    scene.repo.push(Change::none().write("VERSION", "2"));
    scene.sim.builds()[0].succeed(&[]);
    let pull = scene.repo.open_pull("author", Change::none());
    let outdated = pull.last_build();
    pull.push(Change::none().write("VERSION", "3"));
    outdated.fail("test", "");
    scene.settle();
    assert!(pull.bot_comments().is_empty());
    assert_eq!(
        scene
            .service
            .database()
            .count("builds where status in ('SUCCESS', 'FAILURE')"),
        2
    );
}

#[test]
fn a_kill_after_the_answer_loses_nothing_and_one_after_posting_doubles_nothing() {
    let mut scene = Setup {
        private_database: true,
        ..Setup::default()
    }
    .start();
    let pull = scene.repo.open_pull("author", Change::none());
    scene.settle();

    scene.sim.fail(
        "GET .*/pulls/1$",
        1,
        Fault::SlowReply(Duration::from_secs(15)),
    );
    pull.last_build().fail("test", "");
    scene.service.kill();
    assert!(pull.bot_comments().is_empty());
    scene.sim.heal();

    scene.sim.fail(
        "POST .*/comments$",
        1,
        Fault::SlowReply(Duration::from_secs(15)),
    );
    scene.service.restart();
    pull.wait_for_comment("Build Failed");
    scene.service.restart();
    scene.settle();
    assert_eq!(pull.bot_comments().len(), 1);
    assert_eq!(
        scene
            .service
            .database()
            .count("comments where github_id is not null"),
        1
    );
}
