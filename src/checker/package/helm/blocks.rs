//! Cuts a Go template at its `{{ }}` actions, and notes which blocks are around each piece of text.

use std::ops::RangeInclusive;

const MAX_DEPTH: usize = 32;
const MAX_ACTION_WORDS: usize = 40;

#[derive(Default)]
pub struct Blocks<'a> {
    pub blocks: Vec<Block>,
    pub pieces: Vec<Piece<'a>>,
    /// The text between each `{{` and `}}`, except for comments.
    pub actions: Vec<Piece<'a>>,
}

/// An `if`, `else`, `with`, `range` or `define`.
pub struct Block {
    /// `None` for a `define`, which has no condition.
    pub condition: Option<String>,
    pub lines: RangeInclusive<u32>,
    /// The index of the action that begins it. For a plain `else`, that of the branch before it.
    pub action: usize,
}

/// An action, a line, or the part of a line between two actions.
pub struct Piece<'a> {
    pub text: &'a str,
    pub line: u32,
    /// The indexes of the blocks around it, the outermost first.
    pub blocks: Vec<usize>,
}

impl<'a> Blocks<'a> {
    pub fn parse(template: &'a str) -> Self {
        let mut parser = Parser {
            found: Self::default(),
            open: Vec::new(),
            line: 1,
        };
        let mut rest = template;
        while !rest.is_empty() {
            let (text, after_braces) = rest.split_once("{{").unwrap_or((rest, ""));
            parser.read_text(text);
            let end = end_of_action(after_braces);
            parser.read_action(&after_braces[..end]);
            rest = after_braces.get(end + "}}".len()..).unwrap_or_default();
        }
        parser.found
    }
}

/// Where the `}}` is that closes the action at the start of `text`. One inside a comment does not.
fn end_of_action(text: &str) -> usize {
    let is_comment = text.trim_start_matches(['-', ' ']).starts_with("/*");
    let start = if is_comment {
        text.find("*/").unwrap_or(0)
    } else {
        0
    };
    match text[start..].find("}}") {
        Some(offset) => start + offset,
        None => text.len(),
    }
}

struct Parser<'a> {
    found: Blocks<'a>,
    /// The indexes of the blocks that have begun and not ended.
    open: Vec<usize>,
    line: u32,
}

impl<'a> Parser<'a> {
    fn read_text(&mut self, text: &'a str) {
        for (index, text) in text.split('\n').enumerate() {
            if index > 0 {
                self.line += 1;
            }
            if !text.trim().is_empty() {
                self.found.pieces.push(Piece {
                    text,
                    line: self.line,
                    blocks: self.open.iter().take(MAX_DEPTH).copied().collect(),
                });
            }
        }
    }

    fn read_action(&mut self, action: &'a str) {
        let code = action.trim_matches('-');
        let words: Vec<&str> = code.split_whitespace().take(MAX_ACTION_WORDS).collect();
        let index = self.found.actions.len();
        if !code.trim_start().starts_with("/*") {
            self.found.actions.push(Piece {
                text: code,
                line: self.line,
                blocks: self.open.iter().take(MAX_DEPTH).copied().collect(),
            });
        }
        match words[..] {
            ["if" | "with" | "range", ..] => self.begin(Some(words.join(" ")), index),
            ["define" | "block", ..] => self.begin(None, index),
            ["else"] => {
                let before = self
                    .open
                    .last()
                    .map(|block| self.found.blocks[*block].action);
                let condition = self.end().map(|condition| format!("{condition} … else"));
                self.begin(condition, before.unwrap_or(index));
            }
            ["else", ..] => {
                self.end();
                self.begin(Some(words.join(" ")), index);
            }
            ["end", ..] => {
                self.end();
            }
            _ => {}
        }
        self.line += action.matches('\n').count() as u32;
    }

    fn begin(&mut self, condition: Option<String>, action: usize) {
        self.open.push(self.found.blocks.len());
        self.found.blocks.push(Block {
            condition,
            lines: self.line..=u32::MAX,
            action,
        });
    }

    /// Ends the innermost block, and returns its condition.
    fn end(&mut self) -> Option<String> {
        let block = &mut self.found.blocks[self.open.pop()?];
        block.lines = *block.lines.start()..=self.line;
        block.condition.clone()
    }
}
