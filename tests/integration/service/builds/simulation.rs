//! Runs many builds while messages are dropped, repeated and reordered, calls fail, and the service
//! is killed. The tests run a small storm, and the benchmarks a large one.

use std::time::{Duration, Instant};

use super::super::harness::{Scene, Setup};
use crate::sim::{Build, Change, Fault, Limits, Message, Outcome, Pull};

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
    /// Builds that should get a comment.
    pub due: usize,
    pub dropped: usize,
    pub repeated: usize,
    pub faults: usize,
    pub kills: usize,
    /// Builds that should have a comment and have none.
    pub lost: usize,
    /// Builds with more than one comment.
    pub doubled: usize,
    /// Comments on builds that were cancelled or outdated.
    pub undue: usize,
    /// Builds whose end is not in the history.
    pub stale: usize,
}

struct Expectation {
    pull: Pull,
    build: Build,
    is_due_a_comment: bool,
}

struct Storm {
    scene: Scene,
    random: fastrand::Rng,
    expectations: Vec<Expectation>,
    tally: Tally,
}

pub fn run(builds: usize, seed: u64) -> Tally {
    let scene = Setup {
        repository: "[repository.builds]\nsweep_seconds = 1".to_owned(),
        private_database: true,
        ..Setup::default()
    }
    .start();
    scene.sim.set_limits(Limits::NO_RATE_LIMIT);
    let mut storm = Storm {
        scene,
        random: fastrand::Rng::with_seed(seed),
        expectations: Vec::new(),
        tally: Tally::default(),
    };
    let pulls: Vec<_> = (0..builds / 10).map(|n| storm.open_pull(n)).collect();
    while storm.expectations.len() < builds {
        let count = BATCH.min(builds - storm.expectations.len());
        let messages = storm.finish_builds(&pulls, count);
        deliver_badly(
            &mut storm.scene,
            &mut storm.random,
            &CALLS,
            &messages,
            &mut storm.tally,
        );
    }
    storm.wait_until_quiet();
    storm.into_tally()
}

/// Drops, repeats and shuffles the messages, makes three of `calls` fail, and kills the service once.
pub fn deliver_badly(
    scene: &mut Scene,
    random: &mut fastrand::Rng,
    calls: &[&str],
    messages: &[Message],
    tally: &mut Tally,
) {
    let mut copies = Vec::new();
    for message in messages {
        let count = random.choice([0, 1, 1, 1, 1, 2, 3]).unwrap();
        tally.dropped += usize::from(count == 0);
        tally.repeated += usize::from(count > 1);
        copies.extend(std::iter::repeat_n(message, count));
    }
    random.shuffle(&mut copies);
    for _ in 0..3 {
        let call = random.choice(calls).unwrap();
        let fault = random.choice(FAULTS).unwrap();
        scene.sim.fail(call, 1, fault);
        tally.faults += 1;
    }
    let kill_after = random.usize(..copies.len());
    for (index, message) in copies.into_iter().enumerate() {
        scene.sim.deliver(message);
        if index == kill_after {
            scene.service.restart();
            tally.kills += 1;
        }
    }
}

impl Storm {
    /// Opens a pull request with two builds that are due no comment. One is cancelled, and the other
    /// ends after a push has outdated it.
    fn open_pull(&mut self, number: usize) -> Pull {
        let content = Change::none().write("first", number.to_string());
        let pull = self.scene.repo.open_pull("author", content);
        let outdated = pull.last_build();
        pull.push(Change::none().write("second", ""));
        let cancelled = pull.last_build();
        cancelled.abandon("CANCELLED");
        outdated.fail("test", "");
        for build in [cancelled, outdated] {
            self.expectations.push(Expectation {
                pull: pull.clone(),
                build,
                is_due_a_comment: false,
            });
        }
        pull
    }

    /// Runs builds to their end, and returns their messages without delivering them.
    fn finish_builds(&mut self, pulls: &[Pull], count: usize) -> Vec<Message> {
        let ((), messages) = self.scene.sim.intercept(|| {
            for _ in 0..count {
                let pull = self.random.choice(pulls).unwrap().clone();
                let build = pull.start_build();
                let status = self.random.choice(STATUSES).unwrap();
                let log = "--- FAIL: TestFleet (0.10s)";
                build.finish(Outcome::new(status).step("test", status, 60, log));
                self.expectations.push(Expectation {
                    pull,
                    build,
                    is_due_a_comment: status != "CANCELLED",
                });
            }
        });
        messages
    }

    /// This can take a while: if the service was killed while it posted a comment, the job waits
    /// until that claim has run out.
    fn wait_until_quiet(&self) {
        let database = self.scene.service.database();
        let deadline = Instant::now() + Duration::from_secs(180);
        while Instant::now() < deadline {
            if self.unfinished_builds() == 0
                && database.count("graphile_worker.jobs where task_identifier = 'talk'") == 0
            {
                return;
            }
            std::thread::sleep(Duration::from_millis(200));
        }
    }

    fn unfinished_builds(&self) -> usize {
        let database = self.scene.service.database();
        self.expectations.len() - database.count("builds where finished_at is not null") as usize
    }

    fn into_tally(mut self) -> Tally {
        for expected in &self.expectations {
            let id = expected.build.id();
            let mut comments = expected.pull.bot_comments();
            comments.retain(|comment| comment.body.contains(&id));
            if expected.is_due_a_comment {
                self.tally.due += 1;
                self.tally.lost += usize::from(comments.is_empty());
            } else {
                self.tally.undue += usize::from(!comments.is_empty());
            }
            self.tally.doubled += usize::from(comments.len() > 1);
        }
        self.tally.stale = self.unfinished_builds();
        self.tally
    }
}
