//! How soon a build's comment is posted and with how many calls, and whether any is lost when
//! messages are dropped and the service is killed.

#[path = "../../tests/integration/service/builds/simulation.rs"]
mod simulation;
#[path = "../../tests/integration/service/actions/storm.rs"]
mod storm_of_runs;

use std::time::Instant;

use crate::harness::{Postgres, Service, world};
use crate::load::{percentile, wait_until_idle};
use crate::sim::{Build, Call, Change, Pull, Sim};
use crate::support::project_path;

const BUILDS: usize = 200;
const PULLS: usize = 20;

pub fn storm() {
    report_storm("builds", simulation::run);
}

pub fn storm_of_runs() {
    report_storm("pull requests", storm_of_runs::run);
}

/// `commented_on` names what the storm expects one comment for.
fn report_storm(commented_on: &str, run: fn(usize, u64) -> simulation::Tally) {
    let began = Instant::now();
    let tally = run(1000, 1);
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
        "{due} {commented_on} due a comment: {lost} lost, {doubled} doubled, {undue} undue, {stale} unfinished (goal: none)"
    );
    assert_eq!((lost, doubled, undue, stale), (0, 0, 0, 0));
}

pub fn latency() {
    let postgres = Postgres::durable();
    let (sim, repo, config) = world();
    repo.push(Change::directory(project_path("examples/operator")));
    let service = Service::start(&config, Some(postgres.new_database()));
    sim.deliver_to(&service.url);
    let pulls: Vec<_> = (0..PULLS)
        .map(|n| repo.open_pull("author", Change::none().write("n", n.to_string())))
        .collect();
    let log = "=== RUN   TestFleet\n    fleet_test.go:7: waiting\n".repeat(1000)
        + "--- FAIL: TestFleet (1.00s)";
    wait_until_idle(&service.database());

    measure_comments(&sim, &service, &pulls, "passed", |build| {
        _ = build.succeed(&["registry.example/ci/beacon-operator:abc1234"])
    });
    let comments = pulls.iter().flat_map(Pull::bot_comments);
    let with_command = comments.filter(|comment| comment.body.contains("helm upgrade --install"));
    assert_eq!(with_command.count(), BUILDS);
    measure_comments(&sim, &service, &pulls, "failed", |build| {
        _ = build.fail("test", &log)
    });
}

fn measure_comments(
    sim: &Sim,
    service: &Service,
    pulls: &[Pull],
    label: &str,
    finish: impl Fn(&Build),
) {
    let is_new_comment = |call: &Call| call.method == "POST" && call.path.ends_with("/comments");
    // The periodic check of the App's deliveries belongs to no build.
    let is_for_the_build = |call: &Call| call.is_github_api() && !call.path.contains("/hook/");
    let mut times_to_acknowledge = Vec::new();
    let mut times_to_comment = Vec::new();
    let mut most_calls = 0;
    for pull in pulls.iter().cycle().take(BUILDS) {
        sim.take_calls();
        let build = pull.start_build();
        build.start();
        wait_until_idle(&service.database());
        let (_, messages) = sim.intercept(|| finish(&build));

        let sent = Instant::now();
        sim.deliver(&messages[0]);
        times_to_acknowledge.push(sent.elapsed());
        let comment = sim.wait_for("the comment", || {
            sim.calls().into_iter().find(is_new_comment)
        });
        times_to_comment.push(comment.at - sent);

        wait_until_idle(&service.database());
        most_calls = most_calls.max(sim.calls().into_iter().filter(is_for_the_build).count());
    }
    let acknowledge_p95 = percentile(&times_to_acknowledge, 95);
    let p50 = percentile(&times_to_comment, 50);
    let p95 = percentile(&times_to_comment, 95);
    println!(
        "{BUILDS} builds that {label}: comment after {p50:.1?} at p50 and {p95:.1?} at p95 (goal: under 100 ms), \
         {:.1} times the {acknowledge_p95:.1?} to acknowledge; at most {most_calls} GitHub calls (goal: 4)",
        p95.div_duration_f64(acknowledge_p95)
    );
}
