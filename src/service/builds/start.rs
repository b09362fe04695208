//! Starts a build at most once, though Cloud Build's calls have no idempotency key.
//!
//! The intent is stored before the call. After a call with no clear answer, it is repeated only
//! once Cloud Build's own list has shown that no build came of it.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use chrono::{TimeDelta, Utc};

use super::{Refusal, discover, is_active, is_withheld, refusal, trigger_of};
use crate::markdown;
use crate::service::bot::Context;
use crate::service::config::Mode;
use crate::service::github::pulls::PullRequest;
use crate::service::model::ids::BuildId;
use crate::service::providers::cloud_build::triggers::Trigger;
use crate::service::providers::cloud_build::{self, Build, Status};
use crate::service::store::approvals::{self, NewPermit};
use crate::service::store::jobs::Work;
use crate::service::store::starts::{self, Key, NewStart, Start, State};

/// Longer than a call can take, with its credentials.
const LEASE: Duration = Duration::from_secs(35);
/// How long a build may take to show in Cloud Build's list.
const LIST_DELAY: TimeDelta = TimeDelta::seconds(4);
/// A build that has not shown after this long never will.
const GIVE_UP_AFTER: TimeDelta = TimeDelta::minutes(10);
const MAX_CALLS: i32 = 4;

/// Not a failure: the job should run again at that time.
#[derive(Debug, thiserror::Error)]
#[error("postponed until {0}")]
pub struct Postpone(pub chrono::DateTime<Utc>);

/// A request for builds of a pull request's head.
pub struct Order<'a> {
    pub context: &'a Context<'a>,
    pub pull: &'a PullRequest,
    /// Names the request. However often it is repeated, it gets one build for each trigger.
    pub cause: String,
    pub by: &'a str,
    /// Whether it counts against an outside author's allowance.
    pub capped: bool,
}

/// The build's id where it is known, or why there is none.
pub type Started = Result<Option<BuildId>, Refusal>;

enum Call<'a> {
    Retry(&'a Build),
    Run {
        project: &'a str,
        location: &'a str,
        trigger: &'a Trigger,
    },
}

