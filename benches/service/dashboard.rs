//! Every page and API route, on a year of 100,000 builds and on a year of 1,000,000.
//!
//! Both histories span the same time, so the larger also has ten times as much in any period.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::Value;

use crate::harness::{Postgres, Request, Service};
use crate::history::{self, BUSY, QUIET};
use crate::load::memory;
use crate::sim::{Auth, Push, Sim};

const SIZES: [u32; 2] = [100_000, 1_000_000];
const DAYS: u32 = 365;
const WARM_UP: usize = 5;
const SAMPLES: usize = 60;
const TOKEN: &str = "the-benchmarks-own-token";

pub fn run() {
    let (postgres, sim) = (Postgres::durable(), Sim::start());
    let config = format!(
        "[retention]\npayload_days = {DAYS}\nlog_days = {DAYS}\n\
         [[dashboard.api_token]]\ntoken = '{TOKEN}'\nadmin = true\n{}{}",
        sim.config(Auth::App, Push::Token),
        history::config()
    );
    let mut services = SIZES.map(|size| {
        let (service, started) = (
            Service::start(&config, Some(postgres.new_database())),
            Instant::now(),
        );
        history::fill(&service.database(), size, DAYS);
        println!(
            "made {} builds in {:.0?}",
            service.database().count("builds"),
            started.elapsed()
        );
        service
    });
    services[1].database().execute("checkpoint");
    services.iter_mut().for_each(Service::restart);
    println!("memory when idle: {:.0} MiB", memory(&services[1]));

    println!(
        "{:<58} {:>9} {:>9} {:>6} {:>9}",
        "median, and p95 at 1,000,000", "100,000", "1,000,000", "ratio", "p95"
    );
    let (mut worst_ratio, mut worst_p95) = (0.0, Duration::ZERO);
    let [small, large] = services.each_ref().map(routes);
    for ((label, small), (_, large)) in small.iter().zip(&large) {
        // In turns, so that both meet the same noise.
        let turns =
            (0..WARM_UP + SAMPLES).map(|_| (time(&services[0], small), time(&services[1], large)));
        let (mut small, mut large): (Vec<_>, Vec<_>) = turns.skip(WARM_UP).unzip();
        small.sort();
        large.sort();
        let (small, p95, large) = (
            small[SAMPLES / 2],
            large[SAMPLES * 95 / 100 - 1],
            large[SAMPLES / 2],
        );
        let ratio = large.div_duration_f64(small);
        println!("{label:<58} {small:>9.1?} {large:>9.1?} {ratio:>6.2} {p95:>9.1?}");
        (worst_ratio, worst_p95) = (ratio.max(worst_ratio), p95.max(worst_p95));
    }
    println!(
        "{} routes: worst ratio {worst_ratio:.2} (goal: 1.5), worst p95 {worst_p95:.1?} (goal: 50 ms)",
        large.len()
    );
    println!("memory afterwards: {:.0} MiB", memory(&services[1]));
}

fn time(service: &Service, path: &str) -> Duration {
    let request = Request::get(&format!("{}{path}", service.url))
        .header("authorization", &format!("Bearer {TOKEN}"));
    let started = Instant::now();
    let reply = request.send();
    assert_eq!(reply.status, 200, "{path}: {}", reply.body);
    started.elapsed()
}

/// Each route's pattern and its address. What a pattern names lies nine tenths of the way back.
fn routes(service: &Service) -> Vec<(String, String)> {
    let deep = service.database().rows(
        "select id as build, left(id, 8) as id_start, left(commit, 7) as commit, pull_request as pull,
                (created_at at time zone 'utc')::date as day,
                (extract(epoch from created_at) * 1e6)::bigint || ' ' || id as deep_build, pull_request as deep_pull,
                (select id from builds where status = 'FAILURE' and created_at > b.created_at
                 order by created_at limit 1) as failed,
                (select max(id) / 10 from checks) as check, (select max(id) / 10 from checks) as deep_check,
                (select max(id) / 10 from commands) as deep_command,
                (select min(id) + count(*) / 10 from deliveries) as deep_delivery
         from builds b
         where repository_id = 1 and images <> '{}' and pull_request is not null
           and created_at > (select created_at from builds order by created_at
                             offset (select count(*) / 10 from builds) limit 1)
         order by created_at limit 1"
    );
    let fill = |pattern: &str| {
        let path = pattern.replace("{repo}", BUSY).replace("{quiet}", QUIET);
        deep[0]
            .as_object()
            .unwrap()
            .iter()
            .fold(path, |path, (name, value)| {
                let text = match value {
                    Value::String(text) => text.clone(),
                    other => other.to_string(),
                };
                let text = if name.starts_with("deep_") {
                    BASE64_URL_SAFE_NO_PAD.encode(text)
                } else {
                    text
                };
                path.replace(&format!("{{{name}}}"), &text)
            })
    };
    let twins = PAGES_WITH_A_TWIN
        .iter()
        .flat_map(|path| [path.to_string(), format!("/api/v1{path}")]);
    twins
        .chain(OTHERS.iter().map(ToString::to_string))
        .map(|pattern| (pattern.clone(), fill(&pattern)))
        .collect()
}

/// Each has the same address in the API.
const PAGES_WITH_A_TWIN: &[&str] = &[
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
    "/builds/{build}",
    "/builds/{failed}",
    "/checks",
    "/checks?cursor={deep_check}",
    "/checks/{check}",
    "/commands",
    "/commands?cursor={deep_command}",
    "/repos/{repo}",
    "/repos/{repo}?days=365",
    "/repos/{repo}/pulls",
    "/repos/{repo}/pulls?state=closed&cursor={deep_pull}",
    "/repos/{repo}/pulls/{pull}",
    "/repos/{repo}/flakes",
    "/repos/{repo}/flakes?days=365",
    "/repos/{repo}/permissions",
    "/help",
];

const OTHERS: &[&str] = &[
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
