//! The interface that each provider's adapter implements.

use async_trait::async_trait;
use chrono::{DateTime, Utc};

use super::error::Result;
use crate::service::model::{Build, BuildSource, LogLine, StartRequest, Trigger};

/// An adapter never repeats a call, since a second request to start a build could start a second
/// build. The job that made the call decides whether to try again.
///
/// The trait is not visible outside `providers`, so nothing else can call its writes.
#[async_trait]
pub(super) trait Adapter: Send + Sync {
    /// One page of the builds that were created after `since`, newest first.
    async fn list(
        &self,
        source: &BuildSource,
        since: DateTime<Utc>,
        page_token: Option<&str>,
    ) -> Result<Page>;

    /// The build as it is now.
    async fn refresh(&self, build: &Build) -> Result<Build>;

    /// Calls `on_line` with each line of the log in order, up to about `max_bytes`. Of a longer
    /// log it reads the end, where failures are.
    async fn read_log(
        &self,
        build: &Build,
        max_bytes: usize,
        on_line: &mut OnLine<'_>,
    ) -> Result<LogExtent>;

    /// Looks a trigger up by its name or id.
    async fn find_trigger(&self, source: &BuildSource, name: &str) -> Result<Option<Trigger>>;

    /// Returns the new build, if the provider's reply names it.
    async fn start(&self, request: &StartRequest<'_>) -> Result<Option<Build>>;

    /// Builds the same commit again. Returns the new build or attempt, if the reply names it.
    async fn retry(&self, build: &Build) -> Result<Option<Build>>;

    /// Succeeds too if the build has already ended.
    async fn cancel(&self, build: &Build) -> Result<()>;

    /// Lets a build run that is awaiting approval.
    async fn approve(&self, build: &Build, comment: &str) -> Result<()>;

    /// Ends a build that is awaiting approval.
    async fn reject(&self, build: &Build, comment: &str) -> Result<()>;
}

pub type OnLine<'a> = dyn FnMut(LogLine<'_>) + Send + 'a;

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
