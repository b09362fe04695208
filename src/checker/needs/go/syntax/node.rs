//! A flat copy of tree-sitter's syntax tree. It is faster to walk, because tree-sitter's accessors
//! search from the parent node on every call.

use std::ops::{ControlFlow, Range};

use tree_sitter::{ParseOptions, Parser};

/// Deeper syntax is dropped, which bounds every recursion over it.
const MAX_DEPTH: usize = 200;
/// The parser reports progress once in about a hundred steps. Valid Go takes far fewer steps than bytes.
const BYTES_PER_REPORT: usize = 25;

pub struct Syntax<'s> {
    source: &'s str,
    entries: Vec<Entry<'s>>,
    pub comments: Vec<Comment<'s>>,
    /// The line of the first syntax error.
    pub first_error: Option<u32>,
    /// The first line that is nested deeper than `MAX_DEPTH`.
    pub too_deep: Option<u32>,
}

pub struct Comment<'s> {
    pub text: &'s str,
    pub line: u32,
}

struct Entry<'s> {
    kind: &'s str,
    field: &'s str,
    bytes: Range<usize>,
    line: u32,
    /// The index after its last descendant.
    end: usize,
}

/// Parses `source`, or gives up when error recovery takes far more steps than valid Go would.
pub fn parse(source: &str) -> Option<tree_sitter::Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_go::LANGUAGE.into()).ok()?;
    let mut reports_left = 1000 + source.len() / BYTES_PER_REPORT;
    let mut progress = |_: &tree_sitter::ParseState| {
        reports_left = reports_left.saturating_sub(1);
        if reports_left == 0 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    parser.parse_with_options(
        &mut |offset, _| source.as_bytes().get(offset..).unwrap_or_default(),
        None,
        Some(ParseOptions::new().progress_callback(&mut progress)),
    )
}

impl<'s> Syntax<'s> {
    pub fn new(tree: &'s tree_sitter::Tree, source: &'s str) -> Self {
        let mut syntax = Self {
            source,
            entries: Vec::new(),
            comments: Vec::new(),
            first_error: None,
            too_deep: None,
        };
        let broken = tree.root_node().has_error();
        let mut open = Vec::new();
        let mut cursor = tree.walk();
        loop {
            let node = cursor.node();
            let line = node.start_position().row as u32 + 1;
            if broken && (node.is_error() || node.is_missing()) {
                syntax.first_error.get_or_insert(line);
            }
            if node.is_named() {
                let (kind, bytes, index) = (node.kind(), node.byte_range(), syntax.entries.len());
                if kind == "comment" {
                    syntax.comments.push(Comment {
                        text: source.get(bytes).unwrap_or_default(),
                        line,
                    });
                } else if open.len() >= MAX_DEPTH {
                    syntax.too_deep.get_or_insert(line);
                } else {
                    let field = cursor.field_name().unwrap_or_default();
                    syntax.entries.push(Entry {
                        kind,
                        field,
                        bytes,
                        line,
                        end: index + 1,
                    });
                    if !kind.ends_with("string_literal") && cursor.goto_first_child() {
                        open.push(index);
                        continue;
                    }
                }
            }
            while !cursor.goto_next_sibling() {
                let Some(parent) = open.pop() else {
                    return syntax;
                };
                syntax.entries[parent].end = syntax.entries.len();
                cursor.goto_parent();
            }
        }
    }

    pub fn root(&'s self) -> Node<'s> {
        Node {
            syntax: self,
            index: 0,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'s> {
    syntax: &'s Syntax<'s>,
    index: usize,
}

impl<'s> Node<'s> {
    fn entry(self) -> &'s Entry<'s> {
        &self.syntax.entries[self.index]
    }

    pub fn kind(self) -> &'s str {
        self.entry().kind
    }

    pub fn line(self) -> u32 {
        self.entry().line
    }

    pub fn text(self) -> &'s str {
        self.syntax
            .source
            .get(self.entry().bytes.clone())
            .unwrap_or_default()
    }

    /// The punctuation between this node and a later one.
    pub fn text_until(self, later: Self) -> &'s str {
        self.syntax
            .source
            .get(self.entry().bytes.end..later.entry().bytes.start)
            .unwrap_or_default()
            .trim()
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let end = self.entry().end;
        let at = move |index| {
            (index < end).then_some(Self {
                syntax: self.syntax,
                index,
            })
        };
        std::iter::successors(at(self.index + 1), move |child| at(child.entry().end))
    }

    pub fn first(self) -> Option<Self> {
        self.children().next()
    }

    pub fn fields(self, name: &'static str) -> impl Iterator<Item = Self> {
        self.children()
            .filter(move |child| child.entry().field == name)
    }

    pub fn field(self, name: &'static str) -> Option<Self> {
        self.fields(name).next()
    }

    pub fn field_text(self, name: &'static str) -> &'s str {
        self.field(name).map_or("", Self::text)
    }

    /// The children of a field that is a list.
    pub fn list(self, name: &'static str) -> impl Iterator<Item = Self> {
        self.field(name).into_iter().flat_map(Self::children)
    }
}
