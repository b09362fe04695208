//! The simulated Google: Cloud Build's API, the two homes of its logs, and its signing keys.

pub mod driver;
mod logs;
pub mod model;

use serde_json::{Value, json};

use super::http::{Handled, Reply, Request};
use super::world::World;
use super::{GOOGLE_TOKEN, PROJECT, keys, schema};
use model::{Event, GLOBAL, PROJECT_NUMBER};

pub fn api(world: &mut World, request: &Request, path: &[&str]) -> Handled {
    match path {
        ["certs"] => Ok(Reply::json(200, json!({"keys": [keys::GOOGLE.jwk]}))),
        _ if request.credential() != GOOGLE_TOKEN => Err(Reply::error(
            401,
            "Request had invalid authentication credentials.",
        )),
        ["storage", bucket, object] => logs::stored(world, request, bucket, object),
        ["logging", "v2", "entries:list"] => logs::logged(world, request),
        ["cloudbuild", path @ ..] => {
            schema::CLOUD_BUILD.check(request, path)?;
            match path {
                ["v1", "projects", project, ..] if ![PROJECT, PROJECT_NUMBER].contains(project) => {
                    Err(Reply::error(403, "The caller does not have permission"))
                }
                ["v1", "projects", _, "locations", location, rest @ ..] => {
                    cloud_build(world, request, location, rest)
                }
                ["v1", "projects", _, rest @ ..] => cloud_build(world, request, GLOBAL, rest),
                _ => Err(unknown()),
            }
        }
        _ => Err(unknown()),
    }
}

fn unknown() -> Reply {
    Reply::violation(404, "no such endpoint")
}

fn cloud_build(world: &mut World, request: &Request, location: &str, path: &[&str]) -> Handled {
    let (name, verb) = path
        .get(1)
        .map_or(("", ""), |last| last.split_once(':').unwrap_or((last, "")));
    let body = match (request.method.as_str(), path) {
        ("GET", ["builds"]) => list_builds(world, request, location)?,
        ("GET", ["triggers"]) => {
            let here = (0..world.triggers.len())
                .filter(|index| world.triggers[*index].trigger.location == location);
            json!({"triggers": here.map(|index| world.trigger_json(index)).collect::<Value>()})
        }
        (_, ["builds", _]) => {
            let build = world
                .builds
                .iter()
                .position(|build| build.json["id"] == name && build.location == location);
            on_build(world, request, build.ok_or_else(Reply::not_found)?, verb)?
        }
        (_, ["triggers", _]) => {
            let trigger = world.triggers.iter().position(|state| {
                (state.id == name || state.trigger.name == name)
                    && state.trigger.location == location
            });
            on_trigger(world, request, trigger.ok_or_else(Reply::not_found)?, verb)?
        }
        _ => return Err(unknown()),
    };
    Ok(Reply::json(200, body))
}

fn operation(world: &World, build: usize) -> Value {
    let kind = "type.googleapis.com/google.devtools.cloudbuild.v1.BuildOperationMetadata";
    json!({"name": format!("operations/build/{PROJECT}/{build}"), "metadata": {"@type": kind, "build": world.builds[build].json}})
}

fn on_build(world: &mut World, request: &Request, index: usize, verb: &str) -> Handled<Value> {
    let build = &mut world.builds[index];
    match (request.method.as_str(), verb) {
        ("GET", "") => Ok(build.json.clone()),
        ("POST", "retry") => {
            let (trigger, substitutions) = (build.trigger, build.json["substitutions"].clone());
            let new = world.create_build(trigger, substitutions);
            Ok(operation(world, new))
        }
        ("POST", "cancel") if !build.is_active() => {
            Err(Reply::error(400, "the build has already finished"))
        }
        ("POST", "cancel") => {
            world.set_status(index, "CANCELLED");
            Ok(world.builds[index].json.clone())
        }
        ("POST", "approve") if build.status() != "PENDING" => {
            Err(Reply::error(400, "the build is not pending approval"))
        }
        ("POST", "approve") => {
            world.decide(
                index,
                request.body["approvalResult"]["decision"] == "APPROVED",
            );
            Ok(operation(world, index))
        }
        _ => Err(unknown()),
    }
}

fn on_trigger(world: &mut World, request: &Request, index: usize, verb: &str) -> Handled<Value> {
    let state = &world.triggers[index];
    match (request.method.as_str(), verb) {
        ("GET", "") => Ok(world.trigger_json(index)),
        ("POST", "run") if matches!(state.trigger.event, Event::PullRequest(_)) => {
            Err(Reply::error(
                400,
                "RunTrigger is not supported for GitHub PullRequest triggers",
            ))
        }
        ("POST", "run") => {
            let (source, repository) = (
                request.body.get("source").unwrap_or(&request.body),
                &world.repositories[state.repo],
            );
            let commit = repository.git.resolve(
                source["commitSha"].as_str().unwrap_or(&repository.head),
                "commit",
            );
            let mut substitutions = world.substitutions(
                index,
                &commit.ok_or_else(|| Reply::error(400, "Couldn't read commit"))?,
            );
            for (name, value) in source["substitutions"].as_object().into_iter().flatten() {
                if !name.starts_with('_') {
                    return Err(Reply::violation(
                        400,
                        &format!("substitution {name} must start with an underscore"),
                    ));
                }
                substitutions[name] = value.clone();
            }
            let new = world.create_build(Some(index), substitutions);
            Ok(operation(world, new))
        }
        _ => Err(unknown()),
    }
}

fn list_builds(world: &World, request: &Request, location: &str) -> Handled<Value> {
    let mut builds: Vec<_> = world
        .builds
        .iter()
        .rev()
        .filter(|build| build.location == location)
        .map(|build| &build.json)
        .collect();
    for term in request
        .parameter("filter")
        .split(" AND ")
        .filter(|term| !term.is_empty())
    {
        let unknown = || Reply::violation(400, &format!("unknown filter {term}"));
        let (field, rest) = term.split_at(term.find(['=', '>', '<']).ok_or_else(unknown)?);
        let value = rest
            .trim_start_matches(['=', '>', '<', ' '])
            .trim_matches('"');
        let time = |text: &str| chrono::DateTime::parse_from_rfc3339(text).ok();
        match field.trim() {
            "status" => builds.retain(|build| build["status"] == value),
            "build_id" => builds.retain(|build| build["id"] == value),
            "trigger_id" | "build_trigger_id" => {
                builds.retain(|build| build["buildTriggerId"] == value)
            }
            "tags" => builds.retain(|build| {
                build["tags"]
                    .as_array()
                    .is_some_and(|tags| tags.contains(&value.into()))
            }),
            "create_time" => {
                let limit = time(value).ok_or_else(unknown)?;
                builds.retain(|build| {
                    (build["createTime"].as_str().and_then(time) >= Some(limit))
                        == rest.starts_with('>')
                });
            }
            _ => return Err(unknown()),
        }
    }
    let size = request
        .parameter("pageSize")
        .parse()
        .unwrap_or(50)
        .clamp(1, world.faults.limits.page_size);
    Ok(page(
        "builds",
        &builds,
        size,
        request.parameter("pageToken"),
    ))
}

/// Google leaves out an empty list.
fn page(field: &str, items: &[&Value], size: usize, token: &str) -> Value {
    let start = token.parse().unwrap_or(0).min(items.len());
    let end = (start + size).min(items.len());
    let mut page = if start < end {
        json!({field: items[start..end]})
    } else {
        json!({})
    };
    if end < items.len() {
        page["nextPageToken"] = end.to_string().into();
    }
    page
}
