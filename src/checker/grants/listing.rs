//! A list of permissions with a limit on its size. One rule can stand for a million permissions,
//! and a report that listed them all would take gigabytes.

use crate::checker::rbac::Request;

/// The largest operators grant about a fifth of this.
const MAX_ENTRIES: usize = 10_000;
const MAX_TEXT_BYTES: usize = 1 << 20;

pub struct Listing<T> {
    pub entries: Vec<T>,
    /// Some entries were left out.
    pub is_cut: bool,
    text_bytes: usize,
}

impl<T> Default for Listing<T> {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            is_cut: false,
            text_bytes: 0,
        }
    }
}

impl<T> Listing<T> {
    /// Adds the entry for `request`, unless the list is full.
    pub(super) fn add(&mut self, request: &Request<'_>, entry: impl FnOnce() -> T) {
        let path = request.path.unwrap_or_default();
        let texts = [request.verb, request.group, request.resource, path];
        let more_texts = [request.subresource, request.name];
        for text in texts.iter().chain(&more_texts) {
            self.text_bytes += text.len();
        }
        if self.entries.len() >= MAX_ENTRIES || self.text_bytes > MAX_TEXT_BYTES {
            self.is_cut = true;
        } else {
            self.entries.push(entry());
        }
    }
}
