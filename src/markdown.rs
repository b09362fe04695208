//! Escapes untrusted text for a GitHub comment, so that it cannot act as markup or as a command.

use std::sync::LazyLock;

use regex::Regex;

/// One line of plain text, in which nothing is markup, a mention, a reference or a command.
pub fn text(raw: &str) -> String {
    let mut escaped = String::new();
    for c in one_line(raw).chars() {
        match c {
            '@' | '#' => escaped.extend([c, ZERO_WIDTH_SPACE]),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', c]),
            '/' if escaped.is_empty() => escaped.push_str("&#47;"),
            '-' | '+' | '=' if escaped.is_empty() => escaped.extend(['\\', c]),
            '.' | ')'
                if !escaped.is_empty() && escaped.bytes().all(|byte| byte.is_ascii_digit()) =>
            {
                escaped.extend(['\\', c]);
            }
            // GitHub would make a link of an address.
            '/' if escaped.ends_with(":/") => escaped.extend([ZERO_WIDTH_SPACE, c]),
            '.' if escaped.ends_with("www") => escaped.extend([ZERO_WIDTH_SPACE, c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// An inline code span that `raw` cannot end.
pub fn code(raw: &str) -> String {
    let line = one_line(raw);
    let fence = "`".repeat(longest_backtick_run(&line) + 1);
    let pad = if line.contains('`') || line.is_empty() {
        " "
    } else {
        ""
    };
    format!("{fence}{pad}{line}{pad}{fence}")
}

/// A fenced block that no line can end, and in which no line is a command to any bot.
pub fn block<'a>(language: &str, lines: impl IntoIterator<Item = &'a str>) -> String {
    let mut body = String::new();
    for line in lines {
        let line = line.replace(|c| c != '\t' && is_invisible(c), " ");
        // A Go comment is no command, and must survive being copied.
        let start = line.trim_start();
        if start.starts_with(['/', '<']) && !start.starts_with("//") {
            body.push(ZERO_WIDTH_SPACE);
        }
        body.extend([&line, "\n"]);
    }
    let fence = "`".repeat(longest_backtick_run(&body).max(2) + 1);
    format!("{fence}{language}\n{body}{fence}")
}

/// Breaks up every `/gcbrun`. Cloud Build starts a build for any comment of a writer that contains
/// it, even one that only quotes a comment of ours. Every comment passes through here.
pub fn without_build_trigger(body: &str) -> String {
    static TRIGGER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("(?i)/(gcbrun)").expect("a valid pattern"));
    TRIGGER
        .replace_all(body, format!("/{ZERO_WIDTH_SPACE}$1"))
        .into_owned()
}

const ZERO_WIDTH_SPACE: char = '\u{200b}';

fn one_line(raw: &str) -> String {
    raw.replace(is_invisible, " ").trim().to_owned()
}

/// Controls, line separators, and the marks that reverse the direction of text.
fn is_invisible(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(all(test, feature = "service"))]
mod tests {
    use pulldown_cmark::{Event, Parser, Tag, TagEnd};

    use super::*;

    const HOSTILE: &str = "**a** `b` <img src=x> [c](d) &lt; @reviewer\n/retest ``";

    fn rendered(markdown: &str) -> String {
        Parser::new(markdown)
            .map(|event| match event {
                Event::Text(text) | Event::Code(text) => text.replace(ZERO_WIDTH_SPACE, ""),
                Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => String::new(),
                markup => panic!("{markup:?} in {markdown}"),
            })
            .collect()
    }

    #[test]
    fn hostile_text_reads_as_it_was_written() {
        assert_eq!(rendered(&text(HOSTILE)), HOSTILE.replace('\n', " "));
        assert_eq!(rendered(&code(HOSTILE)), HOSTILE.replace('\n', " "));
        assert!(!text(HOSTILE).contains("@reviewer"));
    }

    #[test]
    fn text_starts_no_list_and_no_link() {
        for raw in ["- a", "+ a", "1. a", "12) a", "# a", "---"] {
            assert_eq!(rendered(&text(raw)), raw);
        }
        let addresses = text("https://a.test www.a.test");
        assert!(!addresses.contains("://") && !addresses.contains("www."));
    }

    #[test]
    fn a_block_holds_all_of_its_lines() {
        let fenced = block("", ["```", "</details>", " /lgtm\r````"]);
        let events: Vec<_> = Parser::new(&fenced).collect();
        assert!(matches!(
            events[..],
            [
                Event::Start(Tag::CodeBlock(_)),
                Event::Text(_),
                Event::End(_)
            ]
        ));
        assert!(
            !fenced
                .lines()
                .any(|line| line.trim_start().starts_with('/'))
        );
    }

    #[test]
    fn no_spelling_of_the_trigger_is_left() {
        assert!(
            !without_build_trigger("a/gcbrun /GCBrun")
                .to_lowercase()
                .contains("/gcbrun")
        );
    }
}
