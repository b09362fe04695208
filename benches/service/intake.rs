//! Deliveries stored each second, against pgbench; and answer times while the workers are busy.

use std::process::Command;
use std::time::Duration;

use crate::harness::{Database, Postgres, Service, world};
use crate::load::{self, answer_times, median, p99};
use crate::sim::{Change, Fault};
use crate::support::project_path;

const CLIENTS: usize = 8;
const ROUNDS: usize = 5;
const ROUND: Duration = Duration::from_secs(3);
const INSERT: &str = "insert into deliveries (source, external_id, repository_id, event, body) \
                      values ('github', gen_random_uuid(), 1, 'pull_request', convert_to(:body, 'UTF8'))";

pub fn run() {
    let postgres = Postgres::durable();
    throughput(&postgres);
    while_saturated(&postgres);
}

/// GitHub is made to hang, which blocks the workers. Then only intake runs, as with pgbench.
fn throughput(postgres: &Postgres) {
    let (sim, repo, config) = world();
    let webhook = load::webhook(&sim, &repo);
    sim.fail(
        " /api/",
        usize::MAX,
        Fault::SlowReply(Duration::from_secs(60)),
    );
    let insert_with_job = format!(
        "with stored as ({INSERT} returning external_id) \
         select (graphile_worker.add_job('talk', json_build_object('delivery', external_id), 'lane')).id from stored"
    );
    let mut our_rates = Vec::new();
    let mut rates_with_job = Vec::new();
    let mut insert_only_rates = Vec::new();
    for _ in 0..ROUNDS {
        let service = Service::start(&config, Some(postgres.new_database()));
        let answered = answer_times(&service.url, &webhook, CLIENTS, ROUND, Duration::ZERO).len();
        let database = service.database();
        drop(service);
        assert_eq!(database.count("deliveries"), answered as i64);
        our_rates.push(answered as f64 / ROUND.as_secs_f64());
        rates_with_job.push(pgbench(&database, &insert_with_job, &webhook.body));
        insert_only_rates.push(pgbench(&database, INSERT, &webhook.body));
    }
    let ours = median(our_rates);
    let with_job = median(rates_with_job);
    let insert_only = median(insert_only_rates);
    println!("25 KB deliveries from {CLIENTS} clients, median of {ROUNDS} rounds: {ours:.0}/s");
    println!(
        "  pgbench, the delivery and its job: {with_job:.0}/s, ratio {:.2} (goal: at least 0.9)",
        ours / with_job
    );
    println!(
        "  pgbench, a bare insert: {insert_only:.0}/s, ratio {:.2}",
        ours / insert_only
    );
}

fn pgbench(database: &Database, statement: &str, body: &str) -> f64 {
    let script = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&script, statement).unwrap();
    let output = Command::new(Postgres::program("pgbench"))
        .args([
            "--no-vacuum",
            "--protocol=prepared",
            "--jobs=2",
            &format!("--client={CLIENTS}"),
        ])
        .args([
            &format!("--time={}", ROUND.as_secs()),
            &format!("--define=body={body}"),
            "--file",
        ])
        .arg(script.path())
        .arg(&database.url)
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    let rate = printed
        .split_once("tps = ")
        .and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
    rate.unwrap_or_else(|| panic!("pgbench: {}", String::from_utf8_lossy(&output.stderr)))
}

/// Each pull request changes the chart, so that every check worker is running helm.
fn while_saturated(postgres: &Postgres) {
    let (sim, repo, config) = world();
    repo.push(Change::directory(project_path("examples/operator")));
    let webhook = load::webhook(&sim, &repo);
    let slow_chart = |seed| {
        let template = format!(
            "# {seed} {{{{ range until 4 }}}}{{{{ genPrivateKey \"rsa\" | len }}}}{{{{ end }}}}\n"
        );
        repo.open_pull(
            "author",
            Change::none().write("chart/templates/slow.yaml", template),
        );
    };
    let (_, backlog) = sim.intercept(|| (0..40).for_each(slow_chart));
    let service = Service::start(&config, Some(postgres.new_database()));
    sim.deliver_to(&service.url);
    let measure = || {
        p99(&answer_times(
            &service.url,
            &webhook,
            4,
            ROUND * 3,
            Duration::from_millis(40),
        ))
    };

    let calm = measure();
    for message in &backlog {
        sim.deliver(message);
    }
    let busy = measure();
    assert!(
        service.database().count("checks") < 40,
        "the workers ran out of work"
    );
    println!(
        "answer time with the workers saturated: p99 {busy:.1?} (goal: under 100 ms); without checks {calm:.1?}"
    );
}
