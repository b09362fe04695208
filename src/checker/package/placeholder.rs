//! The text that stands in for a value which a chart requires and nobody gave.
//!
//! It is one lower-case word, so it is valid in any name and can still be recognised after a
//! template has worked on it. Whatever holds one is unknown.

use std::sync::LazyLock;

use regex::Regex;
use sha2::{Digest, Sha256};

/// A template may have changed the case, or cut the end off.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?i-u)bowspritunset[0-9a-f]{0,6}").expect("the pattern is valid"));

/// Each value has its own, so that two names never become the same by accident.
pub(super) fn for_value(name: &str) -> String {
    format!("bowspritunset{}", hex::encode(&Sha256::digest(name)[..3]))
}

pub fn is_in(text: &str) -> bool {
    PLACEHOLDER.is_match(text)
}

/// Whether the two texts are the same, or would be for some real values.
pub fn may_be_equal(a: &str, b: &str) -> bool {
    if a == b {
        return true;
    }
    match (Pattern::of(a), Pattern::of(b)) {
        (None, None) => false,
        (Some(pattern), None) => pattern.matches(b),
        (None, Some(pattern)) => pattern.matches(a),
        (Some(a), Some(b)) => a.may_overlap(&b),
    }
}

/// A text with placeholders, cut before the first and after the last.
struct Pattern<'a> {
    prefix: &'a str,
    unknown: &'a str,
    suffix: &'a str,
}

impl<'a> Pattern<'a> {
    fn of(text: &'a str) -> Option<Self> {
        let start = PLACEHOLDER.find(text)?.start();
        let end = PLACEHOLDER.find_iter(text).last()?.end();
        Some(Self {
            prefix: &text[..start],
            unknown: &text[start..end],
            suffix: &text[end..],
        })
    }

    fn matches(&self, text: &str) -> bool {
        text.starts_with(self.prefix) && text.ends_with(self.suffix)
    }

    fn may_overlap(&self, other: &Self) -> bool {
        // Two different texts that are made from the same value stay different.
        if self.unknown == other.unknown {
            return false;
        }
        let (a, b) = (self, other);
        let starts_agree = a.prefix.starts_with(b.prefix) || b.prefix.starts_with(a.prefix);
        let ends_agree = a.suffix.ends_with(b.suffix) || b.suffix.ends_with(a.suffix);
        starts_agree && ends_agree
    }
}
