//! Authenticates calls to the API and to git.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::Utc;
use jsonwebtoken::{Algorithm, Validation};
use serde_json::Value;

use super::sign_in::Grant;
use crate::sim::git::Git;
use crate::sim::http::{Handled, Reply, Request};
use crate::sim::world::World;
use crate::sim::{APP_ID, APP_LOGIN, CLIENT_ID, Sim, TOKEN, TOKEN_LOGIN, keys};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Actor {
    App,
    Installation,
    /// The holder of [`TOKEN`], who may write everywhere.
    Robot,
    User(String),
}

impl Actor {
    pub fn login(&self) -> &str {
        match self {
            Self::App | Self::Installation => APP_LOGIN,
            Self::Robot => TOKEN_LOGIN,
            Self::User(login) => login,
        }
    }

    pub fn may_read(&self, world: &World, repo: usize) -> bool {
        match self {
            Self::User(login) => world.repositories[repo].permission(login) != "none",
            Self::App | Self::Installation | Self::Robot => true,
        }
    }
}

#[derive(Default)]
pub struct Sessions {
    pub tokens: HashMap<String, Actor>,
    /// The user who is signed in to GitHub in the browser.
    pub visitor: Option<String>,
    /// Sign-ins that a user has agreed to, by their one-time codes.
    pub grants: HashMap<String, Grant>,
    /// App manifests that have been submitted, by their one-time codes.
    pub manifests: HashMap<String, Value>,
    /// The manifest that the App was made from, if it was.
    pub registered: Option<Value>,
    /// Whether the App may neither create labels nor follow merge queues.
    pub lacks_optional_permissions: bool,
    /// How long a new token is rejected, and when each one starts to work.
    new_token_delay: Duration,
    valid_from: HashMap<String, Instant>,
}

impl World {
    pub fn issue_token(&mut self, prefix: &str, actor: Actor) -> String {
        let token = format!("{prefix}_{}", self.next_uuid());
        self.sessions.tokens.insert(token.clone(), actor);
        let valid_from = Instant::now() + self.sessions.new_token_delay;
        self.sessions.valid_from.insert(token.clone(), valid_from);
        token
    }
}

pub fn authenticate(world: &World, token: &str) -> Handled<Actor> {
    let valid_from = world.sessions.valid_from.get(token);
    let is_too_new = valid_from.is_some_and(|time| Instant::now() < *time);
    match world.sessions.tokens.get(token) {
        Some(actor) if !is_too_new => Ok(actor.clone()),
        None if token == TOKEN => Ok(Actor::Robot),
        None if token.contains('.') && is_app_jwt(token) => Ok(Actor::App),
        _ => Err(Reply::error(401, "Bad credentials")),
    }
}

fn is_app_jwt(token: &str) -> bool {
    let Ok(token) =
        jsonwebtoken::decode::<Value>(token, &keys::APP.public, &Validation::new(Algorithm::RS256))
    else {
        return false;
    };
    let claims = token.claims;
    let (Some(issued), Some(expiry)) = (claims["iat"].as_i64(), claims["exp"].as_i64()) else {
        return false;
    };
    // GitHub takes the App's id as a number or as a string.
    let issuer = &claims["iss"];
    let app_id_as_text = APP_ID.to_string();
    let is_ours = *issuer == APP_ID || *issuer == app_id_as_text || *issuer == CLIENT_ID;
    let now = Utc::now().timestamp();
    is_ours && issued <= now && expiry <= now + 600
}

/// The repository to serve to git. Wrong credentials fail even on a public one.
pub fn git_access(world: &World, request: &Request, owner: &str, name: &str) -> Handled<Git> {
    let challenge = || {
        Reply::bytes(401, "Authentication failed")
            .header("www-authenticate", "Basic realm=\"GitHub\"")
    };
    let repo = world.find_repository(&format!("{owner}/{}", name.trim_end_matches(".git")));
    if request.credential().is_empty() {
        return match repo {
            Some(repo) if !world.repositories[repo].private => {
                Ok(world.repositories[repo].git.clone())
            }
            _ => Err(challenge()),
        };
    }
    let password = basic_auth_password(request).ok_or_else(challenge)?;
    let actor = authenticate(world, &password).map_err(|_| challenge())?;
    let repo = repo.ok_or_else(Reply::not_found)?;
    if actor == Actor::App || !actor.may_read(world, repo) {
        return Err(Reply::not_found());
    }
    Ok(world.repositories[repo].git.clone())
}

fn basic_auth_password(request: &Request) -> Option<String> {
    let decoded = String::from_utf8(BASE64_STANDARD.decode(request.credential()).ok()?).ok()?;
    let (_user, password) = decoded.split_once(':')?;
    Some(password.to_owned())
}

impl Sim {
    /// From now on, each new token gets 401 for this long.
    pub fn delay_new_tokens(&self, delay: Duration) {
        self.world.lock().sessions.new_token_delay = delay;
    }

    /// Takes `issues: write` and `merge_queues: read` from the App.
    pub fn withhold_optional_permissions(&self) {
        self.world.lock().sessions.lacks_optional_permissions = true;
    }

    /// Makes every installation token and user token expire.
    pub fn expire_tokens(&self) {
        self.world.lock().sessions.tokens.clear();
    }
}
