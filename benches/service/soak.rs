//! Memory when idle, and over 100,000 events.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::harness::{Postgres, REPOSITORY, Service, world};
use crate::load::{Client, memory, wait_until_idle};
use crate::sim::{self, Change, Pull};

const STAGES: usize = 10;
const EVENTS_PER_STAGE: usize = 10_000;
/// One event in this many ends a build, and so leads to a comment.
const RESULT_EVERY: usize = 50;

pub fn run() {
    let (sim, repo, config) = world();
    let service = Service::start(&config, Some(Postgres::shared().new_database()));
    sim.deliver_to(&service.url);
    std::thread::sleep(Duration::from_secs(5));
    println!("idle: {:.1} MiB (goal: under 50)", memory(&service));

    let pulls: Vec<_> = (0..48)
        .map(|_| repo.open_pull("author", Change::none()))
        .collect();
    let event = |number: usize| {
        // 47 shares no factor with `RESULT_EVERY`, so the results are spread over the pull requests.
        let pull: &Pull = &pulls[number % 47];
        let mut build = json!({
            "id": format!("b{number}"), "projectId": sim::PROJECT, "status": "WORKING",
            "substitutions": {
                "REPO_FULL_NAME": REPOSITORY, "_PR_NUMBER": pull.number().to_string(),
                "COMMIT_SHA": format!("{number:040}"),
            },
        });
        if number.is_multiple_of(RESULT_EVERY) {
            build["status"] = "SUCCESS".into();
            build["substitutions"]["COMMIT_SHA"] = pull.head().into();
        }
        sim.sign(&sim.pubsub(&build))
    };
    let started = Instant::now();
    let mut samples = Vec::new();
    for stage in 0..STAGES {
        let mut client = Client::connect(&service.url).unwrap();
        for number in stage * EVENTS_PER_STAGE..(stage + 1) * EVENTS_PER_STAGE {
            assert_eq!(client.post(&event(number)).unwrap(), 202);
        }
        wait_until_idle(&service.database());
        sim.take_calls();
        samples.push(memory(&service));
        println!(
            "after {} events: {:.1} MiB",
            (stage + 1) * EVENTS_PER_STAGE,
            samples[stage]
        );
    }
    let rate = (STAGES * EVENTS_PER_STAGE) as f64 / started.elapsed().as_secs_f64();
    println!(
        "last to first: {:.2}; {rate:.0} events handled per second",
        samples[STAGES - 1] / samples[0]
    );
}
