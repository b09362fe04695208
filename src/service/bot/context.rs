//! One job's view of its repository.

use anyhow::{Context as _, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{DateTime, Utc};
use sqlx::PgPool;

use super::lag;
use super::shadow::Subject;
use super::state::Bot;
use crate::checker::source::{Mirror, Remote};
use crate::service::gate::Decision;
use crate::service::github::pulls::PullRequest;
use crate::service::github::users::Permission;
use crate::service::github::{self, Repo};
use crate::service::model::effect::{Effect, GitHubEffect};
use crate::service::model::ids::{DeliveryId, InstallationId, PullRequestNumber, RepositoryId};
use crate::service::store::jobs::{Job, Lane, Pool, Publishing, Work};
use crate::service::store::repositories::Facts;
use crate::service::{config, store};

pub struct Context<'a> {
    pub bot: &'a Bot,
    pub db: &'a PgPool,
    pub repository: store::repositories::Repository,
    pub settings: &'a config::Repository,
    pub github: Repo,
    /// The delivery that led to this job. Later jobs inherit it, to connect their logs.
    pub delivery: Option<DeliveryId>,
    lane: Lane,
}

impl<'a> Context<'a> {
    /// For work outside the queue, such as a sweep. `None` if the repository is no longer served.
    pub async fn new(bot: &'a Bot, repository: RepositoryId) -> Result<Option<Self>> {
        let Some(settings) = bot.served.settings(repository) else {
            return Ok(None);
        };
        let repository = store::repositories::get(&bot.db, repository).await?;
        Ok(Some(Self {
            bot,
            db: &bot.db,
            github: github_handle(bot, &repository),
            repository,
            settings,
            delivery: None,
            lane: Lane::Repository,
        }))
    }

    /// `None` if the job's repository is no longer served.
    pub async fn for_job(bot: &'a Bot, job: &Job) -> Result<Option<Self>> {
        let Some(mut context) = Self::new(bot, job.repository).await? else {
            return Ok(None);
        };
        context.delivery = job.delivery.clone();
        context.lane = job.lane;
        Ok(Some(context))
    }

    /// Reads the repository's row again, after [`Self::save_repository`] has changed it.
    pub async fn reload_repository(&mut self) -> Result<()> {
        self.repository = store::repositories::get(self.db, self.repository.id).await?;
        self.github = github_handle(self.bot, &self.repository);
        Ok(())
    }

    /// Either clears `effect` for the caller to send, or records it as withheld by shadow mode.
    pub async fn submit<E: Effect>(&self, effect: E) -> Result<Decision<E>> {
        let subject = Subject {
            repository: Some(self.repository.id),
            pull_request: self.lane.pull_request(),
        };
        self.bot.shadow.submit(subject, effect).await
    }

    /// Submits `effect` and sends it if it is cleared, for callers that go on alike either way.
    pub async fn write(&self, effect: GitHubEffect) -> Result<()> {
        if let Decision::Send(cleared) = self.submit(effect).await? {
            self.github.send(cleared).await?;
        }
        Ok(())
    }

    /// Adds a job to a lane of this repository, to run at `at` or at once.
    pub async fn enqueue(
        &self,
        lane: impl Into<Lane>,
        work: Work,
        at: Option<DateTime<Utc>>,
    ) -> Result<()> {
        let job = Job {
            repository: self.repository.id,
            lane: lane.into(),
            delivery: self.delivery.clone(),
            work,
        };
        store::jobs::enqueue(self.db, &job, at).await
    }

    /// Asks for an RBAC check. A `request` other than `push` checks even an unchanged commit again.
    pub async fn request_check(
        &self,
        pull_request: PullRequestNumber,
        request: impl Into<String>,
    ) -> Result<()> {
        let work = Work::CheckPullRequest {
            pull_request,
            request: request.into(),
            publishing: Publishing::Everything,
        };
        self.enqueue(pull_request, work, None).await
    }

    /// Asks for the review to be brought up to date, if any review feature is on.
    pub async fn request_review(&self, pull_request: PullRequestNumber) -> Result<()> {
        self.request_review_as(pull_request, Publishing::Everything)
            .await
    }

    pub async fn request_review_as(
        &self,
        pull_request: PullRequestNumber,
        publishing: Publishing,
    ) -> Result<()> {
        if self.settings.review.is_empty() {
            return Ok(());
        }
        let work = Work::ReviewPullRequest {
            pull_request,
            publishing,
        };
        self.enqueue(pull_request, work, None).await
    }

