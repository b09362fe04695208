//! One job's view of its repository.

use anyhow::{Context as _, Result};
use base64::Engine;
use chrono::{DateTime, Utc};
use sqlx::PgPool;

use super::Bot;
use super::builds::history::History;
use crate::checker::source::Mirror;
use crate::service::github::pulls::PullRequest;
use crate::service::github::{self, Repo};
use crate::service::model::ids::{DeliveryId, InstallationId, PullRequestNumber, RepositoryId};
use crate::service::store::jobs::{Job, Lane, Work};
use crate::service::store::repositories::Facts;
use crate::service::{config, store};

pub struct Context<'a> {
    pub bot: &'a Bot,
    pub db: &'a PgPool,
    pub repository: store::repositories::Repository,
    pub settings: &'a config::Repository,
    pub github: Repo,
    /// The delivery that led here, passed on to later jobs for the logs.
    pub delivery: Option<DeliveryId>,
}

impl<'a> Context<'a> {
    /// `None` for a repository that is no longer served.
    pub async fn new(
        bot: &'a Bot,
        repository: RepositoryId,
        delivery: Option<DeliveryId>,
    ) -> Result<Option<Self>> {
        let Some(settings) = bot.served.settings(repository) else {
            return Ok(None);
        };
        let repository = store::repositories::get(&bot.db, repository).await?;
        if let Some(installation) = repository.installation_id {
            bot.github
                .remember_installation(&repository.name, installation.0);
        }
        let github = bot.github.repo(&repository.name);
        Ok(Some(Self {
            bot,
            db: &bot.db,
            repository,
            settings,
            github,
            delivery,
        }))
    }

    pub fn history(&self) -> History<'a> {
        History {
            db: self.db,
            repository: self.repository.id,
        }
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

    /// Asks for an RBAC check. A `request` other than `push` runs again on an unchanged commit.
    pub async fn request_check(
        &self,
        pull_request: PullRequestNumber,
        request: impl Into<String>,
    ) -> Result<()> {
        self.enqueue(
            pull_request,
            Work::CheckPullRequest {
                pull_request,
                request: request.into(),
            },
            None,
        )
        .await
    }

    /// Asks for the review to be brought up to date, if any part of it is on.
    pub async fn request_review(&self, pull_request: PullRequestNumber) -> Result<()> {
        if self.settings.review.is_empty() {
            return Ok(());
        }
        self.enqueue(pull_request, Work::ReviewPullRequest { pull_request }, None)
            .await
    }

    /// The pull request as it is now, whatever order the events came in. It is saved too.
    pub async fn pull_request(&self, number: PullRequestNumber) -> Result<Option<PullRequest>> {
        let pull = match self.github.pull_request(number.0).await {
            // Credentials that have lost the repository also find nothing; that must fail, and be
            // tried again.
            Err(github::Error::NotFound { .. }) => {
                let cure = "check that the App is installed on the repository, or that the token may read it";
                return self.github.repository().await.map(|_| None).context(cure);
            }
            other => PullRequest {
                number: number.0,
                ..other?
            },
        };
        let row = store::pull_requests::PullRequest {
            number,
            title: pull.title.clone(),
            author: pull.user.login.clone(),
            open: pull.is_open(),
            head_commit: pull.head_commit(),
            head_branch: pull.head.name.clone(),
            base_branch: pull.base.name.clone(),
            merged_at: pull.merged_at,
        };
        store::pull_requests::save(self.db, self.repository.id, &row, Utc::now()).await?;
        // The webhook that told of a new visibility may have been lost.
        if let Some(base) = pull
            .base
            .repo
            .as_ref()
            .filter(|base| base.private != self.repository.private)
        {
            self.learn(base, None).await?;
        }
        Ok(Some(pull))
    }

    /// Keeps what GitHub has said of this repository.
    pub async fn learn(
        &self,
        repository: &github::repo::Repository,
        installation_id: Option<InstallationId>,
    ) -> Result<()> {
        let facts = Facts {
            name: Some(repository.full_name.as_str()).filter(|name| !name.is_empty()),
            github_id: repository.github_id(),
            installation_id,
            private: repository.private,
            default_branch: Some(repository.default_branch.as_str())
                .filter(|name| !name.is_empty()),
        };
        store::repositories::update(self.db, self.repository.id, &facts).await
    }

    /// This machine's copy of the repository. Its methods block.
    pub async fn mirror(&self) -> Result<Mirror> {
        let credentials = format!("x-access-token:{}", self.github.git_token().await?.expose());
        Ok(Mirror {
            directory: self
                .bot
                .config
                .git_cache()
                .join(self.repository.id.to_string()),
            url: self.github.git_url(),
            authorization: format!(
                "Basic {}",
                base64::engine::general_purpose::STANDARD.encode(credentials)
            ),
        })
    }

    /// The address of `path` under the repository on GitHub.
    pub fn github_link(&self, path: &str) -> String {
        self.bot
            .config
            .github
            .web_link(&format!("{}/{path}", self.github.name()))
    }

    /// The pull request's page on the dashboard.
    pub fn pull_request_link(&self, number: PullRequestNumber) -> Option<String> {
        self.bot
            .config
            .link(&format!("/repos/{}/pulls/{number}", self.repository.name))
    }
}
