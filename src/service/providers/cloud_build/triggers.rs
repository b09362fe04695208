//! How triggers are set up, which `doctor` compares with the config.

use serde::Deserialize;

use super::CloudBuild;
use crate::service::model::BuildSource;
use crate::service::providers::error::Result;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TriggerJson {
    pub id: String,
    pub name: String,
    pub disabled: bool,
    /// Set in a first-generation trigger.
    github: Events,
    /// Set in a second-generation trigger.
    repository_event_config: Events,
    developer_connect_event_config: Events,
    approval_config: ApprovalConfig,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Events {
    /// The first generation names the repository by `owner` and `name`.
    owner: String,
    name: String,
    /// The second generation and Developer Connect name a connection's link to the repository.
    #[serde(alias = "gitRepositoryLink")]
    repository: String,
    pull_request: Option<PullRequestFilter>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PullRequestFilter {
    comment_control: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ApprovalConfig {
    approval_required: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PageJson {
    triggers: Vec<TriggerJson>,
    next_page_token: String,
}

impl TriggerJson {
    pub fn is_called(&self, name_or_id: &str) -> bool {
        self.name == name_or_id || self.id == name_or_id
    }

    /// Whether pull requests set it off. The API refuses to run such a trigger.
    pub fn is_for_pull_requests(&self) -> bool {
        self.pull_request_filter().is_some()
    }

    /// Whether a stranger's pull request is built only after a writer's `/gcbrun`.
    pub fn has_comment_control(&self) -> bool {
        let Some(filter) = self.pull_request_filter() else {
            return false;
        };
        let control = filter.comment_control.as_deref();
        control.is_some_and(|control| control != "COMMENTS_DISABLED")
    }

    pub fn needs_approval(&self) -> bool {
        self.approval_config.approval_required
    }

    /// Whether it may be for the repository `OWNER/NAME`. After the first generation this is a
    /// guess: a link can have any name, but it usually ends in the repository's.
    pub fn may_be_for(&self, repository: &str) -> bool {
        let Events { owner, name, .. } = &self.github;
        if repository.eq_ignore_ascii_case(&format!("{owner}/{name}")) {
            return true;
        }
        let short_name = repository.rsplit('/').next().unwrap_or_default();
        self.all_events().any(|events| {
            let link = events.repository.to_lowercase();
            link.ends_with(&short_name.to_lowercase())
        })
    }

    /// A trigger sets at most one of these.
    fn all_events(&self) -> impl Iterator<Item = &Events> {
        [
            &self.github,
            &self.repository_event_config,
            &self.developer_connect_event_config,
        ]
        .into_iter()
    }

    fn pull_request_filter(&self) -> Option<&PullRequestFilter> {
        self.all_events()
            .find_map(|events| events.pull_request.as_ref())
    }
}

impl CloudBuild {
    pub async fn triggers(&self, source: &BuildSource) -> Result<Vec<TriggerJson>> {
        let url = self.url(source, &["triggers"]);
        let mut triggers = Vec::new();
        let mut request = self.http.get(url.clone());
        loop {
            let page: PageJson = self.json(request).await?;
            triggers.extend(page.triggers);
            if page.next_page_token.is_empty() {
                return Ok(triggers);
            }
            let query = [("pageToken", page.next_page_token)];
            request = self.http.get(url.clone()).query(&query);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_developer_connect_trigger_is_known_by_its_link() {
        let trigger = json!({"developerConnectEventConfig": {
            "gitRepositoryLink": "projects/p/locations/l/connections/c/gitRepositoryLinks/example-operator",
            "pullRequest": {"branch": "main", "commentControl": "COMMENTS_ENABLED"},
        }});
        let trigger: TriggerJson = serde_json::from_value(trigger).unwrap();
        assert!(trigger.is_for_pull_requests() && trigger.has_comment_control());
        assert!(trigger.may_be_for("example/operator"));
        assert!(!trigger.may_be_for("example/other"));
    }
}
