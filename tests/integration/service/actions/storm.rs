//! Runs many workflows while webhooks are dropped, repeated and reordered, calls fail, and the
//! service is killed. The tests run a small storm, and the benchmarks a large one.

use std::time::{Duration, Instant};

use super::super::builds::simulation::{Tally, deliver_badly};
use super::super::harness::{Scene, Setup};
use crate::sim::{Change, Job, Limits, Pull, Workflow};

const BATCH: usize = 20;
const WORKFLOWS: [&str; 2] = ["ci.yml", "lint.yml"];
const CONCLUSIONS: [&str; 6] = [
    "success",
    "success",
    "failure",
    "failure",
    "timed_out",
    "cancelled",
];
const CALLS: [&str; 8] = [
    "POST .*/comments$",
    "PATCH .*/comments/",
    "GET .*/comments$",
    "GET .*/pulls",
    "/jobs$",
    "/logs$",
    "/_logs/",
    "/actions/runs",
];

/// In the tally, `due`, `lost`, `doubled` and `undue` count pull requests, since each has one comment.
pub fn run(attempts: usize, seed: u64) -> Tally {
    let mut scene = Setup {
        workflows: WORKFLOWS.map(Workflow::pull_request).into(),
        private_database: true,
        ..Setup::actions("[repository.builds]\nsweep_seconds = 1")
    }
    .start();
    scene.sim.set_limits(Limits::NO_RATE_LIMIT);
    let mut random = fastrand::Rng::with_seed(seed);
    let mut tally = Tally::default();
    let pulls: Vec<_> = (0..attempts / 10)
        .map(|number| open_pull(&scene, number))
        .collect();
    while scene.sim.runs().len() < attempts {
        let ((), messages) = scene.sim.intercept(|| {
            for _ in 0..BATCH {
                let pull = random.choice(&pulls).unwrap();
                run_again(pull, &mut random);
            }
        });
        deliver_badly(&mut scene, &mut random, &CALLS, &messages, &mut tally);
    }
    wait_until_quiet(&scene);

    for pull in &pulls {
        judge_comment(pull, &mut tally);
    }
    tally.stale = missing_ends(&scene);
    tally
}

/// Every other pull request is from a fork, so its runs do not name it.
fn open_pull(scene: &Scene, number: usize) -> Pull {
    let author = if number.is_multiple_of(2) {
        "author"
    } else {
        "reviewer"
    };
    let branch = format!("change-{number}");
    let content = Change::none().write("first", number.to_string());
    let pull = scene
        .repo
        .open_described_pull(author, "Change", &branch, "", content);
    let outdated = WORKFLOWS.map(|file| pull.last_run(file));
    pull.push(Change::none().write("second", ""));
    for run in outdated {
        run.fail("outdated", "");
    }
    for file in WORKFLOWS {
        pull.last_run(file).succeed("");
    }
    pull
}

/// Reruns a failure, or else starts a new run, and ends it.
fn run_again(pull: &Pull, random: &mut fastrand::Rng) {
    let file = random.choice(WORKFLOWS).unwrap();
    let last = pull.last_run(file);
    let run = if last.state() == "failure" {
        last.rerun()
    } else {
        pull.start_run(file)
    };
    let conclusion = random.choice(CONCLUSIONS).unwrap();
    run.finish(
        conclusion,
        vec![Job::new("test", conclusion, "--- FAIL: TestFleet (0.10s)")],
    );
}

/// The comment must name each workflow's latest result if that is a failure, and no other run.
fn judge_comment(pull: &Pull, tally: &mut Tally) {
    let comments = pull.bot_comments();
    let is_named = |id: &str| {
        comments
            .iter()
            .any(|comment| comment.body.contains(&format!("{id}_")))
    };
    let (mut is_due, mut is_lost, mut is_undue) = (false, false, false);
    for file in WORKFLOWS {
        let runs = pull.runs(file);
        let latest_result = runs.iter().rfind(|run| run.state() != "cancelled").unwrap();
        for run in &runs {
            let id = run.id();
            if id == latest_result.id() && run.state() != "success" {
                is_due = true;
                is_lost |= !is_named(&id);
            } else {
                is_undue |= is_named(&id);
            }
        }
    }
    tally.due += usize::from(is_due);
    tally.lost += usize::from(is_lost);
    tally.undue += usize::from(is_undue);
    tally.doubled += usize::from(comments.len() > 1);
}

fn wait_until_quiet(scene: &Scene) {
    let database = scene.service.database();
    let deadline = Instant::now() + Duration::from_secs(180);
    while Instant::now() < deadline {
        if missing_ends(scene) == 0
            && database.count("graphile_worker.jobs where task_identifier = 'talk'") == 0
        {
            return;
        }
        std::thread::sleep(Duration::from_millis(200));
    }
}

fn missing_ends(scene: &Scene) -> usize {
    let stored = scene
        .service
        .database()
        .count("builds where finished_at is not null");
    scene.sim.runs().len() - stored as usize
}
