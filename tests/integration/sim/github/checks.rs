//! Check runs and commit statuses.

use serde_json::{Value, json};

use super::super::http::{Handled, Reply, Request};
use super::super::world::World;
use super::auth::Actor;
use super::model::{CheckRun, CommitStatus, Repository};
use super::{ok, page, payloads, unknown, within};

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
            let (name, mut seen) = (
                request.parameter("check_name"),
                std::collections::HashSet::new(),
            );
            let runs = repository
                .check_runs
                .iter()
                .rev()
                .filter(|run| run.head_sha == *sha && (name.is_empty() || run.name == name));
            let latest = runs.filter(|run| {
                seen.insert(run.name.clone()) || request.parameter("filter") == "all"
            });
            let latest = latest.map(payloads::check_run).collect();
            page(world, request, Some("check_runs"), latest)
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
        _ => Err(unknown()),
    }
}

fn known_commit(repository: &Repository, sha: &str) -> Handled<String> {
    let known = repository.pulls.iter().any(|pull| pull.head == sha)
        || repository
            .git
            .resolve(sha, "commit")
            .is_some_and(|commit| commit == sha);
    known
        .then(|| sha.to_owned())
        .ok_or_else(|| Reply::error(422, "No commit found for SHA"))
}

fn update(run: &mut CheckRun, body: &Value) -> Handled<()> {
    let output = &body["output"];
    let annotations = output["annotations"]
        .as_array()
        .map_or(&[][..], Vec::as_slice);
    within(65_535, "the summary", &output["summary"])?;
    within(65_535, "the text", &output["text"])?;
    for annotation in annotations {
        within(255, "an annotation's title", &annotation["title"])?;
        within(65_536, "an annotation's message", &annotation["message"])?;
    }
    if annotations.len() > 50 {
        return Err(Reply::violation(422, "more than 50 annotations"));
    }
    if body["status"] == "completed" && body["conclusion"].is_null() {
        return Err(Reply::violation(422, "a completed run needs a conclusion"));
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
