//! Labels on pull requests.

use http::Method;
use serde::Deserialize;
use serde_json::json;

use super::error::Result;
use super::repo::Repo;
use super::text::escape;

#[derive(Clone, Debug, Deserialize)]
pub struct Label {
    pub name: String,
}

impl Repo {
    /// Every label that the repository defines.
    pub async fn defined_labels(&self) -> Result<Vec<Label>> {
        self.list("labels").await
    }

    /// GitHub defines any label that does not exist yet.
    pub async fn add_labels(&self, number: i64, names: &[String]) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        self.write(
            Method::POST,
            &format!("issues/{number}/labels"),
            json!({"labels": names}),
        )
        .await
        .map(drop)
    }

    pub async fn remove_label(&self, number: i64, name: &str) -> Result<()> {
        self.delete(&format!("issues/{number}/labels/{}", escape(name)))
            .await
    }
}
