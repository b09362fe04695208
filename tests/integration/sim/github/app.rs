//! The endpoints that take the App's JWT.

use chrono::TimeDelta;
use serde_json::{Value, json};

use super::auth::Actor;
use super::model::now;
use super::{ok, page, unknown_endpoint};
use crate::sim::http::{Handled, Reply, Request};
use crate::sim::world::World;
use crate::sim::{APP_ID, APP_LOGIN, Attempt, INSTALLATION};

pub fn app(world: &World) -> Value {
    let mut app = json!({
        "id": APP_ID, "slug": APP_LOGIN.trim_end_matches("[bot]"), "name": "Bowsprit",
        "permissions": {
            "checks": "write", "contents": "read", "issues": "read", "metadata": "read",
            "pull_requests": "write", "statuses": "write",
        },
        "events": [
            "check_run", "check_suite", "issue_comment", "pull_request", "pull_request_review",
            "pull_request_review_comment", "push", "repository",
        ],
    });
    if !world.sessions.lacks_optional_permissions {
        app["permissions"]["issues"] = "write".into();
        app["permissions"]["merge_queues"] = "read".into();
        let events = app["events"].as_array_mut().unwrap();
        events.push("merge_group".into());
    }
    if !world.actions.workflows.is_empty() {
        app["permissions"]["actions"] = "write".into();
        let events = app["events"].as_array_mut().unwrap();
        events.push("workflow_run".into());
    }
    if let Some(manifest) = &world.sessions.registered {
        app["permissions"] = manifest["default_permissions"].clone();
        app["events"] = manifest["default_events"].clone();
    }
    app
}

pub fn installation(world: &World) -> Value {
    let app = app(world);
    json!({"id": INSTALLATION, "app_id": APP_ID, "permissions": app["permissions"], "events": app["events"]})
}

pub fn api(world: &mut World, request: &Request, path: &[&str]) -> Handled {
    match (request.method.as_str(), path) {
        ("GET", ["app"]) => ok(app(world)),
        ("GET", ["app", "installations"]) => ok(json!([installation(world)])),
        ("GET", ["repos", owner, name, "installation"]) => {
            world
                .find_repository(&format!("{owner}/{name}"))
                .ok_or_else(Reply::not_found)?;
            ok(installation(world))
        }
        ("POST", ["app", "installations", id, "access_tokens"]) => {
            if *id != INSTALLATION.to_string() {
                return Err(Reply::not_found());
            }
            let token = world.issue_token("ghs", Actor::Installation);
            // The API description requires only these two fields, so a client must not need more.
            let reply = json!({"token": token, "expires_at": now() + TimeDelta::hours(1)});
            Ok(Reply::json(201, reply))
        }
        ("GET", ["app", "hook", "config"]) => match &world.sessions.registered {
            Some(manifest) => ok(manifest["hook_attributes"].clone()),
            None => Err(Reply::not_found()),
        },
        ("GET", ["app", "hook", "deliveries"]) => page(world, request, None, deliveries(world)),
        ("POST", ["app", "hook", "deliveries", id, "attempts"]) => {
            let attempt = find_delivery(world, id).ok_or_else(Reply::not_found)?;
            let message = attempt.message.clone();
            world.outbox.post(message);
            Ok(Reply::json(202, json!({})))
        }
        _ => Err(unknown_endpoint()),
    }
}

/// A delivery's id is its position among all attempts, counted from 1.
fn find_delivery<'a>(world: &'a World, id: &str) -> Option<&'a Attempt> {
    let position: usize = id.parse().ok()?;
    world.outbox.attempts.get(position.checked_sub(1)?)
}

/// The attempts to deliver a webhook, newest first.
fn deliveries(world: &World) -> Vec<Value> {
    let mut deliveries = Vec::new();
    for (index, attempt) in world.outbox.attempts.iter().enumerate().rev() {
        let Some(event) = &attempt.message.event else {
            continue;
        };
        let payload: Value = serde_json::from_str(&attempt.message.body).unwrap_or_default();
        deliveries.push(json!({
            "repository_id": payload["repository"]["id"],
            "id": index + 1, "guid": attempt.message.id, "event": event,
            "status": if attempt.status / 100 == 2 { "OK" } else { "failed" },
            "status_code": attempt.status, "delivered_at": attempt.at,
        }));
    }
    deliveries
}
