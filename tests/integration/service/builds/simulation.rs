//! Many builds through a seeded storm. The tests run a small one, and the benchmarks a large one.

use std::time::{Duration, Instant};

use super::super::harness::Setup;
use crate::sim::{Build, Change, Fault, Limits, Outcome, Pull};

const BATCH: usize = 20;
const STATUSES: [&str; 8] = [
    "SUCCESS",
    "SUCCESS",
    "SUCCESS",
    "FAILURE",
    "FAILURE",
    "TIMEOUT",
    "INTERNAL_ERROR",
    "CANCELLED",
];
const CALLS: [&str; 6] = [
    "POST .*/comments$",
    "POST .*/comments$",
    "GET .*/comments$",
    "GET .*/pulls/",
    "graphql",
    " /-/(storage|cloudbuild)",
];
const FAULTS: [Fault; 6] = [
    Fault::Status(500),
    Fault::Status(502),
    Fault::RetryAfter(1),
    Fault::Exhausted(1),
    Fault::Down,
    Fault::LostReply,
];

#[derive(Debug, Default)]
pub struct Tally {
    pub due: usize,
    pub dropped: usize,
    pub repeated: usize,
    pub faults: usize,
    pub kills: usize,
    pub lost: usize,
    pub doubled: usize,
    /// Comments on builds that were cancelled or outdated.
    pub undue: usize,
    /// Builds whose end is not in the history.
    pub stale: usize,
}

pub fn run(builds: usize, seed: u64) -> Tally {
    let repository = "[repository.builds]\nsweep_seconds = 1".to_owned();
    let mut scene = Setup {
        repository,
        private_database: true,
        ..Setup::default()
    }
    .start();
    let (sim, mut random, mut tally) = (
        scene.sim.clone(),
        fastrand::Rng::with_seed(seed),
        Tally::default(),
    );
    sim.set_limits(Limits::NO_RATE_LIMIT);

    // A pull request's first build ends only after a push has outdated it.
    let mut all: Vec<(Pull, Build, bool)> = Vec::new();
    for number in 0..builds / 10 {
        let pull = scene
            .repo
            .open_pull("author", Change::none().write("first", number.to_string()));
        let outdated = pull.last_build();
        pull.push(Change::none().write("second", ""));
        pull.last_build().abandon("CANCELLED");
        outdated.fail("test", "");
        all.extend([
            (pull.clone(), pull.last_build(), false),
            (pull, outdated, false),
        ]);
    }
    let first_builds = all.len();
    while all.len() < builds {
        let ((), messages) = sim.intercept(|| {
            for _ in 0..BATCH.min(builds - all.len()) {
                let pull = all[random.usize(..first_builds)].0.clone();
                let (build, status) = (pull.start_build(), random.choice(STATUSES).unwrap());
                build.finish(Outcome::new(status).step(
                    "test",
                    status,
                    60,
                    "--- FAIL: TestFleet (0.10s)",
                ));
                all.push((pull, build, status != "CANCELLED"));
            }
        });
        let mut copies = Vec::new();
        for message in &messages {
            let count = random.choice([0, 1, 1, 1, 1, 2, 3]).unwrap();
            tally.dropped += usize::from(count == 0);
            tally.repeated += usize::from(count > 1);
            copies.extend(std::iter::repeat_n(message, count));
        }
        random.shuffle(&mut copies);
        for _ in 0..3 {
            sim.fail(
                random.choice(CALLS).unwrap(),
                1,
                random.choice(FAULTS).unwrap(),
            );
            tally.faults += 1;
        }
        let fatal = random.usize(..copies.len());
        for (index, message) in copies.into_iter().enumerate() {
            sim.deliver(message);
            if index == fatal {
                scene.service.restart();
                tally.kills += 1;
            }
        }
    }

    let comments = |pull: &Pull, build: &Build| {
        let id = build.id();
        pull.bot_comments()
            .iter()
            .filter(|comment| comment.body.contains(&id))
            .count()
    };
    // A comment whose poster was killed is looked at again when its claim runs out.
    let (database, deadline) = (
        scene.service.database(),
        Instant::now() + Duration::from_secs(180),
    );
    let unfinished = || builds - database.count("builds where finished_at is not null") as usize;
    while Instant::now() < deadline
        && (unfinished() > 0
            || database.count("graphile_worker.jobs where task_identifier = 'talk'") > 0)
    {
        std::thread::sleep(Duration::from_millis(200));
    }
    for (pull, build, is_due) in &all {
        let count = comments(pull, build);
        tally.due += usize::from(*is_due);
        tally.lost += usize::from(*is_due && count == 0);
        tally.doubled += usize::from(count > 1);
        tally.undue += usize::from(!is_due && count > 0);
    }
    Tally {
        stale: unfinished(),
        ..tally
    }
}
