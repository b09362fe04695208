//! Every page and API route, on a year of 100,000 builds and on a year of 1,000,000.
//!
//! Both histories span the same time, so the larger also has ten times as much in any period.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::Value;

use crate::harness::{Postgres, Request, Service};
use crate::history::{self, BUSY, QUIET};
use crate::load::{memory, percentile};
use crate::sim::{Auth, Push, Sim};

const SIZES: [u32; 2] = [100_000, 1_000_000];
const DAYS: u32 = 365;
const WARM_UP: usize = 5;
const SAMPLES: usize = 60;
const TOKEN: &str = "the-benchmarks-own-token";

pub fn run() {
    let postgres = Postgres::durable();
    let sim = Sim::start();
    let config = format!(
        "[retention]\npayload_days = {DAYS}\nlog_days = {DAYS}\n\
         [[dashboard.api_token]]\ntoken = '{TOKEN}'\nadmin = true\n{}{}",
        sim.config(Auth::App, Push::Token),
        history::config()
    );
    let [mut small, mut large] = SIZES.map(|size| {
        let service = Service::start(&config, Some(postgres.new_database()));
        let started = Instant::now();
        history::fill(&service.database(), size, DAYS);
        println!(
            "made {} builds in {:.0?}",
            service.database().count("builds"),
            started.elapsed()
        );
        service
    });
    large.database().execute("checkpoint");
    small.restart();
    large.restart();
    println!("memory when idle: {:.0} MiB", memory(&large));

    println!(
        "{:<58} {:>9} {:>9} {:>6} {:>9}",
        "median, and p95 at 1,000,000", "100,000", "1,000,000", "ratio", "p95"
    );
    let small_values = placeholder_values(&small);
    let large_values = placeholder_values(&large);
    let routes = routes();
    let mut worst_ratio: f64 = 0.0;
    let mut worst_p95 = Duration::ZERO;
    for route in &routes {
        let small_path = fill_in(route, &small_values);
        let large_path = fill_in(route, &large_values);
        let mut small_times = Vec::new();
        let mut large_times = Vec::new();
        // The two take turns, so that a change in the machine's load falls on both.
        for _ in 0..WARM_UP + SAMPLES {
            small_times.push(time(&small, &small_path));
            large_times.push(time(&large, &large_path));
        }
        let small_median = percentile(&small_times[WARM_UP..], 50);
        let large_median = percentile(&large_times[WARM_UP..], 50);
        let p95 = nearest_rank_p95(&large_times[WARM_UP..]);
        let ratio = large_median.div_duration_f64(small_median);
        println!("{route:<58} {small_median:>9.1?} {large_median:>9.1?} {ratio:>6.2} {p95:>9.1?}");
        worst_ratio = worst_ratio.max(ratio);
        worst_p95 = worst_p95.max(p95);
    }
    println!(
        "{} routes: worst ratio {worst_ratio:.2} (goal: 1.5), worst p95 {worst_p95:.1?} (goal: 50 ms)",
        routes.len()
    );
    println!("memory afterwards: {:.0} MiB", memory(&large));
}

fn nearest_rank_p95(times: &[Duration]) -> Duration {
    let mut sorted = times.to_vec();
    sorted.sort();
    sorted[sorted.len() * 95 / 100 - 1]
}

fn time(service: &Service, path: &str) -> Duration {
    let request = Request::get(&format!("{}{path}", service.url))
        .header("authorization", &format!("Bearer {TOKEN}"));
    let started = Instant::now();
    let reply = request.send();
    assert_eq!(reply.status, 200, "{path}: {}", reply.body);
    started.elapsed()
}

