//! One repository's handle, with the request helpers that each area builds on.

use http::Method;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::client::{Caller, GitHub};
use super::error::{Error, Result};
use super::text::nullable;
use super::transport::{self, Request};
use crate::service::gate::Target;
use crate::service::secret::Secret;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Repository {
    pub id: i64,
    pub full_name: String,
    /// `None` when the payload does not say.
    pub private: Option<bool>,
    #[serde(deserialize_with = "nullable")]
    pub default_branch: String,
}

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

    pub fn git_url(&self) -> String {
        let settings = self.github.settings();
        settings.web_link(&format!("{}.git", self.name))
    }

    /// The password of the user `x-access-token` at [`Self::git_url`].
    pub async fn git_token(&self) -> Result<Secret> {
        let token = self.github.repository_token(&self.name, None).await?;
        Ok(token.secret)
    }

    fn caller(&self) -> Caller<'_> {
        Caller::Repository(&self.name)
    }

    fn path(&self, path: &str) -> String {
        format!("repos/{}/{path}", self.name)
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.github.get(self.caller(), &self.path(path)).await
    }

    pub(super) async fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        self.github.list(self.caller(), &self.path(path)).await
    }

    pub(super) async fn write(&self, method: Method, path: &str, body: Value) -> Result<Value> {
        let request = Request {
            method,
            url: self.github.url(&self.path(path)),
            body: Some(body),
        };
        let target = Target::Repository(&self.name);
        if let Some(id) = self.github.withheld(target, &request).await? {
            return Ok(json!({"id": -id, "node_id": format!("withheld:{id}")}));
        }
        transport::decode(&request, self.github.send(self.caller(), &request).await?).await
    }

    /// Succeeds too when the thing is already gone.
    pub(super) async fn delete(&self, path: &str) -> Result<()> {
        let request = Request {
            method: Method::DELETE,
            url: self.github.url(&self.path(path)),
            body: None,
        };
        let target = Target::Repository(&self.name);
        if self.github.withheld(target, &request).await?.is_some() {
            return Ok(());
        }
        match self.github.send(self.caller(), &request).await {
            Ok(_) | Err(Error::NotFound { .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }

    pub(super) async fn graphql(&self, query: &str, variables: Value) -> Result<()> {
        let body = json!({"query": query, "variables": variables});
        let request = Request {
            method: Method::POST,
            url: self.github.url("graphql"),
            body: Some(body.clone()),
        };
        let target = Target::Repository(&self.name);
        if self.github.withheld(target, &request).await?.is_some() {
            return Ok(());
        }
        self.github.mutate(&self.name, &body).await
    }
}
