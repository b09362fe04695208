//! The sweep finds the builds and webhooks whose messages never arrived.

use chrono::{TimeDelta, Utc};
use serde_json::Value;

use super::{open, result, setup};
use crate::service::harness::{Request, Setup};
use crate::sim::{CommentControl, Fault, Limits, Trigger};

#[test]
fn missed_builds_and_missed_ends_are_found_and_older_ones_get_no_comment() {
    let triggers =
        vec![Trigger::pull_request("ci", CommentControl::Nobody).in_region("europe-west1")];
    let scene = Setup {
        triggers,
        ..setup("sweep_seconds = 1")
    }
    .start();
    let long_ago = |json: &mut Value| {
        json["createTime"] = (Utc::now() - TimeDelta::hours(5)).to_rfc3339().into()
    };
    let never_ended = open(&scene);
    scene.settle();
    let ((missed, before_first_start), _) = scene.sim.intercept(|| {
        never_ended.last_build().edit(long_ago).fail("test", "FAIL");
        let (missed, before_first_start) = (open(&scene), open(&scene));
        missed.last_build().succeed(&[]);
        // It gets a new id, since a sweep may have seen the old one while it was queued.
        let build = before_first_start.last_build();
        let mut json = build.json();
        build.abandon("CANCELLED");
        (json["id"], json["status"]) = ("earlier".into(), "SUCCESS".into());
        json["finishTime"] = (Utc::now() - TimeDelta::hours(1)).to_rfc3339().into();
        build.edit(|own| *own = json);
        (missed, before_first_start)
    });
    assert!(
        result(&never_ended).contains("Build Failed")
            && result(&missed).contains("Build Succeeded")
    );
    let database = scene.service.database();
    scene.sim.wait_for("the earlier build", || {
        (database.count("builds where id = 'earlier'") == 1).then_some(())
    });
    scene.settle();
    assert!(before_first_start.bot_comments().is_empty());
}

#[test]
fn a_webhook_that_failed_is_asked_for_again() {
    let scene = setup("sweep_seconds = 1").start();
    let (pull, messages) = scene.sim.intercept(|| open(&scene));
    scene.sim.lose(&messages[0]);
    pull.wait_for_check();
}

#[test]
fn a_command_that_no_build_follows_is_answered_once() {
    let scene = Setup {
        triggers: Vec::new(),
        ..setup("sweep_seconds = 1")
    }
    .start();
    let (ignored, answered) = (open(&scene), open(&scene));
    ignored.comment("reviewer", "/gcbrun");
    ignored.comment("reviewer", "/gcbrun");
    scene
        .repo
        .add_trigger(Trigger::pull_request("ci", CommentControl::Everybody));
    answered.comment("reviewer", "/gcbrun");
    scene.settle();
    assert!(ignored.bot_comments().is_empty());

    let database = scene.service.database();
    database.execute("update commands set created_at = created_at - interval '4 minutes'");
    ignored.wait_for_comment("@reviewer No build of");
    scene.sim.wait_for("the sweep", || {
        (database.count("commands where not followed_up") == 0).then_some(())
    });
    scene.settle();
    assert_eq!(
        (ignored.bot_comments().len(), answered.bot_comments().len()),
        (1, 0)
    );
}

#[test]
fn a_secret_in_a_build_reaches_neither_the_log_nor_the_api() {
    const TOKEN: &str = "the-token-of-an-admin";
    let config = format!("[[dashboard.api_token]]\ntoken = '{TOKEN}'\nadmin = true");
    let scene = Setup {
        config,
        ..setup("sweep_seconds = 1")
    }
    .start();
    let build = open(&scene).last_build();
    scene.settle();
    scene
        .sim
        .fail("GET .*/pulls/", usize::MAX, Fault::Status(502));
    build.edit(|json| {
        json["substitutions"]["_KEY"] = "hunter2".into();
        json["statusDetail"] = "cannot fetch https://robot:hunter2@git.example/a".into();
    });
    scene.sim.intercept(|| build.succeed(&[]));
    let get = |path: &str| {
        let request = Request::get(&format!("{}/api/v1/{path}", scene.service.url));
        request
            .header("authorization", &format!("Bearer {TOKEN}"))
            .send()
            .body
    };
    let jobs = scene.sim.wait_for("a failed job", || {
        Some(get("jobs?failed=true")).filter(|jobs| jobs.contains(&build.id()))
    });
    for text in [
        jobs,
        get(&format!("builds/{}", build.id())),
        scene.service.log(),
    ] {
        assert!(!text.contains("hunter2"), "{text}");
    }
}

#[test]
fn a_failed_webhook_is_found_even_if_the_list_has_over_a_hundred_pages() {
    let scene = setup("sweep_seconds = 1").start();
    scene.sim.set_limits(Limits {
        page_size: 1,
        ..Limits::GITHUB
    });
    for _ in 0..101 {
        scene.sim.deliver(&scene.sim.webhook("ping", &Value::Null));
    }
    let (pull, messages) = scene.sim.intercept(|| open(&scene));
    scene.sim.lose(&messages[0]);
    pull.wait_for_check();
}
