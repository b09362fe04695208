//! Passes each call to the adapter of the provider that it is for.

use chrono::{DateTime, Utc};

use super::adapter::{Adapter, LogExtent, OnLine};
use super::cloud_build;
use super::error::Result;
use super::pages::Pages;
use crate::service::gate::Cleared;
use crate::service::model::{Build, BuildEffect, BuildSource, LogLine, Provider, Trigger};

/// One adapter for each provider. [`Self::send`] is the only way to change anything.
pub struct Providers {
    cloud_build: cloud_build::CloudBuild,
}

impl Providers {
    pub fn new(cloud_build: &cloud_build::Settings) -> anyhow::Result<Self> {
        Ok(Self {
            cloud_build: cloud_build::CloudBuild::new(cloud_build)?,
        })
    }

    fn adapter(&self, provider: Provider) -> &dyn Adapter {
        match provider {
            Provider::CloudBuild => &self.cloud_build,
        }
    }

    /// The builds that were created after `since`, newest first.
    pub fn list<'a>(&'a self, source: &'a BuildSource, since: DateTime<Utc>) -> Pages<'a> {
        Pages::new(self.adapter(source.provider), source, since)
    }

    /// See [`Adapter::refresh`].
    pub async fn refresh(&self, build: &Build) -> Result<Build> {
        self.adapter(build.provider).refresh(build).await
    }

    /// See [`Adapter::read_log`].
    pub async fn read_log(
        &self,
        build: &Build,
        max_bytes: usize,
        on_line: &mut OnLine<'_>,
    ) -> Result<LogExtent> {
        let adapter = self.adapter(build.provider);
        adapter.read_log(build, max_bytes, on_line).await
    }

    /// See [`Adapter::find_trigger`].
    pub async fn find_trigger(&self, source: &BuildSource, name: &str) -> Result<Option<Trigger>> {
        let adapter = self.adapter(source.provider);
        adapter.find_trigger(source, name).await
    }

    /// Carries an effect out. Returns the build that it started, if the provider's reply names one.
    pub async fn send(&self, cleared: Cleared<BuildEffect<'_>>) -> Result<Option<Build>> {
        let effect = cleared.into_effect();
        let adapter = self.adapter(effect.provider());
        match effect {
            BuildEffect::Start(request) => return adapter.start(request).await,
            BuildEffect::Retry(build) => return adapter.retry(build).await,
            BuildEffect::Cancel(build) => adapter.cancel(build).await?,
            BuildEffect::Approve { build, comment } => adapter.approve(build, comment).await?,
            BuildEffect::Reject { build, comment } => adapter.reject(build, comment).await?,
        }
        Ok(None)
    }
}

/// Reads the build in a provider's own message.
pub fn parse_message(provider: Provider, body: &[u8]) -> anyhow::Result<Build> {
    match provider {
        Provider::CloudBuild => Ok(cloud_build::push::parse(body)?),
    }
}

/// Reads a build that a user has saved to a file.
pub fn parse_saved_build(json: &serde_json::Value) -> anyhow::Result<Build> {
    Ok(cloud_build::push::parse_saved(json)?)
}

/// Reads one line of a provider's log. Returns `None` for a line that only marks its structure.
pub fn parse_log_line(provider: Provider, line: &str) -> Option<LogLine<'_>> {
    match provider {
        Provider::CloudBuild => cloud_build::log_lines::parse(line),
    }
}
