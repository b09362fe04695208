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
    /// Whether it takes a command back: `/remove-NAME`, `/unhold` or `/NAME cancel`.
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
    outside(body, &inert_ranges(body, true))
}

/// A description is usually a filled-in template. People indent its lines, and pick one out of a
/// quote by deleting its `>`, which Markdown still takes for part of the quote.
pub fn description_lines(body: &str) -> Vec<Line> {
    let body = body
        .lines()
        .map(str::trim_start)
        .collect::<Vec<_>>()
        .join("\n");
    outside(&body, &inert_ranges(&body, false))
}

fn outside(body: &str, inert: &[Range<usize>]) -> Vec<Line> {
    let mut offset = 0;
    body.split_inclusive('\n')
        .filter_map(|line| {
            let start = offset + line.len() - line.trim_start().len();
            offset += line.len();
            let before = inert.partition_point(|range| range.start <= start);
            if before > 0 && inert[before - 1].contains(&start) {
                None
            } else {
                command(line)
            }
        })
        .collect()
}

fn command(line: &str) -> Option<Line> {
    let line = line.trim().strip_prefix('/')?;
    let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    is_name.then(|| Line {
        name: name.to_ascii_lowercase(),
        arguments: arguments.trim().to_owned(),
    })
}

/// The outermost parts of `body` in which a command is only being shown, in order.
fn inert_ranges(body: &str, whole_quotes: bool) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for (event, range) in Parser::new(body).into_offset_iter() {
        let is_inert = match event {
            Event::Start(Tag::BlockQuote(_)) => whole_quotes,
            Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock)
            | Event::Code(_)
            | Event::InlineHtml(_) => true,
            _ => false,
        };
        if is_inert && ranges.last().is_none_or(|last| last.end <= range.start) {
            ranges.push(range);
        }
    }
    ranges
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
    fn a_command_that_is_only_shown_is_none() {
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
    fn tells_a_cancel_from_a_reason() {
        let is_cancel = |body| lines(body)[0].is_cancel();
        assert!(
            [
                "/hold Cancel",
                "/hold cancel, all is well",
                "/unhold",
                "/remove-lgtm"
            ]
            .map(is_cancel)
                == [true; 4]
        );
        assert!(
            ["/hold", "/hold cancellation is broken", "/hold or cancel"].map(is_cancel)
                == [false; 3]
        );
    }
}
