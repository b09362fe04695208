//! Every head gets one answer, whatever GitHub does.

mod check_runs;
mod credentials;
mod enterprise;
mod limits;
mod merge_queue;
mod sweep;

use super::harness::{RBAC, Scene, Setup};
use crate::sim::{Change, CommitStatus, Fault, Pull};

/// Starts a scene without builds, in which `repository` continues the `[[repository]]`.
fn start(setup: Setup, repository: &str) -> Scene {
    Setup {
        repository: repository.into(),
        triggers: Vec::new(),
        ..setup
    }
    .start()
}

fn notes(name: &str) -> Change {
    Change::none().write(name, "Notes.\n")
}

fn breaking_change(scene: &Scene) -> Change {
    scene.replacing(RBAC, "[beacons/status]", "[beacons]")
}

/// Waits until the queue is empty, even of postponed jobs.
#[track_caller]
fn drain(scene: &Scene) {
    scene.sim.wait_for("an empty queue", || {
        scene.settle();
        (scene.service.database().count("graphile_worker.jobs") == 0).then_some(())
    });
}

/// The conclusion of each check run on the head, which is empty for a pending one.
fn conclusions(pull: &Pull) -> Vec<String> {
    let runs = pull.check_runs().into_iter();
    runs.map(|run| run.conclusion).collect()
}

/// The latest review status, as `STATE: DESCRIPTION`.
fn review_status(statuses: &[CommitStatus]) -> String {
    let mut statuses = statuses.iter();
    match statuses.rfind(|status| status.context == "bowsprit/review") {
        Some(status) => format!("{}: {}", status.state, status.description),
        None => String::new(),
    }
}
