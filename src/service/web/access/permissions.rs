//! What GitHub says that a person may do, remembered briefly to spare its rate limit.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::service::github::GitHub;
use crate::service::github::users::Permission;
use crate::service::model::ids::RepositoryId;
use crate::service::store::history::repositories::Repository;

/// How long someone who lost their access may go on reading.
const LIFETIME: Duration = Duration::from_secs(300);
const AFTER_FAILURE: Duration = Duration::from_secs(10);
const PATIENCE: Duration = Duration::from_secs(5);
const MAX_REMEMBERED: usize = 10_000;

#[derive(PartialEq, Eq, Hash)]
struct Question {
    login: String,
    repository: RepositoryId,
    /// Anyone can read a public repository, which must not carry over if it turns private.
    private: bool,
}

/// Each answer, with the time at which it runs out.
#[derive(Default)]
pub struct Permissions(Mutex<HashMap<Question, (Permission, Instant)>>);

impl Permissions {
    /// Without an answer from GitHub, there is no permission.
    pub async fn of(&self, github: &GitHub, repository: &Repository, login: &str) -> Permission {
        let question = Question {
            login: login.to_owned(),
            repository: repository.id,
            private: repository.private,
        };
        let known = self.0.lock().unwrap().get(&question).copied();
        if let Some((held, _)) = known.filter(|(_, until)| *until > Instant::now()) {
            return held;
        }
        let answer = ask(github, repository, login).await;
        let (held, lifetime) =
            answer.map_or((Permission::None, AFTER_FAILURE), |held| (held, LIFETIME));
        let mut known = self.0.lock().unwrap();
        if known.len() >= MAX_REMEMBERED {
            known.clear();
        }
        known.insert(question, (held, Instant::now() + lifetime));
        held
    }
}

pub async fn ask(github: &GitHub, repository: &Repository, login: &str) -> Option<Permission> {
    let answer = tokio::time::timeout(PATIENCE, github.repo(&repository.name).permission(login))
        .await
        .ok()?;
    answer
        .inspect_err(|error| tracing::warn!(%error, login, "could not learn a visitor's access"))
        .ok()
}
