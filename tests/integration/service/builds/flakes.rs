//! Telling a flake from a real failure.

use serde_json::json;

use super::{TEST_FAILURE, assert_says, change, deliver_all, open, result, setup, statuses};
use crate::service::harness::{Scene, Setup};
use crate::sim::{CommentControl, Trigger};

/// Fails a new pull request's build and then passes it. Returns the comment on the failure.
fn flake(scene: &Scene) -> String {
    let pull = open(scene);
    pull.last_build().fail("e2e", TEST_FAILURE);
    let comment = result(&pull);
    pull.start_build().succeed(&[]);
    result(&pull);
    comment
}

#[test]
fn the_evidence_grows_and_a_known_flake_is_retried_once() {
    let triggers = vec![
        Trigger::pull_request("ci", CommentControl::Nobody),
        Trigger::push("main"),
    ];
    let scene = Setup {
        triggers,
        ..setup("retry_flakes = true")
    }
    .start();
    assert_says(&flake(&scene), &["not a known flake"]);
    assert_says(
        &flake(&scene),
        &[
            "may be a flake",
            "`TestFleet` failed once before, and once it then passed",
        ],
    );
    scene.repo.push(change());
    scene.sim.builds().pop().unwrap().fail("e2e", TEST_FAILURE);
    scene.settle();

    let pull = open(&scene);
    pull.last_build().fail("e2e", TEST_FAILURE);
    let body = pull.wait_for_comment("Build Failed").body;
    assert_says(
        &body,
        &[
            "looks like a known flake",
            "3 times before, and twice",
            "fails on `main` too",
            "again, once",
        ],
    );
    pull.wait_for_build(2).fail("e2e", TEST_FAILURE);
    assert_says(
        &result(&pull),
        &["It has already failed on this commit", "`/retest`"],
    );

    let other = open(&scene);
    other.last_build().fail("e2e", "--- FAIL: TestNew (0.10s)");
    assert_says(&result(&other), &["not a known flake"]);
    scene.settle();
    assert_eq!((statuses(&pull).len(), statuses(&other).len()), (2, 1));
}

#[test]
fn a_test_does_not_share_the_history_of_its_namesake_in_another_package() {
    let scene = Scene::start();
    flake(&scene);
    let pull = open(&scene);
    let elsewhere = TEST_FAILURE.replace("operator/e2e", "operator/unit");
    pull.last_build().fail("e2e", &elsewhere);
    assert_says(
        &result(&pull),
        &["No other build on record failed this way"],
    );
    pull.start_build().fail("e2e", &elsewhere);
    assert_says(
        &result(&pull),
        &["`TestFleet in example.dev/operator/unit` failed once before"],
    );
}

#[test]
fn a_flake_counts_once_in_whatever_order_its_builds_arrive() {
    let scene = Scene::start();
    let pull = open(&scene);
    let failed = pull.last_build();
    let (_, late) = scene.sim.intercept(|| _ = failed.fail("e2e", TEST_FAILURE));
    pull.start_build().succeed(&[]);
    result(&pull);
    deliver_all(&scene, &late);
    // The change keeps intake from dropping this message as a repeat.
    failed.edit(|json| json["statusDetail"] = "again".into());
    scene.sim.deliver(&scene.sim.pubsub(&failed.json()));
    scene.settle();

    let database = scene.service.database();
    assert_eq!(
        database
            .rows("select name, failures, flakes, seconds_lost from failure_days order by kind"),
        ["e2e", "TestFleet"]
            .map(|name| json!({"name": name, "failures": 1, "flakes": 1, "seconds_lost": 225}))
    );
    assert_eq!(
        database.rows("select passes, needed_rerun from pass_days"),
        [json!({"passes": 1, "needed_rerun": 1})]
    );
    assert_eq!(
        database.count(&format!("builds where retry_of = '{}'", failed.id())),
        1
    );
    // The late failure is the one that is out of date.
    assert_eq!(
        pull.bot_comments()
            .iter()
            .map(|comment| comment.minimized)
            .collect::<Vec<_>>(),
        [false, true]
    );
}
