//! GitHub, behind our own types.
//!
//! Each area of the API is one file that adds methods to [`Repo`] or [`GitHub`]. The types name
//! only the fields that we use and require almost none, since payloads change over time.

pub mod app;
mod auth;
pub mod checks;
mod client;
pub mod comments;
pub mod commits;
mod error;
pub mod event;
pub mod labels;
pub mod oauth;
pub mod pulls;
pub mod registration;
pub mod repo;
mod settings;
pub mod signature;
pub mod statuses;
pub mod users;

pub use client::GitHub;
pub use error::{Error, Result};
pub use event::Event;
pub use repo::Repo;
pub use settings::Settings;

use serde::{Deserialize, Deserializer};

/// Reads `null` as the default: GitHub sends it for empty bodies and deleted users.
fn nullable<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    input: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(input)?.unwrap_or_default())
}

/// Makes a name safe as one segment of a path, or as a query's value.
pub fn escape(name: &str) -> String {
    url::form_urlencoded::byte_serialize(name.as_bytes())
        .collect::<String>()
        .replace('+', "%20")
}

/// Makes a file's path safe in an address, and in a Markdown link. Dots are left out, so that a
/// path from a log cannot climb to another repository.
pub fn escape_path(path: &str) -> String {
    let names = path
        .split('/')
        .filter(|name| !matches!(*name, "" | "." | ".."));
    names.map(escape).collect::<Vec<_>>().join("/")
}

/// Cuts `text` to one of GitHub's limits, counted in bytes, and marks the cut.
fn clip(text: &str, limit: usize) -> String {
    const MARK: char = '…';
    if text.len() <= limit {
        return text.to_owned();
    }
    format!(
        "{}{MARK}",
        &text[..text.floor_char_boundary(limit - MARK.len_utf8())]
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_stays_a_path() {
        assert_eq!(
            super::escape_path("../../a b/./c?#(.go"),
            "a%20b/c%3F%23%28.go"
        );
    }

    #[test]
    fn clips_between_characters() {
        assert_eq!(super::clip("ééé", 6), "ééé");
        assert_eq!(super::clip("éééé", 6), "é…");
    }
}
