//! One repository's handle, with the request helpers that each area builds on.

use reqwest::{Method, Response};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::client::{Call, Caller, decode};
use super::{Error, GitHub, Result, nullable};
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
        self.github
            .0
            .settings
            .web_link(&format!("{}.git", self.name))
    }

    /// The password of the user `x-access-token` at [`Self::git_url`].
    pub async fn git_token(&self) -> Result<Secret> {
        Ok(self.github.access(&self.name, None).await?.token)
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
        let mut all = Vec::new();
        let take = |page: Vec<T>| {
            all.extend(page);
            true
        };
        self.github
            .each_page(self.caller(), &self.path(path), take)
            .await?;
        Ok(all)
    }

    pub(super) async fn write(&self, method: Method, path: &str, body: Value) -> Result<Response> {
        let call = Call::new(method, self.github.url(&self.path(path))).json(body);
        self.github.send(self.caller(), &call).await
    }

    /// Succeeds too when the thing is already gone.
    pub(super) async fn delete(&self, path: &str) -> Result<()> {
        let call = Call::new(Method::DELETE, self.github.url(&self.path(path)));
        super::error::optional(self.github.send(self.caller(), &call).await).map(drop)
    }

    /// Returns the reply's `data`. GraphQL reports its errors under status 200.
    pub(super) async fn graphql(&self, query: &str, variables: Value) -> Result<Value> {
        let body = json!({"query": query, "variables": variables});
        let call = Call::new(Method::POST, self.github.graphql_url()).json(body);
        let reply: Value = decode(self.github.send(self.caller(), &call).await?).await?;
        let (error, call) = (&reply["errors"][0], "a GraphQL call".to_owned());
        match error["type"].as_str() {
            _ if error.is_null() => Ok(reply["data"].clone()),
            Some("NOT_FOUND") => Err(Error::NotFound { call }),
            Some("RATE_LIMITED") => Err(Error::limited_for_a_minute()),
            _ => Err(Error::Refused {
                call,
                status: 200,
                message: error["message"].to_string(),
            }),
        }
    }
}
