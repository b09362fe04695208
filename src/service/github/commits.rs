//! Branches and commits.

use serde::Deserialize;

use super::error::Result;
use super::repo::Repo;
use super::text::escape;
use crate::service::model::ids::CommitSha;

impl Repo {
    pub async fn branch_head(&self, branch: &str) -> Result<CommitSha> {
        #[derive(Deserialize)]
        struct Branch {
            commit: Commit,
        }
        #[derive(Deserialize)]
        struct Commit {
            sha: CommitSha,
        }
        let branch: Branch = self.get(&format!("branches/{}", escape(branch))).await?;
        Ok(branch.commit.sha)
    }

    /// The hash of a commit's tree. Two commits with the same content have the same tree.
    pub async fn tree_id(&self, commit: &CommitSha) -> Result<String> {
        #[derive(Deserialize)]
        struct Reply {
            commit: Commit,
        }
        #[derive(Deserialize)]
        struct Commit {
            tree: Tree,
        }
        #[derive(Deserialize)]
        struct Tree {
            sha: String,
        }
        let path = format!("commits/{}?per_page=1", escape(commit));
        let reply: Reply = self.get(&path).await?;
        Ok(reply.commit.tree.sha)
    }
}