impl Order<'_> {
    /// All requests for the head, this one included.
    pub async fn starts(&self) -> Result<Vec<Start>> {
        starts::of_commit(
            self.context.db,
            self.context.repository.id,
            self.pull.number,
            &self.pull.head.sha,
        )
        .await
    }

    pub async fn retry(&self, failed: &Build) -> Result<Started> {
        let started = self.start(trigger_of(failed), Call::Retry(failed)).await?;
        if started.is_ok() && self.context.settings.builds.mode == Mode::Approval {
            self.permit(Some(trigger_of(failed))).await?;
            let pull_request = self.pull.number;
            self.context
                .enqueue(pull_request, Work::ApproveBuilds { pull_request }, None)
                .await?;
        }
        Ok(started)
    }

    /// Lets one pending build of the head through, for `trigger` or for each.
    pub async fn permit(&self, trigger: Option<&str>) -> Result<()> {
        let permit = NewPermit {
            repository: self.context.repository.id,
            cause: &self.cause,
            trigger,
            pull_request: self.pull.number,
            commit: &self.pull.head.sha,
            granted_by: self.by,
        };
        approvals::grant(self.context.db, &permit).await
    }

    pub async fn run_manual_triggers(&self) -> Result<Vec<Started>> {
        let mut outcomes = Vec::new();
        for name in &self.context.settings.builds.manual_triggers {
            outcomes.push(self.run_trigger(name).await?);
        }
        Ok(outcomes)
    }

    async fn run_trigger(&self, name: &str) -> Result<Started> {
        let settings = self.context.settings;
        let project = settings.cloud_build_project.as_deref().unwrap_or_default();
        for location in &settings.builds.locations {
            match self
                .context
                .bot
                .cloud_build
                .trigger(project, location, name)
                .await
            {
                Ok(trigger) => {
                    return self
                        .start(
                            &trigger.name,
                            Call::Run {
                                project,
                                location,
                                trigger: &trigger,
                            },
                        )
                        .await;
                }
                Err(cloud_build::Error::NotFound { .. }) => {}
                Err(error) => return Ok(Err(refusal("find the trigger", &error).ok_or(error)?)),
            }
        }
        let name = markdown::code(name);
        Ok(Err(format!(
            "Cloud Build has no trigger {name} in `builds.locations`. Please tell a maintainer."
        )))
    }

    async fn start(&self, trigger: &str, call: Call<'_>) -> Result<Started> {
        let key = Key {
            repository: self.context.repository.id,
            cause: &self.cause,
            trigger,
        };
        let mut starts = self.starts().await?;
        starts.retain(|start| start.trigger == trigger);
        let own = starts.iter().find(|start| start.cause == self.cause);
        if let Some(own) = own
            && let Some(outcome) = self.recover(key, own).await?
        {
            return Ok(outcome);
        }
        let builds = self.builds(trigger).await?;
        let is_on_its_way = |start: &Start| {
            start.cause != self.cause
                && Utc::now() - start.created_at < GIVE_UP_AFTER
                && builds
                    .iter()
                    .all(|build| start.known.contains(&build.build_id()))
        };
        if let Some(active) = builds.iter().find(|build| is_active(build)) {
            let doing = if active.status == Status::Pending {
                "waiting for approval"
            } else {
                "under way"
            };
            return Ok(Err(format!("A build of this commit is already {doing}.")));
        } else if starts.iter().any(is_on_its_way) {
            return Ok(Err(
                "A build of this commit is already being started.".into()
            ));
        }

        let new = NewStart {
            pull_request: self.pull.number,
            commit: &self.pull.head.sha,
            retry_of: if let Call::Retry(failed) = call {
                Some(failed.build_id())
            } else {
                None
            },
            capped: self.capped,
            known: builds.iter().map(Build::build_id).collect(),
        };
        if !starts::claim(
            self.context.db,
            key,
            &new,
            own.map_or(0, |own| own.calls) + 1,
            LEASE,
        )
        .await?
        {
            return Err(Postpone(Utc::now() + LIST_DELAY).into());
        }
        self.call(key, call).await
    }

    async fn call(&self, key: Key<'_>, call: Call<'_>) -> Result<Started> {
        let (db, cloud_build, began) = (self.context.db, &self.context.bot.cloud_build, Utc::now());
        let summary = match call {
            Call::Retry(failed) => format!("Retry the build {}", failed.id),
            Call::Run { trigger, .. } => format!("Run the trigger {}", trigger.id),
        };
        if is_withheld(self.context, summary).await? {
            return self.end(key, Ok(None)).await;
        }
        let reply = match call {
            Call::Retry(failed) => cloud_build.retry(failed.reference()).await,
            Call::Run {
                project,
                location,
                trigger,
            } => {
                let (head, substitutions) = (&self.pull.head.sha, substitutions(self.pull));
                cloud_build
                    .run_trigger(project, location, &trigger.id, head, &substitutions)
                    .await
            }
        };
        match reply.map_err(|error| refusal("start the build", &error)) {
            Ok(build) => {
                let build = build.filter(|build| !build.id.is_empty());
                starts::settle(db, key, State::Started, Utc::now()).await?;
                if let Some(build) = &build {
                    self.context
                        .history()
                        .save(build, Some(self.pull.number))
                        .await?;
                }
                Ok(Ok(build.map(|build| build.build_id())))
            }
            Err(Some(refusal)) => self.end(key, Err(refusal)).await,
            Err(None) => {
                // The slower Cloud Build was to fail, the longer it may go on with the request.
                let settles_at = Utc::now() + (Utc::now() - began) / 2 + LIST_DELAY;
                starts::settle(db, key, State::Calling, settles_at).await?;
                Err(Postpone(settles_at).into())
            }
        }
    }

    /// What came of an earlier call, unless it is certain that nothing did.
    async fn recover(&self, key: Key<'_>, start: &Start) -> Result<Option<Started>> {
        if start.state == State::Started {
            return Ok(Some(Ok(None)));
        }
        let (asked_at, since) = (Utc::now(), start.created_at - TimeDelta::minutes(5));
        let listed =
            discover::commit(self.context, self.pull.number, &self.pull.head.sha, since).await;
        let builds = self.builds(key.trigger).await?;
        if let Some(build) = builds
            .into_iter()
            .find(|build| !start.known.contains(&build.build_id()))
        {
            return self.end(key, Ok(Some(build.build_id()))).await.map(Some);
        }
        if asked_at < start.settles_at {
            return Err(Postpone(start.settles_at).into());
        }
        match listed {
            Ok(()) if start.calls < MAX_CALLS => return Ok(None),
            Err(error)
                if asked_at - start.created_at < GIVE_UP_AFTER
                    && !error
                        .downcast_ref()
                        .is_some_and(cloud_build::Error::is_permanent) =>
            {
                return Err(error);
            }
            _ => {}
        }
        let refusal = "Cloud Build gave no clear answer. If no build shows in a few minutes, please ask again.";
        self.end(key, Err(refusal.into())).await.map(Some)
    }

    async fn end(&self, key: Key<'_>, outcome: Started) -> Result<Started> {
        let state = if outcome.is_ok() {
            State::Started
        } else {
            State::Refused
        };
        starts::settle(self.context.db, key, state, Utc::now()).await?;
        Ok(outcome)
    }

    async fn builds(&self, trigger: &str) -> Result<Vec<Build>> {
        let mut builds = self
            .context
            .history()
            .of_commit(self.pull.number, &self.pull.head.sha)
            .await?;
        builds.retain(|build| trigger_of(build) == trigger);
        Ok(builds)
    }
}

/// What a pull-request trigger would set. Steps paste these into shell scripts, so a branch with
/// an odd name is left out.
fn substitutions(pull: &PullRequest) -> BTreeMap<String, String> {
    let is_plain = |value: &str| {
        value.starts_with(|c: char| c.is_ascii_alphanumeric())
            && value
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "._-/".contains(c))
    };
    let all = [
        ("_PR_NUMBER", pull.number.to_string()),
        ("_HEAD_BRANCH", pull.head.name.clone()),
        ("_BASE_BRANCH", pull.base.name.clone()),
    ];
    all.into_iter()
        .filter(|(_, value)| is_plain(value))
        .map(|(name, value)| (name.to_owned(), value))
        .collect()
}
