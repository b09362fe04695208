//! The flows that pass through a browser: a user's sign-in, and registering an App.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::auth::Actor;
use super::{app, ok, page, payloads, unknown_endpoint};
use crate::sim::http::{Handled, Reply, Request};
use crate::sim::world::World;
use crate::sim::{CLIENT_ID, CLIENT_SECRET, Sim, WEBHOOK_SECRET, keys};

pub struct Grant {
    login: String,
    challenge: String,
}

pub fn web(world: &mut World, request: &Request, path: &[&str]) -> Handled {
    match (request.method.as_str(), path) {
        ("GET", ["login", "oauth", "authorize"]) => authorize(world, request),
        ("POST", ["login", "oauth", "access_token"]) => ok(exchange(world, request)),
        ("POST", [.., "settings", "apps", "new"]) => {
            let manifest: Value =
                serde_json::from_str(request.field("manifest")).unwrap_or_default();
            let (Some(return_url), Some(_)) =
                (manifest["redirect_url"].as_str(), manifest["url"].as_str())
            else {
                return Err(Reply::violation(
                    422,
                    "the manifest needs url and redirect_url",
                ));
            };
            let code = world.next_uuid();
            world
                .sessions
                .manifests
                .insert(code.clone(), manifest.clone());
            redirect(request, return_url, ("code", &code))
        }
        _ => Err(Reply::not_found()),
    }
}

fn redirect(request: &Request, to: &str, answer: (&str, &str)) -> Handled {
    let url = url::Url::parse_with_params(to, [answer, ("state", request.parameter("state"))]);
    Ok(Reply::bytes(302, "").header(
        "location",
        url.map_err(|_| Reply::violation(400, "no address to return to"))?,
    ))
}

fn authorize(world: &mut World, request: &Request) -> Handled {
    if request.parameter("client_id") != CLIENT_ID {
        return Err(Reply::not_found());
    }
    let return_url = request.parameter("redirect_uri");
    let Some(login) = world.sessions.visitor.clone() else {
        return redirect(request, return_url, ("error", "access_denied"));
    };
    let code = world.next_uuid();
    world.sessions.grants.insert(
        code.clone(),
        Grant {
            login,
            challenge: request.parameter("code_challenge").into(),
        },
    );
    redirect(request, return_url, ("code", &code))
}

/// Exchanges a one-time code for a token. GitHub sends errors here with status 200.
fn exchange(world: &mut World, request: &Request) -> Value {
    if (request.field("client_id"), request.field("client_secret")) != (CLIENT_ID, CLIENT_SECRET) {
        return json!({"error": "incorrect_client_credentials"});
    }
    let proof = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(request.field("code_verifier")));
    match world.sessions.grants.remove(request.field("code")) {
        Some(grant) if grant.challenge.is_empty() || grant.challenge == proof => {
            let token = world.issue_token("ghu", Actor::User(grant.login));
            json!({"access_token": token, "token_type": "bearer", "scope": "", "expires_in": 28_800})
        }
        _ => json!({"error": "bad_verification_code"}),
    }
}

pub fn convert_manifest(world: &mut World, code: &str) -> Handled {
    let manifest = world
        .sessions
        .manifests
        .remove(code)
        .ok_or_else(Reply::not_found)?;
    world.sessions.registered = Some(manifest.clone());
    let app = app::app(world);
    let created = json!({
        "id": app["id"], "slug": app["slug"], "name": manifest["name"], "html_url": format!("{}/apps/bowsprit", world.url),
        "permissions": manifest["default_permissions"], "events": manifest["default_events"],
        "pem": keys::APP.pem, "webhook_secret": WEBHOOK_SECRET, "client_id": CLIENT_ID, "client_secret": CLIENT_SECRET,
    });
    Ok(Reply::json(201, created))
}

pub fn user(world: &World, request: &Request, actor: &Actor, path: &[&str]) -> Handled {
    if *actor == Actor::Installation {
        return Err(Reply::error(403, "Resource not accessible by integration"));
    }
    match path {
        [] => ok(payloads::user(actor.login())),
        ["installations"] => page(
            world,
            request,
            Some("installations"),
            vec![app::installation(world)],
        ),
        ["installations", _, "repositories"] => {
            let login = actor.login().to_lowercase();
            let accessible = (0..world.repositories.len())
                .filter(|repo| world.repositories[*repo].collaborators.contains_key(&login));
            page(
                world,
                request,
                Some("repositories"),
                accessible
                    .map(|repo| world.repository_for(actor, repo))
                    .collect(),
            )
        }
        _ => Err(unknown_endpoint()),
    }
}

impl Sim {
    /// Signs `login` in to GitHub in the browser. They agree to every authorization request.
    /// Until this is called, such requests are denied.
    pub fn browse_as(&self, login: &str) {
        self.world.lock().sessions.visitor = Some(login.to_owned());
    }
}
