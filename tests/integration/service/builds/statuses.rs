//! Which statuses count as failures.

use serde_json::{Value, json};

use crate::service::harness::Scene;
use crate::sim;

const STATUSES: [&str; 11] = [
    "STATUS_UNKNOWN",
    "PENDING",
    "QUEUED",
    "WORKING",
    "SUCCESS",
    "FAILURE",
    "INTERNAL_ERROR",
    "TIMEOUT",
    "CANCELLED",
    "EXPIRED",
    "PAUSED",
];

/// The failures are listed once in Rust and once in SQL. The API's filter uses the first list.
#[test]
fn the_api_and_the_database_agree_on_which_builds_failed() {
    let scene = Scene::start();
    for status in STATUSES {
        let build = json!({"id": status, "projectId": sim::PROJECT, "status": status});
        scene.sim.deliver(&scene.sim.pubsub(&build));
    }
    scene.settle();
    let database = scene.service.database();
    assert_eq!(database.count("builds"), STATUSES.len() as i64);

    let in_sql = database.rows("select status from builds where is_failure(status)");
    let page = scene.service.get("/api/v1/builds?status=failed").json();
    let in_api = page["builds"].as_array().unwrap();
    let failures = ["EXPIRED", "FAILURE", "INTERNAL_ERROR", "TIMEOUT"];
    assert_eq!(sorted_statuses(&in_sql), failures);
    assert_eq!(sorted_statuses(in_api), failures);
    assert_eq!(in_api[0]["provider"], "cloud-build");
}

fn sorted_statuses(builds: &[Value]) -> Vec<&str> {
    let mut statuses: Vec<_> = builds
        .iter()
        .map(|build| build["status"].as_str().unwrap())
        .collect();
    statuses.sort_unstable();
    statuses
}
