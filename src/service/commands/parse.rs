//! Finds the slash commands in a comment.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

/// A line that has the form of a command. It may not be one of ours.
#[derive(Debug, PartialEq, Eq)]
pub struct Line {
    /// In lower case, without its slash.
    pub name: String,
    pub arguments: String,
}

impl Line {
    /// Whether it cancels an earlier command: `/remove-NAME`, `/unhold` or `/NAME cancel`.
    pub fn is_cancel(&self) -> bool {
        let mut words = self.arguments.split(|c: char| !c.is_alphanumeric());
        self.name.starts_with("remove-")
            || self.name == "unhold"
            || words
                .next()
                .is_some_and(|word| word.eq_ignore_ascii_case("cancel"))
    }
}

/// The commands that start a line, outside quotes, code and HTML.
pub fn lines(body: &str) -> Vec<Line> {
    commands_outside(
        body,
        &ranges_of(body, |event| is_code_or_html(event) || is_quote(event)),
    )
}

/// Like [`lines`], but for a description, which is usually a filled-in template. People indent its
/// lines. They also choose a line of a quote by deleting its `>`, which Markdown still counts as
/// part of the quote.
pub fn description_lines(body: &str) -> Vec<Line> {
    let unindented: Vec<_> = body.lines().map(str::trim_start).collect();
    let body = unindented.join("\n");
    commands_outside(&body, &ranges_of(&body, is_code_or_html))
}

/// `ignored` must be sorted and must not overlap.
fn commands_outside(body: &str, ignored: &[Range<usize>]) -> Vec<Line> {
    let mut commands = Vec::new();
    let mut line_start = 0;
    for line in body.split_inclusive('\n') {
        let text_start = line_start + line.len() - line.trim_start().len();
        line_start += line.len();
        let next = ignored.partition_point(|range| range.end <= text_start);
        let is_ignored = ignored
            .get(next)
            .is_some_and(|range| range.contains(&text_start));
        if !is_ignored && let Some(command) = parse_line(line) {
            commands.push(command);
        }
    }
    commands
}

fn parse_line(line: &str) -> Option<Line> {
    let line = line.trim().strip_prefix('/')?;
    let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
        return None;
    }
    Some(Line {
        name: name.to_ascii_lowercase(),
        arguments: arguments.trim().to_owned(),
    })
}

/// The byte ranges of the outermost Markdown elements that match, in order.
fn ranges_of(body: &str, matches: impl Fn(&Event<'_>) -> bool) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for (event, range) in Parser::new(body).into_offset_iter() {
        let is_nested = ranges.last().is_some_and(|last| range.start < last.end);
        if matches(&event) && !is_nested {
            ranges.push(range);
        }
    }
    ranges
}

fn is_code_or_html(event: &Event<'_>) -> bool {
    matches!(
        event,
        Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock) | Event::Code(_) | Event::InlineHtml(_)
    )
}

fn is_quote(event: &Event<'_>) -> bool {
    matches!(event, Event::Start(Tag::BlockQuote(_)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(body: &str) -> Vec<String> {
        lines(body).into_iter().map(|line| line.name).collect()
    }

    #[test]
    fn reads_each_command_with_its_arguments() {
        let found = lines("Thanks!\r\n/ReTest  e2e gke \r\n\r\n /gcbrun");
        assert_eq!(
            found,
            [
                Line {
                    name: "retest".into(),
                    arguments: "e2e gke".into()
                },
                Line {
                    name: "gcbrun".into(),
                    arguments: String::new()
                }
            ]
        );
    }

    #[test]
    fn ignores_commands_in_quotes_code_html_and_running_text() {
        for body in [
            "> /retest",
            "> said\n/retest",
            "```\n/retest\n```",
            "~~~sh\n/retest",
            "    /retest",
            "`a\n/retest\n`",
            "<!--\n\n/retest\n-->",
            "see <!--\n/retest\n-->",
            "please /retest",
            "/retest/logs",
        ] {
            assert_eq!(names(body), [""; 0], "{body:?}");
        }
    }

    #[test]
    fn a_command_after_a_quote_counts() {
        assert_eq!(names("> `old` /lgtm\n\n/retest"), ["retest"]);
    }

    #[test]
    fn a_description_may_indent_a_command_or_pick_it_out_of_a_quote() {
        let body = "> /kind a\r\n/kind b\r\n> /kind c\r\n\r\n      /kind d\n  > /kind e\n\n    <!--\n\n/kind f\n-->\n\
                    ```\n/kind g\n```\n/kind h";
        let found: Vec<_> = description_lines(body)
            .into_iter()
            .map(|line| line.arguments)
            .collect();
        assert_eq!(found, ["b", "d", "h"]);
    }

    #[test]
    fn only_the_first_word_can_cancel() {
        let is_cancel = |body| lines(body)[0].is_cancel();
        for body in [
            "/hold Cancel",
            "/hold cancel, all is well",
            "/unhold",
            "/remove-lgtm",
        ] {
            assert!(is_cancel(body), "{body}");
        }
        for body in ["/hold", "/hold cancellation is broken", "/hold or cancel"] {
            assert!(!is_cancel(body), "{body}");
        }
    }
}
