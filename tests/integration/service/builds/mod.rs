//! Builds: why they failed, who starts them, and that none is lost or doubled.

mod commands;
mod delivery;
mod failures;
mod flakes;
mod google_logs;
mod import;
mod install;
mod install_charts;
mod modes;
mod preview;
mod runners;
pub mod scenarios;
pub mod simulation;
mod statuses;
mod sweep;

use super::harness::{Scene, Setup};
use crate::sim::{Change, Message, Pull};

pub const TEST_FAILURE: &str = "--- FAIL: TestFleet (1.20s)
    fleet_test.go:42: want 3 replicas, got 2
FAIL
FAIL\texample.dev/operator/e2e\t1.3s";

/// A scene with these keys under `[repository.builds]`.
fn setup(settings: &str) -> Setup {
    Setup {
        repository: format!("[repository.builds]\n{settings}"),
        ..Setup::default()
    }
}

/// A pull request by an outsider, with content of its own.
pub fn open(scene: &Scene) -> Pull {
    scene.repo.open_pull("author", change())
}

pub fn change() -> Change {
    Change::none().write("change", fastrand::u64(..).to_string())
}

/// Waits for the comment on the pull request's latest build.
#[track_caller]
fn result(pull: &Pull) -> String {
    pull.wait_for_comment(&pull.last_build().id()).body
}

fn deliver_all(scene: &Scene, messages: &[Message]) {
    for message in messages {
        scene.sim.deliver(message);
    }
}

fn statuses(pull: &Pull) -> Vec<String> {
    pull.builds().iter().map(|build| build.status()).collect()
}

#[track_caller]
pub fn assert_says(body: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(body.contains(phrase), "{phrase:?} is not in:\n{body}");
    }
}

#[test]
fn every_build_that_is_due_a_comment_gets_one_through_faults_and_kills() {
    let tally = simulation::run(60, 1);
    assert_eq!(
        (tally.lost, tally.doubled, tally.undue, tally.stale),
        (0, 0, 0, 0),
        "{tally:?}"
    );
    assert!(
        tally.due > 30 && tally.dropped > 0 && tally.kills > 0,
        "{tally:?}"
    );
}
