//! A request to build a pull request's head, from a command, a push or a known flake.

use anyhow::Result;

use super::RequestOutcome;
use super::start::Starter;
use crate::markdown;
use crate::service::bot::Context;
use crate::service::config::Mode;
use crate::service::github::pulls::PullRequest;
use crate::service::model::{Build, BuildEffect, Provider, StartRequest, Trigger};
use crate::service::store::approvals::{self, NewPermit};
use crate::service::store::jobs::Work;
use crate::service::store::starts::{self, Start};

pub struct BuildRequest<'a> {
    pub context: &'a Context<'a>,
    pub pull: &'a PullRequest,
    /// Identifies the request, such as `command:12`. However often it is repeated, it gets one
    /// build for each trigger.
    pub cause: String,
    /// Who asked.
    pub requester: &'a str,
    /// Whether it counts against the retries that an author without write access may ask for.
    pub is_limited: bool,
}

impl BuildRequest<'_> {
    /// The builds that any request has started for this head, or is starting.
    pub async fn starts_of_head(&self) -> Result<Vec<Start>> {
        let (db, repository) = (self.context.db, self.context.repository.id);
        starts::of_commit(db, repository, self.pull.number, &self.pull.head.sha).await
    }

    pub async fn retry(&self, failed: &Build) -> Result<RequestOutcome> {
        let trigger = failed.trigger();
        let outcome = self.start(trigger, BuildEffect::Retry(failed)).await?;
        // The new build will wait for approval, as the failed one did.
        if let RequestOutcome::Accepted(_) = outcome
            && failed.provider == Provider::CloudBuild
            && self.context.settings.builds.mode == Mode::Approval
        {
            self.grant_permit(failed.provider, Some(trigger)).await?;
            let pull_request = self.pull.number;
            let work = Work::ApproveBuilds { pull_request };
            self.context.enqueue(pull_request, work, None).await?;
        }
        Ok(outcome)
    }

    /// Permits the head's waiting builds, for each of the provider's triggers.
    pub async fn permit_all_triggers(&self, provider: Provider) -> Result<()> {
        self.grant_permit(provider, None).await
    }

    async fn grant_permit(&self, provider: Provider, trigger: Option<&str>) -> Result<()> {
        let permit = NewPermit {
            repository: self.context.repository.id,
            cause: &self.cause,
            provider,
            trigger,
            pull_request: self.pull.number,
            commit: &self.pull.head.sha,
            granted_by: self.requester,
        };
        approvals::grant(self.context.db, &permit).await
    }

    /// Returns an outcome for each trigger. It stops after one that is postponed.
    pub async fn run_manual_triggers(&self) -> Result<Vec<RequestOutcome>> {
        let mut outcomes = Vec::new();
        for name in &self.context.settings.builds.manual_triggers {
            let outcome = self.run_trigger_named(name).await?;
            let is_postponed = outcome.is_postponed();
            outcomes.push(outcome);
            if is_postponed {
                break;
            }
        }
        Ok(outcomes)
    }

    async fn run_trigger_named(&self, name: &str) -> Result<RequestOutcome> {
        for source in self.context.settings.build_sources() {
            match self.context.bot.providers.find_trigger(&source, name).await {
                Ok(Some(trigger)) => return self.run_trigger(&trigger).await,
                Ok(None) => {}
                Err(error) => {
                    return RequestOutcome::from_error(source.provider, "find the trigger", error);
                }
            }
        }
        Ok(RequestOutcome::Refused(format!(
            "There is no trigger {} in `builds.locations`. Please tell a maintainer.",
            markdown::code(name)
        )))
    }

    async fn run_trigger(&self, trigger: &Trigger) -> Result<RequestOutcome> {
        let request = StartRequest {
            trigger,
            pull_request: self.pull.number,
            commit: &self.pull.head.sha,
            head_branch: &self.pull.head.name,
            base_branch: &self.pull.base.name,
        };
        self.start(&trigger.name, BuildEffect::Start(&request))
            .await
    }

    async fn start(&self, trigger: &str, effect: BuildEffect<'_>) -> Result<RequestOutcome> {
        let starter = Starter {
            request: self,
            trigger,
            effect,
        };
        starter.start_once().await
    }
}
