//! The interface that each provider's adapter implements.

use async_trait::async_trait;
use chrono::{DateTime, Utc};

use super::error::Result;
use crate::service::gate::Cleared;
use crate::service::model::ids::CommitSha;
use crate::service::model::{Build, BuildEffect, BuildSource, LogLine, Trigger};

/// An adapter never repeats a call, since a second request to start a build could start a second
/// build. The job that made the call decides whether to try again.
#[async_trait]
pub(super) trait Adapter: Send + Sync {
    /// One page of builds, newest first.
    async fn list(&self, listing: &Listing<'_>, page_token: Option<&str>) -> Result<Page>;

    /// The build as it is now.
    async fn refresh(&self, build: &Build) -> Result<Build>;

    /// Adds the steps of a build that has ended, where the provider lists them separately.
    async fn add_steps(&self, _build: &mut Build) -> Result<()> {
        Ok(())
    }

    /// The attempt before this one, with just enough to [`Self::refresh`] it.
    fn previous_attempt(&self, _build: &Build) -> Option<Build> {
        None
    }

    /// Calls `on_line` with each line of the log in order, up to about `max_bytes`. Of a longer
    /// log it reads the end, where failures are.
    async fn read_log(
        &self,
        build: &Build,
        max_bytes: usize,
        on_line: &mut OnLine<'_>,
    ) -> Result<LogExtent>;

    /// Looks a trigger up by its name or id.
    async fn find_trigger(&self, _source: &BuildSource, _name: &str) -> Result<Option<Trigger>> {
        Ok(None)
    }

    /// Carries an effect out, and returns the build or attempt that it started, if that is known.
    /// Cancelling a build that has already ended succeeds.
    async fn carry_out(&self, cleared: &Cleared<BuildEffect<'_>>) -> Result<Option<Build>>;
}

pub type OnLine<'a> = dyn FnMut(LogLine<'_>) + Send + 'a;

/// Which builds to list.
pub struct Listing<'a> {
    pub source: &'a BuildSource,
    /// The builds that were created before this time may be left out.
    pub since: DateTime<Utc>,
    /// The builds of other commits may be left out.
    pub commit: Option<&'a CommitSha>,
}

pub struct Page {
    pub builds: Vec<Build>,
    /// `None` on the last page.
    pub next_token: Option<String>,
}

/// How much of a log was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogExtent {
    Whole,
    Partial,
}
