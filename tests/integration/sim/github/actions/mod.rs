//! The endpoints of GitHub Actions, and the store that keeps the logs.

pub mod model;
mod payloads;

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use super::auth::Actor;
use super::{app, ok, page, unknown_endpoint};
use crate::sim::http::{Handled, Reply, Request};
use crate::sim::world::World;

/// GitHub returns no more results of one search.
const MAX_SEARCH_RESULTS: usize = 1000;

pub fn api(
    world: &mut World,
    request: &Request,
    actor: &Actor,
    repo: usize,
    path: &[&str],
) -> Handled {
    check_permission(world, request, actor)?;
    let find = |run, number| {
        world
            .find_attempt(repo, run, number)
            .ok_or_else(Reply::not_found)
    };
    match (request.method.as_str(), path) {
        ("GET", ["workflows"]) => {
            let workflows = ["pull_request", "push"].map(|event| world.workflows_on(repo, event));
            let listed = workflows
                .iter()
                .flatten()
                .map(|workflow| world.workflow_json(workflow));
            page(world, request, Some("workflows"), listed.collect())
        }
        ("GET", ["runs"]) => search_runs(world, request, repo),
        ("GET", ["runs", run]) => ok(world.run_json(&world.actions.attempts[find(*run, None)?])),
        ("GET", ["runs", run, "attempts", number]) => {
            ok(world.run_json(&world.actions.attempts[find(*run, Some(*number))?]))
        }
        ("GET", ["runs", run, "attempts", number, "jobs"]) => {
            let attempt = &world.actions.attempts[find(*run, Some(*number))?];
            // GitHub promises no order.
            let jobs = attempt
                .jobs
                .iter()
                .rev()
                .map(|job| world.job_json(attempt, job));
            page(world, request, Some("jobs"), jobs.collect())
        }
        ("GET", ["jobs", id, "logs"]) => link_to_log(world, id),
        ("POST", ["runs", run, action]) => {
            let index = find(*run, None)?;
            act(world, index, action)
        }
        _ => Err(unknown_endpoint()),
    }
}

fn check_permission(world: &World, request: &Request, actor: &Actor) -> Handled<()> {
    if *actor != Actor::Installation {
        return Ok(());
    }
    let granted = &app::app(world)["permissions"]["actions"];
    if granted == "write" || (granted == "read" && request.method == "GET") {
        return Ok(());
    }
    Err(Reply::error(403, "Resource not accessible by integration"))
}

/// The latest attempt of each run that matches, newest run first.
fn search_runs(world: &World, request: &Request, repo: usize) -> Handled {
    let created = time_range(request.parameter("created"))?;
    let commit = request.parameter("head_sha");
    let mut seen_runs = BTreeSet::new();
    let mut found = Vec::new();
    for attempt in world.actions.attempts.iter().rev() {
        let is_latest = seen_runs.insert(attempt.run);
        let has_commit = commit.is_empty() || attempt.commit == commit;
        if is_latest && has_commit && attempt.repo == repo && created.contains(&attempt.created_at)
        {
            found.push(attempt);
        }
    }
    found.sort_by_key(|attempt| std::cmp::Reverse((attempt.created_at, attempt.run)));
    found.truncate(MAX_SEARCH_RESULTS);
    // A run's JSON is large, so it is made only for the runs that are on the page.
    let positions = (0..found.len()).map(Value::from).collect();
    let mut reply = page(world, request, Some("workflow_runs"), positions)?;
    let mut body: Value = serde_json::from_slice(&reply.body).unwrap();
    for item in body["workflow_runs"].as_array_mut().unwrap() {
        *item = world.run_json(found[item.as_u64().unwrap() as usize]);
    }
    reply.body = body.to_string().into();
    Ok(reply)
}

/// Reads `>=TIME` and `TIME..TIME`.
fn time_range(text: &str) -> Handled<std::ops::RangeInclusive<DateTime<Utc>>> {
    let parse = |time: &str| {
        time.parse::<DateTime<Utc>>()
            .map_err(|_| Reply::violation(422, "`created` is not a range of times"))
    };
    if text.is_empty() {
        return Ok(DateTime::<Utc>::MIN_UTC..=DateTime::<Utc>::MAX_UTC);
    }
    match text.split_once("..") {
        Some((from, to)) => Ok(parse(from)?..=parse(to)?),
        None => Ok(parse(text.trim_start_matches(">="))?..=DateTime::<Utc>::MAX_UTC),
    }
}

fn act(world: &mut World, index: usize, action: &str) -> Handled {
    let attempt = &world.actions.attempts[index];
    let has_ended = attempt.status == "completed";
    match action {
        // This also releases a held run, so the service must never send it for one.
        "rerun-failed-jobs" if attempt.is_held() => Err(Reply::violation(
            403,
            "a rerun of code that nobody approved",
        )),
        "rerun-failed-jobs" if !has_ended => {
            Err(Reply::error(403, "This workflow is already running"))
        }
        "rerun-failed-jobs" => {
            world.rerun(index);
            Ok(Reply::json(201, json!({})))
        }
        "cancel" if has_ended => Err(Reply::error(
            409,
            "Cannot cancel a workflow run that is completed.",
        )),
        "cancel" => {
            world.set_run_status(index, "completed", "cancelled");
            Ok(Reply::json(202, json!({})))
        }
        "approve" if !attempt.is_held() => {
            Err(Reply::error(403, "This run is not waiting for approval"))
        }
        "approve" => {
            world.approve_run(index);
            Ok(Reply::json(201, json!({})))
        }
        _ => Err(unknown_endpoint()),
    }
}

/// A job is also a check run, with the same id.
pub fn job_annotations(world: &World, request: &Request, id: &str) -> Handled {
    let found = world.find_job(id).ok_or_else(Reply::not_found)?;
    let messages = found.job.annotations.iter();
    let annotations =
        messages.map(|message| json!({"annotation_level": "failure", "message": message}));
    page(world, request, None, annotations.collect())
}

fn link_to_log(world: &mut World, id: &str) -> Handled {
    let log = match world.find_job(id) {
        Some(found) if found.job.conclusion != "skipped" => found.log(),
        _ => return Err(Reply::not_found()),
    };
    let signature = world.next_uuid();
    let link = format!("{}/_logs/job.txt?signature={signature}", world.url);
    world.actions.log_links.insert(signature, log);
    Ok(Reply::bytes(302, "").header("location", link))
}

/// The real store is on another host, which must never get GitHub's token.
pub fn download_log(world: &World, request: &Request) -> Handled {
    if !request.header("authorization").is_empty() {
        return Err(Reply::violation(
            400,
            "a token was sent to the store of logs",
        ));
    }
    let log = world.actions.log_links.get(request.parameter("signature"));
    let log = log.ok_or_else(|| Reply::error(403, "The signature is not valid"))?;
    let range = request.header("range").strip_prefix("bytes=");
    match range.and_then(|range| range.strip_suffix('-')?.parse::<usize>().ok()) {
        Some(start) => Ok(Reply::bytes(206, &log.as_bytes()[start..])),
        None => Ok(Reply::bytes(200, log.as_str())),
    }
}
