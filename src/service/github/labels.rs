//! Labels on pull requests.

use serde::Deserialize;

use super::error::Result;
use super::repo::Repo;

#[derive(Clone, Debug, Deserialize)]
pub struct Label {
    pub name: String,
}

impl Repo {
    /// Every label that the repository defines.
    pub async fn defined_labels(&self) -> Result<Vec<Label>> {
        self.list("labels").await
    }
}
