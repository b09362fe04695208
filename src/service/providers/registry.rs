//! Passes each call to the adapter of the provider that it is for.

use chrono::{DateTime, Utc};

use super::adapter::{Adapter, Listing, LogExtent, OnLine};
use super::error::Result;
use super::pages::Pages;
use super::{actions, cloud_build};
use crate::service::gate::Cleared;
use crate::service::github::GitHub;
use crate::service::model::{Build, BuildEffect, BuildSource, LogLine, Provider, Trigger};

/// One adapter for each provider. [`Self::send`] is the only way to change anything.
pub struct Providers {
    cloud_build: cloud_build::CloudBuild,
    actions: actions::Actions,
}

impl Providers {
    /// Without `github`, every call about a workflow run fails.
    pub fn new(
        cloud_build: &cloud_build::Settings,
        github: Option<GitHub>,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            cloud_build: cloud_build::CloudBuild::new(cloud_build)?,
            actions: actions::Actions::new(github)?,
        })
    }

    fn adapter(&self, provider: Provider) -> &dyn Adapter {
        match provider {
            Provider::CloudBuild => &self.cloud_build,
            Provider::Actions => &self.actions,
        }
    }

    /// The builds that were created after `since`, newest first.
    pub fn list<'a>(&'a self, source: &'a BuildSource, since: DateTime<Utc>) -> Pages<'a> {
        let listing = Listing {
            source,
            since,
            commit: None,
        };
        Pages::new(self.adapter(source.provider), listing)
    }

    /// See [`Adapter::refresh`].
    pub async fn refresh(&self, build: &Build) -> Result<Build> {
        self.adapter(build.provider).refresh(build).await
    }

    /// See [`Adapter::add_steps`].
    pub async fn add_steps(&self, build: &mut Build) -> Result<()> {
        self.adapter(build.provider).add_steps(build).await
    }

    /// See [`Adapter::previous_attempt`].
    pub fn previous_attempt(&self, build: &Build) -> Option<Build> {
        self.adapter(build.provider).previous_attempt(build)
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

    /// See [`Adapter::carry_out`].
    pub async fn send(&self, cleared: Cleared<BuildEffect<'_>>) -> Result<Option<Build>> {
        let adapter = self.adapter(cleared.effect().provider());
        adapter.carry_out(&cleared).await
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
        Provider::Actions => actions::log_lines::parse(line),
    }
}
