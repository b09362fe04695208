//! Making text fit GitHub's URLs and size limits, and reading the text that it leaves out.

use serde::{Deserialize, Deserializer};

/// Reads `null` as the default value. GitHub sends it for empty bodies and deleted users.
pub(super) fn nullable<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    input: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(input)?.unwrap_or_default())
}

/// Makes a name safe as one segment of a path, or as a value in a query.
pub fn escape(name: &str) -> String {
    url::form_urlencoded::byte_serialize(name.as_bytes())
        .collect::<String>()
        .replace('+', "%20")
}

/// Makes a file's path safe in a URL and in a Markdown link. It drops `.` and `..`, so that a path
/// from a log cannot lead to another repository.
pub fn escape_path(path: &str) -> String {
    let names = path
        .split('/')
        .filter(|name| !matches!(*name, "" | "." | ".."));
    names.map(escape).collect::<Vec<_>>().join("/")
}

/// Cuts `text` to at most `limit` bytes, and marks the cut.
pub(super) fn clip(text: &str, limit: usize) -> String {
    const MARK: char = '…';
    if text.len() <= limit {
        return text.to_owned();
    }
    let end = text.floor_char_boundary(limit - MARK.len_utf8());
    format!("{}{MARK}", &text[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_escaped_path_keeps_its_slashes_and_loses_its_dots() {
        assert_eq!(escape_path("../../a b/./c?#(.go"), "a%20b/c%3F%23%28.go");
    }

    #[test]
    fn clips_between_characters() {
        assert_eq!(clip("ééé", 6), "ééé");
        assert_eq!(clip("éééé", 6), "é…");
    }
}
