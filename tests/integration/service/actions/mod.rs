//! GitHub Actions as a source of builds.

mod commands;
mod comment;
mod history;
mod scenario;
mod set_up;
mod storm;

use super::builds::{TEST_FAILURE, assert_says, change, open};
use super::harness::{Scene, Setup};
use crate::sim::{Pull, Workflow};

const ALL_COMMANDS: &str = "commands = ['retest', 'cancel', 'ok-to-test']\n";

/// A scene with the workflows `ci.yml` and `lint.yml`.
fn two_workflows(settings: &str) -> Scene {
    let mut setup = Setup::actions(settings);
    setup.workflows.push(Workflow::pull_request("lint.yml"));
    setup.start()
}

/// The text of the pull request's one comment, once the service has caught up.
#[track_caller]
fn only_comment(scene: &Scene, pull: &Pull) -> String {
    scene.settle();
    let mut comments = pull.bot_comments();
    assert_eq!(comments.len(), 1, "{comments:#?}");
    comments.remove(0).body
}

/// The states of one workflow's attempts, oldest first, once the service has caught up.
fn states(scene: &Scene, pull: &Pull, file: &str) -> Vec<String> {
    scene.settle();
    pull.runs(file).iter().map(|run| run.state()).collect()
}

#[test]
fn each_comment_ends_up_right_through_faults_and_kills() {
    let tally = storm::run(60, 1);
    let faults = (tally.lost, tally.doubled, tally.undue, tally.stale);
    assert_eq!(faults, (0, 0, 0, 0), "{tally:?}");
    assert!(
        tally.due > 0 && tally.dropped > 0 && tally.kills > 0,
        "{tally:?}"
    );
}
