//! Walks through a provider's list of builds.

use super::adapter::{Adapter, Listing};
use super::error::Result;
use crate::service::model::Build;
use crate::service::model::ids::CommitSha;

/// The builds of one source that were created after some time, newest first.
pub struct Pages<'a> {
    adapter: &'a dyn Adapter,
    listing: Listing<'a>,
    next_token: Option<String>,
    has_ended: bool,
}

impl<'a> Pages<'a> {
    pub(super) fn new(adapter: &'a dyn Adapter, listing: Listing<'a>) -> Self {
        Self {
            adapter,
            listing,
            next_token: None,
            has_ended: false,
        }
    }

    /// Lets a provider that can search by commit leave out the builds of other commits.
    pub fn preferring(mut self, commit: &'a CommitSha) -> Self {
        self.listing.commit = Some(commit);
        self
    }

    /// Returns `None` after the last page. After an error, the next call asks for the same page.
    pub async fn next(&mut self) -> Result<Option<Vec<Build>>> {
        if self.has_ended {
            return Ok(None);
        }
        let token = self.next_token.as_deref();
        let page = self.adapter.list(&self.listing, token).await?;
        // A token that repeats would make the list endless.
        self.has_ended = page.next_token.is_none() || page.next_token == self.next_token;
        self.next_token = page.next_token;
        Ok(Some(page.builds))
    }
}
