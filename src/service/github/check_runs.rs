//! Check runs. `calls.rs` has the calls that write them.

use serde::Deserialize;

use super::error::Result;
use super::repo::Repo;
use super::text::{escape, nullable};
use crate::service::model::ids::{CheckRunId, CommitSha};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ListedRun {
    pub id: CheckRunId,
    #[serde(deserialize_with = "nullable")]
    pub external_id: String,
    status: String,
    #[serde(deserialize_with = "nullable")]
    pub output: Output,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Output {
    pub annotations_count: usize,
}

impl ListedRun {
    pub fn is_complete(&self) -> bool {
        self.status == "completed"
    }
}

impl Repo {
    /// The commit's newest check runs that are called `name`.
    pub async fn check_runs(&self, commit: &CommitSha, name: &str) -> Result<Vec<ListedRun>> {
        #[derive(Deserialize)]
        struct Reply {
            check_runs: Vec<ListedRun>,
        }
        let path = format!(
            "commits/{}/check-runs?check_name={}&filter=all&per_page=100",
            escape(commit),
            escape(name)
        );
        let reply: Reply = self.get(&path).await?;
        Ok(reply.check_runs)
    }
}
