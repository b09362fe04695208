//! The provider interface, as calls to Cloud Build's API.

use std::collections::BTreeMap;

use async_trait::async_trait;
use chrono::SecondsFormat;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::CloudBuild;
use super::build_json::BuildJson;
use super::triggers::TriggerJson;
use crate::service::gate::Cleared;
use crate::service::model::{
    Build, BuildEffect, BuildSource, GLOBAL_LOCATION, StartRequest, Trigger,
};
use crate::service::providers::adapter::{Adapter, Listing, LogExtent, OnLine, Page};
use crate::service::providers::error::{Error, Result};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PageJson {
    builds: Vec<BuildJson>,
    next_page_token: Option<String>,
}

/// The reply to a call that starts a build.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Operation {
    metadata: OperationMetadata,
}

#[derive(Default, Deserialize)]
struct OperationMetadata {
    build: Option<BuildJson>,
}

#[async_trait]
impl Adapter for CloudBuild {
    async fn list(&self, listing: &Listing<'_>, page_token: Option<&str>) -> Result<Page> {
        let source = listing.source;
        let since = listing.since.to_rfc3339_opts(SecondsFormat::Secs, true);
        let filter = format!("create_time>\"{since}\"");
        let mut query = vec![("pageSize", "100"), ("filter", &filter)];
        if let Some(token) = page_token {
            query.push(("pageToken", token));
        }
        let request = self.http.get(self.url(source, &["builds"])).query(&query);
        let page: PageJson = self.json(request).await?;
        Ok(Page {
            builds: page.builds.into_iter().map(BuildJson::into_build).collect(),
            next_token: page.next_page_token.filter(|token| !token.is_empty()),
        })
    }

    async fn refresh(&self, build: &Build) -> Result<Build> {
        let url = self.url(&build.source(), &["builds", &build.external_id]);
        let json: BuildJson = self.json(self.http.get(url)).await?;
        Ok(json.into_build())
    }

    async fn read_log(
        &self,
        build: &Build,
        max_bytes: usize,
        on_line: &mut OnLine<'_>,
    ) -> Result<LogExtent> {
        self.read_build_log(build, max_bytes, on_line).await
    }

    async fn find_trigger(&self, source: &BuildSource, name: &str) -> Result<Option<Trigger>> {
        let request = self.http.get(self.url(source, &["triggers", name]));
        match self.json::<TriggerJson>(request).await {
            Ok(trigger) => Ok(Some(Trigger {
                source: source.clone(),
                id: trigger.id,
                name: trigger.name,
            })),
            Err(Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    async fn carry_out(&self, cleared: &Cleared<BuildEffect<'_>>) -> Result<Option<Build>> {
        match *cleared.effect() {
            BuildEffect::Start(request) => return self.start(request).await,
            BuildEffect::Retry(build) => return self.retry(build).await,
            BuildEffect::Cancel(build) => self.cancel(build).await?,
            BuildEffect::Approve { build, comment } => {
                self.send_decision(build, "APPROVED", comment).await?;
            }
            BuildEffect::Reject { build, comment } => {
                self.send_decision(build, "REJECTED", comment).await?;
            }
        }
        Ok(None)
    }
}

impl CloudBuild {
    async fn start(&self, request: &StartRequest<'_>) -> Result<Option<Build>> {
        let Trigger { source, id, .. } = request.trigger;
        let mut body =
            json!({"commitSha": request.commit, "substitutions": substitutions(request)});
        // The global path takes the revision as the whole body. A regional path takes it in a field.
        if source.location != GLOBAL_LOCATION {
            body = json!({"source": body});
        }
        let url = self.url(source, &["triggers", &format!("{id}:run")]);
        self.start_operation(url, &body).await
    }

    async fn retry(&self, build: &Build) -> Result<Option<Build>> {
        let url = self.action_url(build, "retry");
        self.start_operation(url, &json!({})).await
    }

    async fn cancel(&self, build: &Build) -> Result<()> {
        let url = self.action_url(build, "cancel");
        match self.send(self.http.post(url).json(&json!({}))).await {
            Ok(_) => Ok(()),
            // These are the answers for a build that has already ended.
            Err(Error::NotFound { .. }) => Ok(()),
            Err(Error::Refused { status, .. }) if status == 400 || status == 409 => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn action_url(&self, build: &Build, action: &str) -> Url {
        let last_segment = format!("{}:{action}", build.external_id);
        self.url(&build.source(), &["builds", &last_segment])
    }

    async fn start_operation(&self, url: Url, body: &Value) -> Result<Option<Build>> {
        let operation: Operation = self.json(self.http.post(url).json(body)).await?;
        match operation.metadata.build {
            Some(build) if !build.id.is_empty() => Ok(Some(build.into_build())),
            _ => Ok(None),
        }
    }

    async fn send_decision(&self, build: &Build, decision: &str, comment: &str) -> Result<()> {
        let url = self.action_url(build, "approve");
        let body = json!({"approvalResult": {"decision": decision, "comment": comment}});
        self.send(self.http.post(url).json(&body)).await?;
        Ok(())
    }
}

/// The substitutions that a pull-request trigger would set.
fn substitutions(request: &StartRequest<'_>) -> BTreeMap<&'static str, String> {
    let mut substitutions = BTreeMap::from([("_PR_NUMBER", request.pull_request.to_string())]);
    for (name, branch) in [
        ("_HEAD_BRANCH", request.head_branch),
        ("_BASE_BRANCH", request.base_branch),
    ] {
        // Steps paste these values into shell scripts, and a stranger names the branch.
        if is_safe_in_a_shell(branch) {
            substitutions.insert(name, branch.to_owned());
        }
    }
    substitutions
}

fn is_safe_in_a_shell(branch: &str) -> bool {
    branch.starts_with(|c: char| c.is_ascii_alphanumeric())
        && branch
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-/".contains(c))
}
