//! Who is calling.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::Utc;
use jsonwebtoken::{Algorithm, Validation};
use serde_json::Value;

use super::super::git::Git;
use super::super::http::{Handled, Reply, Request};
use super::super::world::World;
use super::super::{APP_ID, APP_LOGIN, Sim, TOKEN, TOKEN_LOGIN, keys};
use super::sign_in::Grant;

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
        !matches!(self, Self::User(login) if world.repositories[repo].permission(login) == "none")
    }
}

#[derive(Default)]
pub struct Sessions {
    pub tokens: HashMap<String, Actor>,
    /// Who is at the browser.
    pub visitor: Option<String>,
    /// By their one-time codes.
    pub grants: HashMap<String, Grant>,
    pub manifests: HashMap<String, Value>,
    /// The manifest that the App was made from, if it was.
    pub registered: Option<Value>,
}

impl World {
    pub fn issue_token(&mut self, prefix: &str, actor: Actor) -> String {
        let token = format!("{prefix}_{}", self.next_uuid());
        self.sessions.tokens.insert(token.clone(), actor);
        token
    }
}

pub fn authenticate(world: &World, token: &str) -> Handled<Actor> {
    match world.sessions.tokens.get(token) {
        Some(actor) => Ok(actor.clone()),
        None if token == TOKEN => Ok(Actor::Robot),
        None if token.contains('.') && is_app_jwt(token) => Ok(Actor::App),
        None => Err(Reply::error(401, "Bad credentials")),
    }
}

fn is_app_jwt(token: &str) -> bool {
    let Ok(token) =
        jsonwebtoken::decode::<Value>(token, &keys::APP.public, &Validation::new(Algorithm::RS256))
    else {
        return false;
    };
    let (claims, now) = (token.claims, Utc::now().timestamp());
    (claims["iss"] == APP_ID || claims["iss"].as_str() == Some(&APP_ID.to_string()))
        && claims["iat"].as_i64().is_some_and(|issued| issued <= now)
        && claims["exp"]
            .as_i64()
            .is_some_and(|expiry| expiry <= now + 600)
}

/// The repository to serve to git. Wrong credentials fail even on a public one.
pub fn git_access(world: &World, request: &Request, owner: &str, name: &str) -> Handled<Git> {
    let challenge = || {
        Reply::bytes(401, "Authentication failed")
            .header("www-authenticate", "Basic realm=\"GitHub\"")
    };
    let repo = world.find_repository(&format!("{owner}/{}", name.trim_end_matches(".git")));
    let readable = if request.credential().is_empty() {
        repo.filter(|repo| !world.repositories[*repo].private)
            .ok_or_else(challenge)?
    } else {
        let pair = String::from_utf8(
            BASE64_STANDARD
                .decode(request.credential())
                .unwrap_or_default(),
        )
        .unwrap_or_default();
        let actor = authenticate(world, pair.split_once(':').unwrap_or_default().1)
            .map_err(|_| challenge())?;
        repo.filter(|repo| actor != Actor::App && actor.may_read(world, *repo))
            .ok_or_else(Reply::not_found)?
    };
    Ok(world.repositories[readable].git.clone())
}

impl Sim {
    /// Ends every installation's and user's token, as time would.
    pub fn expire_tokens(&self) {
        self.world.lock().sessions.tokens.clear();
    }
}
