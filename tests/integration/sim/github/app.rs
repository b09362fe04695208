//! The endpoints that take the App's JWT.

use chrono::TimeDelta;
use serde_json::{Value, json};

use super::super::http::{Handled, Reply, Request};
use super::super::world::World;
use super::super::{APP_ID, APP_LOGIN, INSTALLATION};
use super::auth::Actor;
use super::model::now;
use super::{ok, page, unknown};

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
            id.parse()
                .ok()
                .filter(|id: &i64| *id == INSTALLATION)
                .ok_or_else(Reply::not_found)?;
            let token = world.issue_token("ghs", Actor::Installation);
            Ok(Reply::json(
                201,
                json!({"token": token, "expires_at": now() + TimeDelta::hours(1)}),
            ))
        }
        ("GET", ["app", "hook", "config"]) => ok(world
            .sessions
            .registered
            .as_ref()
            .ok_or_else(Reply::not_found)?["hook_attributes"]
            .clone()),
        ("GET", ["app", "hook", "deliveries"]) => page(world, request, None, deliveries(world)),
        ("POST", ["app", "hook", "deliveries", id, "attempts"]) => {
            let attempt = id
                .parse()
                .ok()
                .and_then(|id: usize| world.outbox.attempts.get(id.checked_sub(1)?));
            let message = attempt.ok_or_else(Reply::not_found)?.message.clone();
            world.outbox.post(message);
            Ok(Reply::json(202, json!({})))
        }
        _ => Err(unknown()),
    }
}

fn deliveries(world: &World) -> Vec<Value> {
    let attempts = world.outbox.attempts.iter().enumerate().rev();
    let webhooks = attempts.filter(|(_, attempt)| attempt.message.event.is_some());
    webhooks
        .map(|(index, attempt)| {
            let payload: Value = serde_json::from_str(&attempt.message.body).unwrap_or_default();
            json!({
                "repository_id": payload["repository"]["id"],
                "id": index + 1, "guid": attempt.message.id, "event": attempt.message.event,
                "status": if attempt.status / 100 == 2 { "OK" } else { "failed" },
                "status_code": attempt.status, "delivered_at": attempt.at,
            })
        })
        .collect()
}
