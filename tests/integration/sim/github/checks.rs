//! Check runs and commit statuses.

use serde_json::{Value, json};

use super::auth::Actor;
use super::model::{CheckRun, CommitStatus, Repository};
use super::{check_length, ok, page, payloads, unknown_endpoint};
use crate::sim::http::{Handled, Reply, Request};
use crate::sim::world::World;

pub fn api(
    world: &mut World,
    request: &Request,
    actor: &Actor,
    repo: usize,
    path: &[&str],
) -> Handled {
    let id = world.next_id();
    let repository = &mut world.repositories[repo];
    match (request.method.as_str(), path) {
        ("POST" | "PATCH", ["check-runs", ..]) if *actor != Actor::Installation => Err(
            Reply::violation(403, "You must authenticate via a GitHub App."),
        ),
        ("POST", ["check-runs"]) => {
            let head_sha = known_commit(repository, request.field("head_sha"))?;
            let mut run = CheckRun {
                id,
                head_sha,
                status: "queued".into(),
                ..CheckRun::default()
            };
            update(&mut run, &request.body)?;
            repository.check_runs.push(run.clone());
            Ok(Reply::json(201, payloads::check_run(&run)))
        }
        ("PATCH", ["check-runs", id]) => {
            let run = repository
                .check_runs
                .iter_mut()
                .find(|run| run.id.to_string() == *id)
                .ok_or_else(Reply::not_found)?;
            update(run, &request.body)?;
            ok(payloads::check_run(run))
        }
        ("GET", ["commits", sha, "check-runs"]) => {
            let runs = list_check_runs(repository, request, sha);
            page(world, request, Some("check_runs"), runs)
        }
        ("POST", ["statuses", sha]) => {
            let field = |name| request.field(name).to_owned();
            if field("description").chars().count() > 140 {
                return Err(Reply::violation(422, "description is longer than 140"));
            }
            repository.statuses.push(CommitStatus {
                sha: known_commit(repository, sha)?,
                context: field("context"),
                state: field("state"),
                description: field("description"),
                target_url: field("target_url"),
            });
            Ok(Reply::json(
                201,
                json!({"id": id, "state": field("state"), "context": field("context")}),
            ))
        }
        _ => Err(unknown_endpoint()),
    }
}

/// A commit's check runs, newest first. By default only the latest of each name is listed.
fn list_check_runs(repository: &Repository, request: &Request, sha: &str) -> Vec<Value> {
    let wanted_name = request.parameter("check_name");
    let mut seen_names = std::collections::HashSet::new();
    let mut listed = Vec::new();
    for run in repository.check_runs.iter().rev() {
        if run.head_sha != sha || (!wanted_name.is_empty() && run.name != wanted_name) {
            continue;
        }
        let is_latest = seen_names.insert(&run.name);
        if is_latest || request.parameter("filter") == "all" {
            listed.push(payloads::check_run(run));
        }
    }
    listed
}

fn known_commit(repository: &Repository, sha: &str) -> Handled<String> {
    // Looking among the heads first saves running git.
    let is_known = repository.pulls.iter().any(|pull| pull.head == sha)
        || repository.git.resolve(sha, "commit").as_deref() == Some(sha);
    if !is_known {
        return Err(Reply::error(422, "No commit found for SHA"));
    }
    Ok(sha.to_owned())
}

fn update(run: &mut CheckRun, body: &Value) -> Handled<()> {
    let output = &body["output"];
    let annotations = output["annotations"]
        .as_array()
        .map_or(&[][..], Vec::as_slice);
    check_length(65_535, "the summary", &output["summary"])?;
    check_length(65_535, "the text", &output["text"])?;
    for annotation in annotations {
        check_length(255, "an annotation's title", &annotation["title"])?;
        check_length(65_536, "an annotation's message", &annotation["message"])?;
    }
    if annotations.len() > 50 {
        return Err(Reply::violation(422, "more than 50 annotations"));
    }
    if body["status"] == "completed" && body["conclusion"].is_null() {
        return Err(Reply::violation(422, "a completed run needs a conclusion"));
    }
    if run.status == "completed" && body["status"] == "in_progress" {
        return Err(Reply::violation(422, "a completed run cannot be reopened"));
    }
    let fields = [
        (&mut run.name, &body["name"]),
        (&mut run.status, &body["status"]),
        (&mut run.details_url, &body["details_url"]),
        (&mut run.external_id, &body["external_id"]),
        (&mut run.conclusion, &body["conclusion"]),
        (&mut run.title, &output["title"]),
        (&mut run.summary, &output["summary"]),
        (&mut run.text, &output["text"]),
    ];
    for (field, value) in fields {
        if let Some(text) = value.as_str() {
            text.clone_into(field);
        }
    }
    if body["conclusion"].is_string() {
        run.status = "completed".into();
    } else if run.status != "completed" {
        run.conclusion.clear();
    }
    run.annotations.extend_from_slice(annotations);
    Ok(())
}
