//! Build triggers, of both repository generations.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use super::build::GLOBAL;
use super::{Build, CloudBuild, Result};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Trigger {
    pub id: String,
    pub name: String,
    pub disabled: bool,
    github: Events,
    repository_event_config: Events,
    approval_config: ApprovalConfig,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Events {
    /// The first generation names the repository with these two.
    owner: String,
    name: String,
    /// The second names a connection's link to it.
    repository: String,
    pull_request: Option<PullRequestFilter>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PullRequestFilter {
    pub comment_control: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ApprovalConfig {
    approval_required: bool,
}

impl Trigger {
    /// `Some` for a pull-request trigger, which the API refuses to run.
    pub fn pull_request(&self) -> Option<&PullRequestFilter> {
        self.github
            .pull_request
            .as_ref()
            .or(self.repository_event_config.pull_request.as_ref())
    }

    /// Whether it may be for the repository `OWNER/NAME`. A link can have any name, but mostly has the repository's.
    pub fn may_be_for(&self, repository: &str) -> bool {
        let Events { owner, name, .. } = &self.github;
        let short = repository
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .to_lowercase();
        repository.eq_ignore_ascii_case(&format!("{owner}/{name}"))
            || self
                .repository_event_config
                .repository
                .to_lowercase()
                .ends_with(&short)
    }

    pub fn needs_approval(&self) -> bool {
        self.approval_config.approval_required
    }
}

impl CloudBuild {
    /// `trigger` is an id or a name.
    pub async fn trigger(&self, project: &str, location: &str, trigger: &str) -> Result<Trigger> {
        self.json(
            self.http
                .get(self.url(project, location, &["triggers", trigger])),
        )
        .await
    }

    pub async fn triggers(&self, project: &str, location: &str) -> Result<Vec<Trigger>> {
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Page {
            triggers: Vec<Trigger>,
            next_page_token: String,
        }
        let url = self.url(project, location, &["triggers"]);
        let mut page: Page = self.json(self.http.get(url.clone())).await?;
        let mut triggers = page.triggers;
        while !page.next_page_token.is_empty() {
            page = self
                .json(
                    self.http
                        .get(url.clone())
                        .query(&[("pageToken", &page.next_page_token)]),
                )
                .await?;
            triggers.extend(page.triggers);
        }
        Ok(triggers)
    }

    /// Builds `commit`, and returns the new build if the reply names it.
    pub async fn run_trigger(
        &self,
        project: &str,
        location: &str,
        trigger: &str,
        commit: &str,
        substitutions: &BTreeMap<String, String>,
    ) -> Result<Option<Build>> {
        let source = json!({"commitSha": commit, "substitutions": substitutions});
        // The global path takes the source bare; the regional one takes it wrapped.
        let body = if location == GLOBAL {
            source
        } else {
            json!({"source": source})
        };
        self.start(
            self.url(project, location, &["triggers", &format!("{trigger}:run")]),
            body,
        )
        .await
    }
}
