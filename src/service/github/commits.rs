//! Branches and commits.

use serde::Deserialize;

use super::error::Result;
use super::repo::Repo;
use super::text::escape;

#[derive(Deserialize)]
struct Object {
    sha: String,
}

impl Repo {
    pub async fn branch_head(&self, branch: &str) -> Result<String> {
        #[derive(Deserialize)]
        struct Branch {
            commit: Object,
        }
        Ok(self
            .get::<Branch>(&format!("branches/{}", escape(branch)))
            .await?
            .commit
            .sha)
    }

    /// The id of a commit's tree: equal for two commits with the same content.
    pub async fn tree_id(&self, commit: &str) -> Result<String> {
        #[derive(Deserialize)]
        struct Reply {
            commit: Commit,
        }
        #[derive(Deserialize)]
        struct Commit {
            tree: Object,
        }
        Ok(self
            .get::<Reply>(&format!("commits/{}?per_page=1", escape(commit)))
            .await?
            .commit
            .tree
            .sha)
    }
}
