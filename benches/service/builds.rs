//! From a build's message to its comment: how soon, with how many calls, and through a storm.

#[path = "../../tests/integration/service/builds/simulation.rs"]
mod simulation;

use std::time::{Duration, Instant};

use crate::harness::{Postgres, Service, world};
use crate::load::wait_until_idle;
use crate::sim::{Call, Change};

const BUILDS: usize = 200;
const PULLS: usize = 20;

pub fn storm() {
    let began = Instant::now();
    let tally = simulation::run(1000, 1);
    let simulation::Tally {
        due,
        dropped,
        repeated,
        faults,
        kills,
        lost,
        doubled,
        undue,
        stale,
    } = tally;
    println!(
        "1000 builds, {dropped} messages dropped, {repeated} repeated, {faults} faults, {kills} kills: {:.0?}",
        began.elapsed()
    );
    println!(
        "{due} due a comment: {lost} lost, {doubled} doubled, {undue} undue, {stale} unfinished (goal: none)"
    );
    assert_eq!((lost, doubled, undue, stale), (0, 0, 0, 0));
}

pub fn latency() {
    let postgres = Postgres::durable();
    let (sim, repo, config) = world();
    let service = Service::start(&config, Some(postgres.new_database()));
    sim.deliver_to(&service.url);
    let pulls: Vec<_> = (0..PULLS)
        .map(|n| repo.open_pull("author", Change::none().write("n", n.to_string())))
        .collect();
    let log = "=== RUN   TestFleet\n    fleet_test.go:7: waiting\n".repeat(1000)
        + "--- FAIL: TestFleet (1.00s)";
    wait_until_idle(&service.database());

    for name in ["passed", "failed"] {
        let (mut answers, mut comments, mut most_calls) = (Vec::new(), Vec::new(), 0);
        for pull in pulls.iter().cycle().take(BUILDS) {
            sim.take_calls();
            let build = pull.start_build();
            build.start();
            wait_until_idle(&service.database());
            let (_, messages) = sim.intercept(|| {
                if name == "passed" {
                    build.succeed(&[])
                } else {
                    build.fail("test", &log)
                }
            });
            let sent = Instant::now();
            sim.deliver(&messages[0]);
            answers.push(sent.elapsed());
            let is_post = |call: &Call| call.method == "POST" && call.path.ends_with("/comments");
            comments.push(
                sim.wait_for("the comment", || sim.calls().into_iter().find(is_post))
                    .at
                    - sent,
            );
            wait_until_idle(&service.database());
            // The sweep's look at the App's deliveries belongs to no build.
            let is_builds = |call: &&Call| call.is_github_api() && !call.path.contains("/hook/");
            most_calls = most_calls.max(sim.calls().iter().filter(is_builds).count());
        }
        let (answer, median, slow) = (
            percentile(&mut answers, 95),
            percentile(&mut comments, 50),
            percentile(&mut comments, 95),
        );
        println!(
            "{BUILDS} builds that {name}: comment after {median:.1?} at p50 and {slow:.1?} at p95 (goal: under 100 ms), \
             {:.1} times the {answer:.1?} to acknowledge; at most {most_calls} GitHub calls (goal: 4)",
            slow.div_duration_f64(answer)
        );
    }
}

fn percentile(times: &mut [Duration], percent: usize) -> Duration {
    times.sort();
    times[times.len() * percent / 100]
}
