//! Starts a build at most once, although the provider's call has no idempotency key.
//!
//! The intent is stored before the call, with the ids of the builds that already exist. After a
//! call with no clear answer, any other build in the provider's list is the one that we asked for.
//! The call is repeated only when the list shows none.

use std::time::Duration;

use anyhow::Result;
use chrono::{TimeDelta, Utc};

use super::effects::{self, Reply};
use super::request::BuildRequest;
use super::{RequestOutcome, discover};
use crate::service::model::{Build, BuildEffect};
use crate::service::providers;
use crate::service::store::starts::{self, Key, NewStart, Start, State};

/// Longer than a call can take, including the fetching of its credentials.
const CALL_LEASE: Duration = Duration::from_secs(35);
/// How long a new build may take to appear in the provider's list.
const LIST_DELAY: TimeDelta = TimeDelta::seconds(4);
/// How far the provider's clock may be behind ours.
const CLOCK_MARGIN: TimeDelta = TimeDelta::minutes(5);
/// A build that has not appeared after this long never will.
const GIVE_UP_AFTER: TimeDelta = TimeDelta::minutes(10);
const MAX_CALLS: i32 = 4;

/// Starts one trigger's build for one request.
pub struct Starter<'a> {
    pub request: &'a BuildRequest<'a>,
    pub trigger: &'a str,
    /// [`BuildEffect::Start`] or [`BuildEffect::Retry`].
    pub effect: BuildEffect<'a>,
}

/// What came of a call that an earlier run of the job made.
enum EarlierCall {
    /// It certainly started nothing, so it may be repeated.
    HadNoEffect,
    Decides(RequestOutcome),
}

impl Starter<'_> {
    pub async fn start_once(&self) -> Result<RequestOutcome> {
        let mut calls_so_far = 0;
        let mut other_starts = Vec::new();
        for start in self.request.starts_of_head().await? {
            if start.trigger != self.trigger {
                continue;
            }
            if start.cause != self.request.cause {
                other_starts.push(start);
                continue;
            }
            match self.check_earlier_call(&start).await? {
                EarlierCall::Decides(outcome) => return Ok(outcome),
                EarlierCall::HadNoEffect => calls_so_far = start.calls,
            }
        }

        let builds = self.stored_builds().await?;
        if let Some(reason) = reason_not_to_start(&builds, &other_starts) {
            return Ok(RequestOutcome::refused(reason));
        }
        let intent = NewStart {
            pull_request: self.request.pull.number,
            commit: &self.request.pull.head.sha,
            retry_of: match self.effect {
                BuildEffect::Retry(failed) => Some(&failed.id),
                _ => None,
            },
            is_limited: self.request.is_limited,
            known_builds: builds.into_iter().map(|build| build.id).collect(),
            call_number: calls_so_far + 1,
        };
        let db = self.request.context.db;
        if !starts::claim(db, self.key(), &intent, CALL_LEASE).await? {
            // Another worker is making this call.
            return Ok(RequestOutcome::Postponed(Utc::now() + LIST_DELAY));
        }
        self.call_provider().await
    }

    async fn call_provider(&self) -> Result<RequestOutcome> {
        let context = self.request.context;
        let called_at = Utc::now();
        match effects::send(context, self.effect).await? {
            Reply::Accepted(new_build) => {
                self.record_end(State::Started).await?;
                let Some(build) = new_build else {
                    return Ok(RequestOutcome::Accepted(None));
                };
                let number = self.request.pull.number;
                context.history().save(&build, Some(number)).await?;
                Ok(RequestOutcome::Accepted(Some(build.id)))
            }
            Reply::Failed(providers::Error::Transient { .. }) => {
                // The longer the provider took to fail, the longer it may go on with the request.
                let now = Utc::now();
                let settles_at = now + (now - called_at) / 2 + LIST_DELAY;
                starts::update(context.db, self.key(), State::Calling, settles_at).await?;
                Ok(RequestOutcome::Postponed(settles_at))
            }
            Reply::Failed(error) => {
                self.record_end(State::Refused).await?;
                RequestOutcome::from_error(self.effect.provider(), "start the build", error)
            }
        }
    }

    async fn check_earlier_call(&self, start: &Start) -> Result<EarlierCall> {
        if start.state == State::Started {
            return Ok(EarlierCall::Decides(RequestOutcome::Accepted(None)));
        }
        let BuildRequest { context, pull, .. } = self.request;
        let listed_at = Utc::now();
        let since = start.created_at - CLOCK_MARGIN;
        let listing =
            discover::record_builds_of_commit(context, pull.number, &pull.head.sha, since).await;
        // Even if the listing failed, the build's own message may have arrived.
        for build in self.stored_builds().await? {
            if !start.known_builds.contains(&build.id) {
                self.record_end(State::Started).await?;
                let outcome = RequestOutcome::Accepted(Some(build.id));
                return Ok(EarlierCall::Decides(outcome));
            }
        }
        if listed_at < start.settles_at {
            let outcome = RequestOutcome::Postponed(start.settles_at);
            return Ok(EarlierCall::Decides(outcome));
        }
        match listing {
            Ok(()) if start.calls < MAX_CALLS => Ok(EarlierCall::HadNoEffect),
            Err(error) if !is_permanent(&error) && listed_at - start.created_at < GIVE_UP_AFTER => {
                Err(error)
            }
            _ => self.give_up().await.map(EarlierCall::Decides),
        }
    }

    async fn give_up(&self) -> Result<RequestOutcome> {
        self.record_end(State::Refused).await?;
        Ok(RequestOutcome::Refused(format!(
            "{} gave no clear answer. If no build appears in a few minutes, please ask again.",
            self.effect.provider().title()
        )))
    }

    async fn record_end(&self, state: State) -> Result<()> {
        starts::update(self.request.context.db, self.key(), state, Utc::now()).await
    }

    /// The trigger's builds of the head, oldest first.
    async fn stored_builds(&self) -> Result<Vec<Build>> {
        let BuildRequest { context, pull, .. } = self.request;
        let history = context.history();
        let mut builds = history.of_commit(pull.number, &pull.head.sha).await?;
        builds.retain(|build| build.trigger() == self.trigger);
        Ok(builds)
    }

    fn key(&self) -> Key<'_> {
        Key {
            repository: self.request.context.repository.id,
            cause: &self.request.cause,
            trigger: self.trigger,
        }
    }
}

/// `builds` and `other_starts` are those of the same commit and trigger.
fn reason_not_to_start(builds: &[Build], other_starts: &[Start]) -> Option<&'static str> {
    if let Some(active) = builds.iter().find(|build| build.is_active()) {
        if active.is_awaiting_approval() {
            return Some("A build of this commit is already waiting for approval.");
        }
        return Some("A build of this commit is already under way.");
    }
    for start in other_starts {
        let is_new = |build: &Build| !start.known_builds.contains(&build.id);
        let has_appeared = builds.iter().any(is_new);
        if !has_appeared && Utc::now() - start.created_at < GIVE_UP_AFTER {
            return Some("A build of this commit is already being started.");
        }
    }
    None
}

fn is_permanent(error: &anyhow::Error) -> bool {
    let provider_error = error.downcast_ref::<providers::Error>();
    provider_error.is_some_and(providers::Error::is_permanent)
}
