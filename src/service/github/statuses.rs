//! Commit statuses.

use http::Method;
use serde::Serialize;
use serde_json::json;

use super::error::Result;
use super::repo::Repo;
use super::text::{clip, escape};

const MAX_DESCRIPTION: usize = 140;

#[derive(Clone, Debug)]
pub struct CommitStatus {
    pub context: String,
    pub state: State,
    pub description: String,
    pub target_url: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Pending,
    Success,
    Failure,
}

impl Repo {
    /// Replaces any earlier status of the same context.
    pub async fn set_status(&self, commit: &str, status: &CommitStatus) -> Result<()> {
        // GitHub refuses four-byte characters here.
        let description = clip(
            &status.description.replace(|c: char| c.len_utf8() == 4, ""),
            MAX_DESCRIPTION,
        );
        let mut body =
            json!({"context": status.context, "state": status.state, "description": description});
        if let Some(url) = &status.target_url {
            body["target_url"] = url.as_str().into();
        }
        self.write(Method::POST, &format!("statuses/{}", escape(commit)), body)
            .await
            .map(drop)
    }
}
