//! A repository, and the handle through which we call GitHub about it.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use super::client::{Caller, GitHub};
use super::error::Result;
use super::text::nullable;
use crate::service::model::ids::GitHubRepositoryId;
use crate::service::secret::Secret;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Repository {
    #[serde(deserialize_with = "positive_id")]
    pub id: Option<GitHubRepositoryId>,
    pub full_name: String,
    /// `None` when the payload does not say.
    pub private: Option<bool>,
    #[serde(deserialize_with = "nullable")]
    pub default_branch: String,
}

fn positive_id<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Option<GitHubRepositoryId>, D::Error> {
    let id = Option::<GitHubRepositoryId>::deserialize(input)?;
    Ok(id.filter(|id| id.0 > 0))
}

/// Makes calls about one repository.
#[derive(Clone)]
pub struct Repo {
    pub(super) github: GitHub,
    name: String,
}

impl GitHub {
    /// `name` is `OWNER/NAME`.
    pub fn repo(&self, name: &str) -> Repo {
        Repo {
            github: self.clone(),
            name: name.to_owned(),
        }
    }
}

impl Repo {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The repository as it is now, under its current name.
    pub async fn repository(&self) -> Result<Repository> {
        self.github
            .get(self.caller(), &format!("repos/{}", self.name))
            .await
    }

    /// Whether the rate limit has calls to spare for work that can wait.
    pub async fn has_spare_calls(&self) -> Result<bool> {
        self.github.has_spare_calls(&self.name).await
    }

    pub fn git_url(&self) -> String {
        let settings = self.github.settings();
        settings.web_link(&format!("{}.git", self.name))
    }

    /// The password of the user `x-access-token` at [`Self::git_url`].
    pub async fn git_token(&self) -> Result<Secret> {
        let token = self.github.repository_token(&self.name, None).await?;
        Ok(token.secret)
    }

    pub(super) fn caller(&self) -> Caller<'_> {
        Caller::Repository(&self.name)
    }

    pub(super) fn path(&self, path: &str) -> String {
        format!("repos/{}/{path}", self.name)
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.github.get(self.caller(), &self.path(path)).await
    }

    pub(super) async fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        self.github.list(self.caller(), &self.path(path)).await
    }
}