/// Values for the placeholders in the routes, taken from nine tenths of the way back in the history.
/// Those whose names start with `deep_` are cursors.
fn placeholder_values(service: &Service) -> Value {
    let mut rows = service.database().rows(
        "select id as build, left(id, 8) as id_start, left(commit, 7) as commit, pull_request as pull,
                (created_at at time zone 'utc')::date as day,
                (extract(epoch from created_at) * 1e6)::bigint || ' ' || id as deep_build, pull_request as deep_pull,
                (select id from builds where status = 'FAILURE' and created_at > b.created_at
                 order by created_at limit 1) as failed,
                (select max(id) / 10 from checks) as check, (select max(id) / 10 from checks) as deep_check,
                (select max(id) / 10 from shadow_writes) as deep_withheld,
                (select max(id) / 10 from commands) as deep_command,
                (select min(id) + count(*) / 10 from deliveries) as deep_delivery
         from builds b
         where repository_id = 1 and images <> '{}' and pull_request is not null
           and created_at > (select created_at from builds order by created_at
                             offset (select count(*) / 10 from builds) limit 1)
         order by created_at limit 1"
    );
    rows.remove(0)
}

fn fill_in(route: &str, values: &Value) -> String {
    let mut path = route.replace("{repo}", BUSY).replace("{quiet}", QUIET);
    for (name, value) in values.as_object().unwrap() {
        let mut text = match value {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        if name.starts_with("deep_") {
            text = BASE64_URL_SAFE_NO_PAD.encode(text);
        }
        path = path.replace(&format!("{{{name}}}"), &text);
    }
    path
}

fn routes() -> Vec<String> {
    let mut routes = Vec::new();
    for page in PAGES_ALSO_IN_THE_API {
        routes.push(page.to_string());
        routes.push(format!("/api/v1{page}"));
    }
    routes.extend(OTHER_ROUTES.iter().map(ToString::to_string));
    routes
}

const PAGES_ALSO_IN_THE_API: &[&str] = &[
    "/builds",
    "/builds?cursor={deep_build}",
    "/builds?repository={quiet}&cursor={deep_build}",
    "/builds?repository={repo}&pull_request={pull}",
    "/builds?branch=main&cursor={deep_build}",
    "/builds?branch=no-such-branch",
    "/builds?author=author-20",
    "/builds?author=author-2&status=failed&trigger=e2e",
    "/builds?status=failed&cursor={deep_build}",
    "/builds?author=nobody&trigger=e2e",
    "/builds?branch=main&status=TIMEOUT",
    "/builds?trigger=e2e&status=running",
    "/builds?status=running",
    "/builds?status=TIMEOUT",
    "/builds?trigger=e2e&until={day}",
    "/builds?since={day}&until={day}",
    "/builds?q={commit}",
    "/builds?q={id_start}",
    "/builds?q=1.8.0-dev-{commit}",
    "/builds?q=no-such-tag",
    "/builds?q=registry.example/made-up/webhook:1.8.0-dev-{commit}",
    "/builds?q=registry.example/made-up/no-such-image",
    "/builds/{id_start}",
    "/builds/{build}",
    "/builds/{failed}",
    "/checks",
    "/checks?cursor={deep_check}",
    "/checks/{check}",
    "/commands",
    "/commands?cursor={deep_command}",
    "/repos/{repo}",
    "/repos/{repo}?days=365",
    "/repos/{repo}?trigger=e2e",
    "/repos/{repo}?trigger=retired",
    "/repos/{repo}/pulls",
    "/repos/{repo}/pulls?state=closed&cursor={deep_pull}",
    "/repos/{repo}/pulls/{pull}",
    "/repos/{repo}/flakes",
    "/repos/{repo}/flakes?days=365",
    "/repos/{repo}/flakes/test/TestLeaderFailover",
    "/repos/{repo}/flakes/step/e2e-tests?days=365&cursor={deep_build}",
    "/repos/{repo}/permissions",
    "/repos/{repo}/permissions?q=secrets&verb=get",
    "/repos/{quiet}/withheld",
    "/repos/{quiet}/withheld?cursor={deep_withheld}",
    "/help",
];

const OTHER_ROUTES: &[&str] = &[
    "/",
    "/repos/{repo}/badge.svg",
    "/operations",
    "/operations/deliveries",
    "/operations/deliveries?cursor={deep_delivery}",
    "/api/v1/repos",
    "/api/v1/jobs",
    "/api/v1/deliveries",
    "/api/v1/deliveries?cursor={deep_delivery}",
    "/api/v1/openapi.json",
];
