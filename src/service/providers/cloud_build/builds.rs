//! Reading, retrying, cancelling and approving builds.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::{Build, CloudBuild, Result};

/// Where a build is.
#[derive(Clone, Copy, Debug)]
pub struct BuildRef<'a> {
    pub project: &'a str,
    pub location: &'a str,
    pub id: &'a str,
}

impl Build {
    pub fn reference(&self) -> BuildRef<'_> {
        BuildRef {
            project: &self.project_id,
            location: self.location(),
            id: &self.id,
        }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BuildPage {
    pub builds: Vec<Build>,
    pub next_page_token: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Decision {
    Approved,
    Rejected,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Operation {
    metadata: Metadata,
}

#[derive(Deserialize, Default)]
struct Metadata {
    build: Option<Build>,
}

impl CloudBuild {
    fn build_url(&self, build: BuildRef<'_>, verb: &str) -> Url {
        self.url(
            build.project,
            build.location,
            &["builds", &format!("{}{verb}", build.id)],
        )
    }

    pub async fn build(&self, build: BuildRef<'_>) -> Result<Build> {
        self.json(self.http.get(self.build_url(build, ""))).await
    }

    /// One page, newest first. `filter` is empty, or such as `trigger_id="X" AND status="PENDING"`.
    pub async fn builds(
        &self,
        project: &str,
        location: &str,
        filter: &str,
        page: Option<&str>,
    ) -> Result<BuildPage> {
        let query = [
            ("pageSize", "100"),
            ("filter", filter),
            ("pageToken", page.unwrap_or_default()),
        ];
        let query: Vec<_> = query
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .collect();
        let mut page: BuildPage = self
            .json(
                self.http
                    .get(self.url(project, location, &["builds"]))
                    .query(&query),
            )
            .await?;
        page.next_page_token.take_if(|token| token.is_empty());
        Ok(page)
    }

    /// Starts a new build of the same revision, and returns it if the reply names it.
    pub async fn retry(&self, build: BuildRef<'_>) -> Result<Option<Build>> {
        self.start(self.build_url(build, ":retry"), json!({})).await
    }

    pub async fn cancel(&self, build: BuildRef<'_>) -> Result<()> {
        self.send(
            self.http
                .post(self.build_url(build, ":cancel"))
                .json(&json!({})),
        )
        .await
        .map(drop)
    }

    /// Approves or rejects a pending build. The comment shows in Cloud Build's console.
    pub async fn decide(
        &self,
        build: BuildRef<'_>,
        decision: Decision,
        comment: &str,
    ) -> Result<()> {
        let body = json!({"approvalResult": {"decision": decision, "comment": comment}});
        self.send(
            self.http
                .post(self.build_url(build, ":approve"))
                .json(&body),
        )
        .await
        .map(drop)
    }

    pub(super) async fn start(&self, url: Url, body: Value) -> Result<Option<Build>> {
        Ok(self
            .json::<Operation>(self.http.post(url).json(&body))
            .await?
            .metadata
            .build)
    }
}
