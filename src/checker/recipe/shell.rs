//! Writes text from a pull request into a command that is safe to paste.

const MAX_WORD_BYTES: usize = 500;

/// Whether a shell would read `text` as one plain word, and a program would not read it as a flag.
pub fn is_plain_word(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-/:@+=".contains(c);
    text.len() <= MAX_WORD_BYTES
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(is_allowed)
}

/// `None` if some shell, or Markdown, could find a way out of the quotes.
pub fn quoted(text: &str) -> Option<String> {
    if is_plain_word(text) {
        return Some(text.to_owned());
    }
    let is_allowed = |c: char| (c.is_ascii_graphic() || c == ' ') && !"'`".contains(c);
    // In fish, a backslash escapes the closing quote.
    if text.len() > MAX_WORD_BYTES || text.ends_with('\\') || !text.chars().all(is_allowed) {
        return None;
    }
    Some(format!("'{text}'"))
}

/// A path in the repository, written so that no program takes it for a flag or a URL.
pub fn path(path: &str) -> Option<String> {
    if path == "." {
        return Some(path.to_owned());
    }
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-/".contains(c);
    if path.len() > MAX_WORD_BYTES || !path.chars().all(is_allowed) {
        return None;
    }
    Some(format!("./{path}"))
}
