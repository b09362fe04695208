//! Walks through a provider's list of builds.

use chrono::{DateTime, Utc};

use super::adapter::Adapter;
use super::error::Result;
use crate::service::model::{Build, BuildSource};

/// The builds of one source that were created after some time, newest first.
pub struct Pages<'a> {
    adapter: &'a dyn Adapter,
    source: &'a BuildSource,
    since: DateTime<Utc>,
    next_token: Option<String>,
    has_ended: bool,
}

impl<'a> Pages<'a> {
    pub(super) fn new(
        adapter: &'a dyn Adapter,
        source: &'a BuildSource,
        since: DateTime<Utc>,
    ) -> Self {
        Self {
            adapter,
            source,
            since,
            next_token: None,
            has_ended: false,
        }
    }

    /// Returns `None` after the last page. After an error, the next call asks for the same page.
    pub async fn next(&mut self) -> Result<Option<Vec<Build>>> {
        if self.has_ended {
            return Ok(None);
        }
        let token = self.next_token.as_deref();
        let page = self.adapter.list(self.source, self.since, token).await?;
        // A token that repeats would make the list endless.
        self.has_ended = page.next_token.is_none() || page.next_token == self.next_token;
        self.next_token = page.next_token;
        Ok(Some(page.builds))
    }
}