    /// Asks GitHub for the pull request as it is now, since events come in any order, and saves it.
    /// `None` if it does not exist. While GitHub's API lags behind a webhook, the job is postponed.
    pub async fn pull_request(&self, number: PullRequestNumber) -> Result<Option<PullRequest>> {
        let mut pull = match self.github.pull_request(number).await {
            Ok(pull) => pull,
            Err(github::Error::NotFound { .. }) => {
                // GitHub also answers 404 when we have lost access to the whole repository. That
                // must be an error, so that the job is retried.
                self.github.repository().await.context(
                    "check that the App is installed on the repository, or that the token may read it",
                )?;
                lag::check(self.db, self.repository.id, number, None).await?;
                return Ok(None);
            }
            Err(error) => return Err(error.into()),
        };
        lag::check(self.db, self.repository.id, number, Some(&pull)).await?;
        pull.number = number;
        let row = store::pull_requests::PullRequest {
            number,
            title: pull.title.clone(),
            author: pull.user.login.clone(),
            open: pull.is_open(),
            head_commit: pull.head.sha.clone(),
            head_branch: pull.head.name.clone(),
            base_branch: pull.base.name.clone(),
            merged_at: pull.merged_at,
        };
        store::pull_requests::save(self.db, self.repository.id, &row, Utc::now()).await?;
        if !pull.is_open() {
            let ending = store::pull_requests::Ending {
                closed_at: pull.closed_at,
                merge_commit: pull.merge_commit_sha.as_ref(),
            };
            store::pull_requests::save_ending(self.db, self.repository.id, number, &ending).await?;
        }
        // We may have missed the webhook about a change of visibility.
        if let Some(base) = &pull.base.repo
            && base.private != self.repository.private
        {
            self.save_repository(base, None).await?;
        }
        Ok(Some(pull))
    }

    /// Like [`Self::pull_request`], but also `None` if it is closed.
    pub async fn open_pull_request(
        &self,
        number: PullRequestNumber,
    ) -> Result<Option<PullRequest>> {
        let pull = self.pull_request(number).await?;
        Ok(pull.filter(PullRequest::is_open))
    }

    /// What `login` may do in the repository. If GitHub will not say, that is an error and not a no.
    pub async fn permission(&self, login: &str) -> Result<Permission> {
        let permission = self.github.permission(login).await;
        permission.with_context(|| format!("cannot learn what access {login} has"))
    }

    /// Saves what GitHub has said about this repository. Empty fields change nothing.
    pub async fn save_repository(
        &self,
        repository: &github::repo::Repository,
        installation_id: Option<InstallationId>,
    ) -> Result<()> {
        let facts = Facts {
            name: non_empty(&repository.full_name),
            github_id: repository.id,
            installation_id,
            private: repository.private,
            default_branch: non_empty(&repository.default_branch),
        };
        store::repositories::update(self.db, self.repository.id, &facts).await
    }

    /// This machine's copy of the git repository. Its methods block. Each of the repository's check
    /// queues has its own, so that a slow fetch holds up only one.
    pub async fn mirror(&self) -> Result<Mirror> {
        self.mirror_of(&self.github, &self.repository.id.to_string())
            .await
    }

    /// This machine's copy of any repository, in this folder of the cache.
    pub async fn mirror_of(&self, github: &Repo, folder: &str) -> Result<Mirror> {
        let token = github.git_token().await?;
        let credentials = BASE64_STANDARD.encode(format!("x-access-token:{}", token.expose()));
        let name = format!("{folder}-{}", Pool::Check.queue_of(self.lane));
        let limits = self.bot.config.limits;
        Ok(Mirror {
            directory: self.bot.config.git_cache().join(name),
            remote: Remote {
                url: github.git_url(),
                authorization: format!("Basic {credentials}"),
                time_limit: limits.fetch_time(),
                max_bytes: limits.fetch_bytes(),
            },
        })
    }

    /// The URL of `path` under the repository on GitHub.
    pub fn github_link(&self, path: &str) -> String {
        let path = format!("{}/{path}", self.github.name());
        self.bot.config.github.web_link(&path)
    }

    /// The URL of the pull request's page on the dashboard.
    pub fn pull_request_link(&self, number: PullRequestNumber) -> Option<String> {
        let path = format!("/repos/{}/pulls/{number}", self.repository.name);
        self.bot.config.link(&path)
    }
}

fn github_handle(bot: &Bot, repository: &store::repositories::Repository) -> Repo {
    if let Some(installation) = repository.installation_id {
        bot.github
            .remember_installation(&repository.name, installation);
    }
    bot.github.repo(&repository.name)
}

fn non_empty(text: &str) -> Option<&str> {
    if text.is_empty() { None } else { Some(text) }
}
