//! Slash commands, and the review that follows from them.

mod approve;
mod labels;
mod lgtm;
mod permissions;
mod runner;

use std::time::Duration;

use chrono::Utc;

use super::harness::{Scene, Setup};
use crate::sim::{Change, Limits, Pull};

/// Starts a scene in which `reviewer`, `owner`, `api-owner` and `writer` have write access.
fn start(setup: Setup, repository: &str) -> Scene {
    let scene = Setup {
        repository: repository.into(),
        triggers: Vec::new(),
        ..setup
    }
    .start();
    scene.sim.set_limits(Limits::NO_RATE_LIMIT);
    for login in ["owner", "api-owner", "writer"] {
        scene.repo.add_collaborator(login, "write");
    }
    scene
}

/// A repository with these files.
fn with_files(files: &[(&str, &str)]) -> Setup {
    let mut content = Setup::default().content;
    for (path, text) in files {
        content = content.write(path, text);
    }
    Setup {
        content,
        ..Setup::default()
    }
}

fn touch(path: &str) -> Change {
    Change::none().write(path, format!("{path} at {:?}\n", Utc::now()))
}

/// Waits for all jobs, and also for a postponed review.
#[track_caller]
fn settle(scene: &Scene) {
    scene.sim.wait_for("the postponed jobs", || {
        scene.settle();
        let ours =
            "graphile_worker._private_jobs where payload -> 'work' ->> 'kind' ~ 'review|delivery'";
        (scene.service.database().count(ours) == 0).then_some(())
    });
}

/// Comments, and waits for the jobs that follow.
#[track_caller]
fn say(scene: &Scene, pull: &Pull, author: &str, body: &str) -> i64 {
    let id = pull.comment(author, body);
    settle(scene);
    id
}

/// The head's review status, as `STATE: DESCRIPTION`.
fn status(pull: &Pull) -> String {
    let status = pull
        .statuses()
        .into_iter()
        .rfind(|status| status.context == "bowsprit/review");
    status
        .map(|status| format!("{}: {}", status.state, status.description))
        .unwrap_or_default()
}

fn has_label(pull: &Pull, name: &str) -> bool {
    pull.labels().iter().any(|label| label == name)
}

/// Our comments that contain `text`.
fn replies(pull: &Pull, text: &str) -> Vec<String> {
    pull.bot_comments()
        .into_iter()
        .map(|comment| comment.body)
        .filter(|body| body.contains(text))
        .collect()
}

#[track_caller]
fn notifier(pull: &Pull) -> String {
    let [only] = &replies(pull, "[APPROVALNOTIFIER]")[..] else {
        panic!("{:#?}", pull.bot_comments())
    };
    only.clone()
}

/// GitHub's times are in whole seconds. This waits for the next one.
fn next_second() {
    std::thread::sleep(Duration::from_millis(
        1010 - u64::from(Utc::now().timestamp_subsec_millis()),
    ));
}
