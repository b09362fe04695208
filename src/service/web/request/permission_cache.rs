//! Visitors' permissions on GitHub, cached briefly to save GitHub's rate limit.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::service::github::GitHub;
use crate::service::github::users::Permission;
use crate::service::model::ids::RepositoryId;
use crate::service::store::history::repositories::Repository;

/// Someone who has lost access can go on reading for this long.
const LIFETIME: Duration = Duration::from_secs(300);
const LIFETIME_AFTER_FAILURE: Duration = Duration::from_secs(10);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_ENTRIES: usize = 10_000;

#[derive(PartialEq, Eq, Hash)]
struct Key {
    login: String,
    repository: RepositoryId,
    /// Anyone can read a public repository, so that answer must not be reused once it is private.
    private: bool,
}

#[derive(Clone, Copy)]
struct Entry {
    permission: Option<Permission>,
    expires_at: Instant,
}

#[derive(Default)]
pub struct PermissionCache(Mutex<HashMap<Key, Entry>>);

impl PermissionCache {
    /// Returns `None` if GitHub does not answer.
    pub async fn get(
        &self,
        github: &GitHub,
        repository: &Repository,
        login: &str,
    ) -> Option<Permission> {
        let key = Key {
            login: login.to_owned(),
            repository: repository.id,
            private: repository.private,
        };
        let cached = self.0.lock().unwrap().get(&key).copied();
        if let Some(entry) = cached
            && entry.expires_at > Instant::now()
        {
            return entry.permission;
        }
        let permission = fetch(github, repository, login).await;
        let lifetime = match permission {
            Some(_) => LIFETIME,
            None => LIFETIME_AFTER_FAILURE,
        };
        let entry = Entry {
            permission,
            expires_at: Instant::now() + lifetime,
        };
        let mut entries = self.0.lock().unwrap();
        if entries.len() >= MAX_ENTRIES {
            entries.clear();
        }
        entries.insert(key, entry);
        entry.permission
    }
}

/// Asks GitHub, bypassing the cache. Returns `None` if the request fails or times out.
pub async fn fetch(github: &GitHub, repository: &Repository, login: &str) -> Option<Permission> {
    let client = github.repo(&repository.name);
    match tokio::time::timeout(REQUEST_TIMEOUT, client.permission(login)).await {
        Ok(Ok(permission)) => Some(permission),
        Ok(Err(error)) => {
            tracing::warn!(%error, login, "could not get a visitor's permission from GitHub");
            None
        }
        Err(_timeout) => None,
    }
}
