//! The simulated Google: Cloud Build's API, the two services that store its logs, and its signing keys.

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
        ["storage", bucket, object] => logs::from_storage(world, request, bucket, object),
        ["logging", "v2", "entries:list"] => logs::from_logging(world, request),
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
                _ => Err(unknown_endpoint()),
            }
        }
        _ => Err(unknown_endpoint()),
    }
}

fn unknown_endpoint() -> Reply {
    Reply::violation(404, "no such endpoint")
}

fn cloud_build(world: &mut World, request: &Request, location: &str, path: &[&str]) -> Handled {
    let body = match (request.method.as_str(), path) {
        ("GET", ["builds"]) => list_builds(world, request, location)?,
        ("GET", ["triggers"]) => {
            let here = (0..world.triggers.len())
                .filter(|index| world.triggers[*index].trigger.location == location);
            json!({"triggers": here.map(|index| world.trigger_json(index)).collect::<Value>()})
        }
        (_, ["builds", target]) => {
            let (name, verb) = split_verb(target);
            let build = world
                .builds
                .iter()
                .position(|build| build.json["id"] == name && build.location == location);
            on_build(world, request, build.ok_or_else(Reply::not_found)?, verb)?
        }
        (_, ["triggers", target]) => {
            let (name, verb) = split_verb(target);
            let trigger = world.triggers.iter().position(|state| {
                (state.id == name || state.trigger.name == name)
                    && state.trigger.location == location
            });
            on_trigger(world, request, trigger.ok_or_else(Reply::not_found)?, verb)?
        }
        _ => return Err(unknown_endpoint()),
    };
    Ok(Reply::json(200, body))
}

/// Splits `ID:retry` in two. The verb is empty if there is none.
fn split_verb(target: &str) -> (&str, &str) {
    target.split_once(':').unwrap_or((target, ""))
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
            if request.body["approvalResult"]["decision"] == "APPROVED" {
                world.approve_build(index);
            } else {
                world.reject_build(index);
            }
            Ok(operation(world, index))
        }
        _ => Err(unknown_endpoint()),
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
        ("POST", "run") => run_trigger(world, request, index),
        _ => Err(unknown_endpoint()),
    }
}

fn run_trigger(world: &mut World, request: &Request, index: usize) -> Handled<Value> {
    // The regional endpoint wraps the source, and the global one does not.
    let source = request.body.get("source").unwrap_or(&request.body);
    let repository = &world.repositories[world.triggers[index].repo];
    let revision = source["commitSha"].as_str().unwrap_or(&repository.head);
    let Some(commit) = repository.git.resolve(revision, "commit") else {
        return Err(Reply::error(400, "Couldn't read commit"));
    };
    let mut substitutions = world.substitutions(index, &commit);
    for (name, value) in source["substitutions"].as_object().into_iter().flatten() {
        if !name.starts_with('_') {
            let problem = format!("substitution {name} must start with an underscore");
            return Err(Reply::violation(400, &problem));
        }
        substitutions[name] = value.clone();
    }
    let build = world.create_build(Some(index), substitutions);
    Ok(operation(world, build))
}

fn list_builds(world: &World, request: &Request, location: &str) -> Handled<Value> {
    let newest_first = world.builds.iter().rev();
    let mut builds: Vec<&Value> = newest_first
        .filter(|build| build.location == location)
        .map(|build| &build.json)
        .collect();
    let filter = request.parameter("filter");
    for term in filter.split(" AND ").filter(|term| !term.is_empty()) {
        apply_filter(&mut builds, term)?;
    }
    let requested_size: usize = request.parameter("pageSize").parse().unwrap_or(50);
    let size = requested_size.clamp(1, world.faults.limits.page_size);
    Ok(page(
        "builds",
        &builds,
        size,
        request.parameter("pageToken"),
    ))
}

/// Keeps the builds that match one term of a filter, such as `status="WORKING"`.
fn apply_filter(builds: &mut Vec<&Value>, term: &str) -> Handled<()> {
    let unknown_filter = || Reply::violation(400, &format!("unknown filter {term}"));
    let operator_at = term.find(['=', '>', '<']).ok_or_else(unknown_filter)?;
    let (field, comparison) = term.split_at(operator_at);
    let value = comparison
        .trim_start_matches(['=', '>', '<', ' '])
        .trim_matches('"');
    match field.trim() {
        "status" => builds.retain(|build| build["status"] == value),
        "build_id" => builds.retain(|build| build["id"] == value),
        "trigger_id" | "build_trigger_id" => {
            builds.retain(|build| build["buildTriggerId"] == value)
        }
        "tags" => builds.retain(|build| {
            let tags = build["tags"].as_array();
            tags.is_some_and(|tags| tags.contains(&value.into()))
        }),
        "create_time" => {
            let parse_time = |text: &str| chrono::DateTime::parse_from_rfc3339(text).ok();
            let created = |build: &Value| build["createTime"].as_str().and_then(parse_time);
            let limit = parse_time(value).ok_or_else(unknown_filter)?;
            if comparison.starts_with('>') {
                builds.retain(|build| created(build) >= Some(limit));
            } else {
                builds.retain(|build| created(build) < Some(limit));
            }
        }
        _ => return Err(unknown_filter()),
    }
    Ok(())
}

/// One page of `items`. Like Google, it leaves the field out when the page is empty.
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
