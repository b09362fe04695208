//! A template's text, cut at its actions, with the `if`, `with` and `range` blocks around each piece.

use std::ops::RangeInclusive;

const MAX_DEPTH: usize = 32;

pub struct Block {
    /// `None` for a `define`, which is no condition.
    pub condition: Option<String>,
    pub lines: RangeInclusive<u32>,
}

/// A line, or the part of one between two actions.
pub struct Piece<'a> {
    pub text: &'a str,
    pub line: u32,
    pub blocks: Vec<usize>,
}

pub fn split(template: &str) -> (Vec<Block>, Vec<Piece<'_>>) {
    let (mut blocks, mut pieces) = (Vec::<Block>::new(), Vec::new());
    let (mut open, mut line, mut rest) = (Vec::<usize>::new(), 1, template);
    while !rest.is_empty() {
        let (literal, after) = rest.split_once("{{").unwrap_or((rest, ""));
        for (index, text) in literal.split('\n').enumerate() {
            line += u32::from(index > 0);
            if !text.trim().is_empty() {
                pieces.push(Piece {
                    text,
                    line,
                    blocks: open.iter().take(MAX_DEPTH).copied().collect(),
                });
            }
        }
        let is_comment = after.trim_start_matches(['-', ' ']).starts_with("/*");
        let skipped = if is_comment {
            after.find("*/").unwrap_or(0)
        } else {
            0
        };
        let end = after[skipped..]
            .find("}}")
            .map_or(after.len(), |end| skipped + end);
        let words: Vec<&str> = after[..end]
            .trim_matches('-')
            .split_whitespace()
            .take(40)
            .collect();
        let ended = matches!(words.first(), Some(&"end" | &"else"))
            .then(|| open.pop())
            .flatten();
        if let Some(ended) = ended {
            blocks[ended].lines = *blocks[ended].lines.start()..=line;
        }
        let begun = match words[..] {
            ["if" | "with" | "range", ..] | ["else", _, ..] => Some(Some(words.join(" "))),
            ["else"] => Some(
                ended.and_then(|it| Some(format!("{} … else", blocks[it].condition.as_ref()?))),
            ),
            ["define" | "block", ..] => Some(None),
            _ => None,
        };
        if let Some(condition) = begun {
            open.push(blocks.len());
            blocks.push(Block {
                condition,
                lines: line..=u32::MAX,
            });
        }
        line += after[..end].matches('\n').count() as u32;
        rest = after.get(end + 2..).unwrap_or_default();
    }
    (blocks, pieces)
}
