//! Logs that Google keeps from us, or gives slowly.

use super::{TEST_FAILURE, open, result};
use crate::service::harness::{Scene, Setup};
use crate::sim::{CommentControl, Fault, Trigger};

fn with_cloud_logging() -> Scene {
    let trigger = Trigger::pull_request("ci", CommentControl::Nobody).with_cloud_logging();
    Setup {
        triggers: vec![trigger],
        ..Setup::default()
    }
    .start()
}

#[test]
fn a_log_in_googles_own_bucket_is_read_from_cloud_logging() {
    let scene = Scene::start();
    let pull = open(&scene);
    let bucket = "gs://123.cloudbuild-logs.googleusercontent.com";
    pull.last_build()
        .edit(|json| json["logsBucket"] = bucket.into())
        .fail("e2e", TEST_FAILURE);
    assert!(result(&pull).contains("TestFleet"));
    assert!(scene.service.log().contains("403: Access denied."));

    let calls = scene.sim.calls();
    let query = calls
        .iter()
        .find(|call| call.path.ends_with("entries:list"));
    let filter = query.unwrap().body["filter"].as_str().unwrap();
    for bound in ["logName=", "timestamp>=", "timestamp<="] {
        assert!(filter.contains(bound), "{bound} is not in {filter}");
    }
}

#[test]
fn a_page_that_the_quota_refuses_is_asked_for_again_and_the_others_are_not() {
    let scene = with_cloud_logging();
    let pull = open(&scene);
    scene
        .sim
        .fail("entries:list", 1, Fault::SlowReply(Default::default()));
    scene.sim.fail("entries:list", 1, Fault::Status(429));
    let log = format!("{TEST_FAILURE}\n{}", "ok\n".repeat(1500));
    pull.last_build().fail("e2e", &log);
    pull.wait_for_comment("TestFleet");
    let mut calls = scene.sim.calls();
    calls.retain(|call| call.path.ends_with("entries:list"));
    let statuses: Vec<_> = calls.iter().map(|call| call.status).collect();
    assert_eq!(statuses[..3], [200, 429, 200]);
    assert_eq!(calls[1].body, calls[2].body);
}

#[test]
fn the_pages_that_were_read_count_when_the_rest_cannot_be() {
    let scene = with_cloud_logging();
    let pull = open(&scene);
    scene
        .sim
        .fail("entries:list", 1, Fault::SlowReply(Default::default()));
    scene
        .sim
        .fail("entries:list", usize::MAX, Fault::Status(429));
    let log = format!("{}{TEST_FAILURE}", "ok\n".repeat(1500));
    pull.last_build().fail("e2e", &log);
    assert!(result(&pull).contains("TestFleet"));
}
