//! Regular expressions that match a message even if it was wrapped, at any point, over several lines.

use regex::{Captures, Regex};

/// A value in any number of quotation marks, or one word without.
const VALUE: &str = r#"(?:"["\n]*[^"]*"(?:\n?")*|[^\s"]+)"#;

/// Compiles a pattern in which a phrase between backticks may be broken anywhere, `_` stands for
/// the space or line break between words, and `VALUE` for a quoted value. Real spaces are ignored.
pub fn compile(template: &str) -> Regex {
    let mut pattern = String::new();
    for (index, part) in template.split('`').enumerate() {
        if index % 2 == 0 {
            pattern += &part
                .replace([' ', '\n'], "")
                .replace('_', r"[ \n]+")
                .replace("VALUE", VALUE);
            continue;
        }
        let breakable = |word: &str| {
            let letters: Vec<_> = word
                .chars()
                .map(|letter| regex::escape(&letter.to_string()))
                .collect();
            letters.join(r"\n?")
        };
        pattern += &part
            .split(' ')
            .map(breakable)
            .collect::<Vec<_>>()
            .join(r"[ \n]+");
    }
    // Unicode classes would make the automata many times larger, for text that is ASCII.
    let pattern = pattern.replace(r"\w", "0-9A-Za-z_").replace(r"\s", r" \n");
    Regex::new(&pattern).expect("the pattern is valid")
}

/// At most the last `count` bytes of `text`, starting on a whole character.
pub fn last_bytes(text: &str, count: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(count))..]
}

/// Text without its quotation marks and line breaks.
pub fn unquote(text: &str) -> String {
    text.replace(['"', '\n'], "").trim().to_owned()
}

pub fn field(captures: &Captures<'_>, name: &str) -> Option<String> {
    captures.name(name).map(|found| unquote(found.as_str()))
}

/// Like `field`, but an empty value counts as absent.
pub fn non_empty_field(captures: &Captures<'_>, name: &str) -> Option<String> {
    field(captures, name).filter(|value| !value.is_empty())
}
