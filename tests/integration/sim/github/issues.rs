//! Comments, reactions and labels.

use serde_json::json;

use super::auth::Actor;
use super::model::{Comment, PullId, Repository};
use super::{app, check_length, ok, page, payloads, unknown_endpoint};
use crate::sim::http::{Handled, Reply, Request};
use crate::sim::world::World;

pub fn api(
    world: &mut World,
    request: &Request,
    actor: &Actor,
    repo: usize,
    path: &[&str],
) -> Handled {
    match (request.method.as_str(), path) {
        ("POST", [kind, "comments", id, "reactions"]) => add_reaction(
            &mut world.repositories[repo],
            kind,
            id,
            request.field("content"),
        ),
        (method, ["issues", "comments", id]) => {
            let (pull, comment) = find_comment(world, repo, id).ok_or_else(Reply::not_found)?;
            match method {
                "GET" => ok(world.comment_json(pull, &comment)),
                "PATCH" => {
                    let comment = world.edit_comment(pull, comment.id, comment_body(request)?);
                    ok(world.comment_json(pull, &comment))
                }
                "DELETE" => {
                    world.delete_comment(pull, comment.id);
                    Ok(Reply::bytes(204, ""))
                }
                _ => Err(unknown_endpoint()),
            }
        }
        (_, ["issues", number, rest @ ..]) => {
            let pull = world.find_pull(repo, number)?;
            issue(world, request, actor, pull, rest)
        }
        _ => Err(unknown_endpoint()),
    }
}

/// `kind` is `pulls` for a comment on a line of the diff, and `issues` for one in the conversation.
fn add_reaction(repository: &mut Repository, kind: &str, id: &str, content: &str) -> Handled {
    for pull in &mut repository.pulls {
        let comments = match kind {
            "pulls" => &mut pull.review_comments,
            _ => &mut pull.comments,
        };
        if let Some(comment) = comments
            .iter_mut()
            .find(|comment| comment.id.to_string() == id)
        {
            let is_new = comment.reactions.insert(content.to_owned());
            let status = if is_new { 201 } else { 200 };
            return Ok(Reply::json(status, json!({"id": 1, "content": content})));
        }
    }
    Err(Reply::not_found())
}

fn issue(
    world: &mut World,
    request: &Request,
    actor: &Actor,
    pull: PullId,
    path: &[&str],
) -> Handled {
    let labels = |world: &World| payloads::labels(&world.pull(pull).labels);
    match (request.method.as_str(), path) {
        ("GET", ["comments"]) => {
            let comments = world
                .pull(pull)
                .comments
                .iter()
                .map(|comment| world.comment_json(pull, comment));
            page(world, request, None, comments.collect())
        }
        ("POST", ["comments"]) if world.pull(pull).locked => Err(Reply::error(
            403,
            "Unable to create comment because issue is locked.",
        )),
        ("POST", ["comments"]) => {
            let body = comment_body(request)?;
            world.faults.count_comment()?;
            let comment = world.add_comment(pull, actor.login(), body);
            Ok(Reply::json(201, world.comment_json(pull, &comment)))
        }
        ("GET", ["labels"]) => page(world, request, None, labels(world)),
        ("POST", ["labels"]) => {
            check_may_create_labels(world, request, actor, pull)?;
            for name in request.body["labels"].as_array().into_iter().flatten() {
                check_length(50, "a label", name)?;
                world.add_label(pull, actor.login(), name.as_str().unwrap_or_default());
            }
            ok(labels(world).into())
        }
        ("DELETE", ["labels", name]) => {
            if !world.pull(pull).labels.contains(*name) {
                return Err(Reply::not_found());
            }
            world.remove_label(pull, actor.login(), name);
            ok(labels(world).into())
        }
        _ => Err(unknown_endpoint()),
    }
}

/// Adding a label that does not exist creates it, which takes write access to issues.
fn check_may_create_labels(
    world: &World,
    request: &Request,
    actor: &Actor,
    pull: PullId,
) -> Handled<()> {
    if *actor != Actor::Installation || app::app(world)["permissions"]["issues"] == "write" {
        return Ok(());
    }
    let defined = &world.repositories[pull.repo].labels;
    for name in request.body["labels"].as_array().into_iter().flatten() {
        if !defined.contains(name.as_str().unwrap_or_default()) {
            let message = "You do not have permission to create labels on this repository.";
            return Err(Reply::error(403, message));
        }
    }
    Ok(())
}

fn comment_body(request: &Request) -> Handled<&str> {
    let body = request.field("body");
    if body.trim().is_empty() {
        return Err(Reply::violation(422, "Body cannot be blank"));
    }
    if body.chars().count() > 65_536 {
        return Err(Reply::violation(
            422,
            "Body is too long (maximum is 65536 characters)",
        ));
    }
    Ok(body)
}

fn find_comment(world: &World, repo: usize, id: &str) -> Option<(PullId, Comment)> {
    let id: i64 = id.parse().ok()?;
    for pull in world.pulls_newest_first(repo) {
        if let Some(comment) = world
            .pull(pull)
            .comments
            .iter()
            .find(|comment| comment.id == id)
        {
            return Some((pull, comment.clone()));
        }
    }
    None
}

/// Supports one mutation, `minimizeComment`, with the comment in the variable `id`.
pub fn graphql(world: &mut World, request: &Request) -> Handled {
    if !["minimizeComment", "subjectId", "classifier"]
        .iter()
        .all(|word| request.field("query").contains(word))
    {
        return Err(Reply::violation(400, "unknown GraphQL operation"));
    }
    let id = request.body["variables"]["id"]
        .as_str()
        .and_then(|id| id.strip_prefix("IC_")?.parse().ok());
    let pulls = world
        .repositories
        .iter_mut()
        .flat_map(|repository| &mut repository.pulls);
    let Some(comment) = pulls
        .flat_map(|pull| &mut pull.comments)
        .find(|comment| Some(comment.id) == id)
    else {
        return ok(
            json!({"data": null, "errors": [{"type": "NOT_FOUND", "message": "Could not resolve to a node"}]}),
        );
    };
    comment.minimized = true;
    ok(json!({"data": {"minimizeComment": {"minimizedComment": {"isMinimized": true}}}}))
}
