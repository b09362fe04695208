//! Three replicas take 10,000 events through kills, a Postgres crash and a GitHub outage.
//! Meanwhile other pull requests are pushed to, with the faults of `chaos_heads.rs`.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::chaos_heads::{Faults, Heads};
use crate::harness::{Postgres, Service, world};
use crate::load::{Client, wait_until_idle};
use crate::sim::{Change, Delivery, Fault, Pull, Sim};
use crate::support::project_path;

const EVENTS: usize = 10_000;
const EVENTS_PER_PULL: usize = 100;
const OUTAGE: Duration = Duration::from_secs(60);

pub fn run() {
    let events = std::env::var("CHAOS_EVENTS").map_or(EVENTS, |text| text.parse().unwrap());
    let pull_count = events / EVENTS_PER_PULL;
    let postgres = Postgres::durable();
    let (sim, repo, config) = world();
    repo.push(Change::directory(project_path("examples/operator")));
    let config = config + "builds.sweep_seconds = 20";
    let database = postgres.new_database();
    let mut replicas = [(); 3].map(|()| Service::start(&config, Some(database.clone())));
    let urls = replicas.each_ref().map(|replica| replica.url.clone());
    let mut random = fastrand::Rng::with_seed(1);

    // Each build is three events: queued, working and its result.
    let (pulls, mut messages) = sim.intercept(|| {
        let pulls: Vec<_> = (0..pull_count)
            .map(|_| repo.open_pull("author", Change::none()))
            .collect();
        for pull in pulls.iter().cycle().take(events.div_ceil(3) - pull_count) {
            pull.last_build().succeed(&[]);
            pull.start_build();
        }
        for pull in &pulls {
            pull.last_build().succeed(&[]);
        }
        pulls
    });
    for nearby in messages.chunks_mut(300) {
        random.shuffle(nearby);
    }
    let deliveries: Vec<_> = messages.iter().map(|message| sim.sign(message)).collect();

    let next = AtomicUsize::new(0);
    let started = Instant::now();
    let mut kills = 0;
    let mut heads = Heads::new(&sim, &repo);
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| send(&deliveries, &next, &urls));
        }
        let mut postgres_has_crashed = false;
        let mut outage_began: Option<Instant> = None;
        loop {
            sleep(Duration::from_millis(random.u64(1000..6000)));
            replicas[random.usize(..3)].restart();
            kills += 1;
            heads.add_faults(&replicas[random.usize(..3)]);
            for webhook in [heads.push(), heads.push()].into_iter().flatten() {
                send_until_accepted(&webhook, &urls);
            }
            let sent = next.load(Ordering::Relaxed);
            if !postgres_has_crashed && sent > events / 5 {
                postgres.crash();
                sleep(Duration::from_secs(3));
                postgres.start();
                postgres_has_crashed = true;
            } else if outage_began.is_none() && sent > events / 2 {
                sim.fail(" /api/", usize::MAX, Fault::Down);
                outage_began = Some(Instant::now());
            }
            let outage_is_over = outage_began.is_some_and(|began| began.elapsed() >= OUTAGE);
            if sent >= deliveries.len() && outage_is_over {
                break;
            }
        }
        sim.heal();
    });
    wait_until_idle(&database);
    // If a replica was killed while posting a comment, another retries when the claim expires.
    sleep(Duration::from_secs(30));
    // The sweep mends only ten pull requests at a time.
    let deadline = Instant::now() + Duration::from_secs(300);
    while !heads.all_have_a_verdict() && Instant::now() < deadline {
        sleep(Duration::from_secs(1));
    }
    wait_until_idle(&database);

    let counts: Vec<_> = pulls.iter().flat_map(comments_for_each_build).collect();
    let lost = counts.iter().filter(|count| **count == 0).count();
    let doubled = counts.iter().filter(|count| **count > 1).count();
    println!(
        "{} events, {kills} kills, a Postgres crash, GitHub down {OUTAGE:?}: {:.0?}",
        deliveries.len(),
        started.elapsed()
    );
    println!(
        "{} builds: {lost} comments lost, {doubled} doubled (goal: none)",
        counts.len()
    );
    let unchecked = pulls
        .iter()
        .filter(|pull| !matches!(&pull.check_runs()[..], [run] if run.conclusion == "success"))
        .count();
    println!("{pull_count} pull requests: {unchecked} without exactly one verdict (goal: none)");
    let head_faults = heads.judge();
    println!(
        "a dead worker's job resumed after {:.1?} (goal: within 30 s)",
        resume_time(&sim, &pulls[0], replicas)
    );
    assert_eq!((lost, doubled, unchecked), (0, 0, 0));
    assert_eq!(head_faults, Faults::default());
}

/// Sends each delivery until some replica answers 2xx, and then never again.
fn send(deliveries: &[Delivery], next: &AtomicUsize, urls: &[String]) {
    while let Some(delivery) = deliveries.get(next.fetch_add(1, Ordering::Relaxed)) {
        send_until_accepted(delivery, urls);
    }
}

fn send_until_accepted(delivery: &Delivery, urls: &[String]) {
    for _ in 0..5000 {
        sleep(Duration::from_millis(15));
        let url = &urls[fastrand::usize(..urls.len())];
        let status = Client::connect(url).and_then(|mut client| client.post(delivery));
        if matches!(status, Ok(200..300)) {
            return;
        }
    }
    panic!("no replica answers");
}

fn comments_for_each_build(pull: &Pull) -> Vec<usize> {
    let comments = pull.bot_comments();
    let count = |id: String| {
        comments
            .iter()
            .filter(|comment| comment.body.contains(&format!("Id: {id}")))
            .count()
    };
    pull.builds()
        .iter()
        .map(|build| count(build.id()))
        .collect()
}

/// Kills the only replica while it holds a job, and measures how soon another finishes that job.
fn resume_time(
    sim: &Sim,
    pull: &Pull,
    [mut first, mut second, mut third]: [Service; 3],
) -> Duration {
    second.terminate();
    third.terminate();
    sim.deliver_to(&first.url);
    let build = pull.start_build();
    wait_until_idle(&first.database());
    sim.fail(
        "GET .*/pulls/",
        1,
        Fault::SlowReply(Duration::from_secs(15)),
    );
    build.succeed(&[]);
    second.launch();
    sleep(Duration::from_millis(300));
    first.kill();
    let killed = Instant::now();
    pull.wait_for_comment(&build.id());
    killed.elapsed()
}
