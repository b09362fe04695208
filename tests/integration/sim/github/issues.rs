//! Comments, reactions and labels.

use serde_json::json;

use super::super::http::{Handled, Reply, Request};
use super::super::world::World;
use super::auth::Actor;
use super::model::{Comment, PullId};
use super::{ok, page, payloads, unknown, within};

pub fn api(
    world: &mut World,
    request: &Request,
    actor: &Actor,
    repo: usize,
    path: &[&str],
) -> Handled {
    match (request.method.as_str(), path) {
        ("POST", [kind, "comments", id, "reactions"]) => {
            let pulls = world.repositories[repo].pulls.iter_mut();
            let mut comments = pulls.flat_map(|pull| {
                if *kind == "pulls" {
                    &mut pull.review_comments
                } else {
                    &mut pull.comments
                }
            });
            let comment = comments
                .find(|comment| comment.id.to_string() == *id)
                .ok_or_else(Reply::not_found)?;
            let new = comment
                .reactions
                .insert(request.field("content").to_owned());
            Ok(Reply::json(
                if new { 201 } else { 200 },
                json!({"id": 1, "content": request.field("content")}),
            ))
        }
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
                _ => Err(unknown()),
            }
        }
        (_, ["issues", number, rest @ ..]) => {
            let pull = world.find_pull(repo, number)?;
            issue(world, request, actor, pull, rest)
        }
        _ => Err(unknown()),
    }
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
            for name in request.body["labels"].as_array().into_iter().flatten() {
                within(50, "a label", name)?;
                world.set_label(pull, actor.login(), name.as_str().unwrap_or_default(), true);
            }
            ok(labels(world).into())
        }
        ("DELETE", ["labels", name]) => {
            let removed = world.set_label(pull, actor.login(), name, false);
            if removed {
                ok(labels(world).into())
            } else {
                Err(Reply::not_found())
            }
        }
        _ => Err(unknown()),
    }
}

fn comment_body(request: &Request) -> Handled<&str> {
    match request.field("body") {
        body if body.trim().is_empty() => Err(Reply::violation(422, "Body cannot be blank")),
        body if body.chars().count() > 65_536 => Err(Reply::violation(
            422,
            "Body is too long (maximum is 65536 characters)",
        )),
        body => Ok(body),
    }
}

fn find_comment(world: &World, repo: usize, id: &str) -> Option<(PullId, Comment)> {
    let id: i64 = id.parse().ok()?;
    world.repositories[repo]
        .pulls
        .iter()
        .zip(1..)
        .find_map(|(pull, number)| {
            Some((
                PullId { repo, number },
                pull.comments
                    .iter()
                    .find(|comment| comment.id == id)?
                    .clone(),
            ))
        })
}

/// Knows one mutation, `minimizeComment`, with the comment in the variable `id`.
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
