//! YAML and JSON as a tree that remembers lines, read within fixed limits.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_saphyr::granit_parser::{Event, Options, Parser, ScalarStyle};

pub const MAX_BYTES: usize = 64 << 20;
const MAX_DEPTH: usize = 200;
const MAX_LINES: usize = 4_000_000;
const MAX_NODES: usize = 2_000_000;
/// The most that anchors and aliases may copy.
const MAX_COPIED_BYTES: usize = 32 << 20;
/// What a copied node counts for, on top of its text.
const BYTES_PER_NODE: usize = 64;
/// The parser's id for a node that has no anchor.
const NO_ANCHOR: usize = 0;

#[derive(Clone, Debug)]
pub struct Node<'a> {
    pub line: u32,
    value: Value<'a>,
}

#[derive(Clone, Debug)]
enum Value<'a> {
    Null,
    Text(Cow<'a, str>),
    List(Vec<Node<'a>>),
    /// Keys and values alternate.
    Map(Vec<Node<'a>>),
}

#[derive(Debug)]
pub struct Invalid {
    pub line: u32,
    pub why: String,
}

static ABSENT: Node<'static> = Node {
    line: 0,
    value: Value::Null,
};

impl<'a> Node<'a> {
    /// The value under `key`, or null. If a key is repeated the last one wins, as in kubectl.
    pub fn get(&self, key: &str) -> &Node<'a> {
        self.entries()
            .rfind(|(name, _)| *name == key)
            .map_or(&ABSENT, |(_, value)| value)
    }

    /// The value under a path of keys with dots between them.
    pub fn at(&self, path: &str) -> &Node<'a> {
        path.split('.').fold(self, |node, key| node.get(key))
    }

    pub fn key_line(&self, key: &str) -> Option<u32> {
        self.pairs()
            .rfind(|(name, _)| name.text() == key)
            .map(|(name, _)| name.line)
    }

    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (&str, &Node<'a>)> {
        self.pairs().map(|(key, value)| (key.text(), value))
    }

    fn pairs(&self) -> impl DoubleEndedIterator<Item = (&Node<'a>, &Node<'a>)> {
        let nodes = if let Value::Map(nodes) = &self.value {
            &nodes[..]
        } else {
            &[]
        };
        nodes.chunks_exact(2).map(|pair| (&pair[0], &pair[1]))
    }

    pub fn items(&self) -> &[Node<'a>] {
        if let Value::List(items) = &self.value {
            items
        } else {
            &[]
        }
    }

    /// A scalar as it was written; empty for anything else.
    pub fn text(&self) -> &str {
        if let Value::Text(text) = &self.value {
            text
        } else {
            ""
        }
    }

    pub fn string(&self) -> String {
        self.text().to_owned()
    }

    pub fn non_empty(&self) -> Option<&str> {
        match self.text() {
            "" => None,
            text => Some(text),
        }
    }

    /// The line on which its last value begins.
    pub fn last_line(&self) -> u32 {
        match &self.value {
            Value::List(nodes) | Value::Map(nodes) => {
                nodes.last().map_or(0, Node::last_line).max(self.line)
            }
            _ => self.line,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Null => serde_json::Value::Null,
            Value::Text(text) => text.as_ref().into(),
            Value::List(items) => items.iter().map(Node::to_json).collect(),
            Value::Map(_) => self
                .entries()
                .map(|(key, value)| (key, value.to_json()))
                .collect(),
        }
    }

    pub(super) fn size(&self) -> Size {
        let mut size = Size {
            values: 1,
            text_bytes: self.text().len(),
            depth: 0,
        };
        if let Value::List(children) | Value::Map(children) = &self.value {
            size.depth = 1;
            for child in children.iter().map(Node::size) {
                size.values += child.values;
                size.text_bytes += child.text_bytes;
                size.depth = size.depth.max(child.depth + 1);
            }
        }
        size
    }
}

/// The size of a node, with all that is under it.
#[derive(Default)]
pub(super) struct Size {
    pub values: usize,
    pub text_bytes: usize,
    depth: usize,
}

/// Helm accepts a comment right after the start of a block, as in `key: |# comment`, which a
/// template gives if it trims the line break. Our parser needs a space there.
pub fn with_spaced_comments(text: &str) -> Cow<'_, str> {
    static COMMENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([:-] [|>][-+1-9]{0,2})#").expect("the pattern is valid"));
    COMMENT.replace_all(text, "$1 #")
}

/// The lines of a text. Each takes memory, even if it is empty, so their number is limited.
pub fn lines(text: &str) -> Result<Vec<&str>, Invalid> {
    let lines: Vec<&str> = text.lines().take(MAX_LINES + 1).collect();
    if lines.len() > MAX_LINES {
        return Err(Invalid {
            line: 1,
            why: format!("it has more than {MAX_LINES} lines"),
        });
    }
    Ok(lines)
}

/// Calls `receive` with each document that is not empty, one at a time.
pub fn each_document<'a>(
    text: &'a str,
    mut receive: impl FnMut(Node<'a>) -> Result<(), Invalid>,
) -> Result<(), Invalid> {
    if text.len() > MAX_BYTES {
        return Err(Invalid {
            line: 1,
            why: format!("it is larger than {} MiB", MAX_BYTES >> 20),
        });
    }
    let mut options = Options::default();
    options.emit_comments = false;
    let mut builder = Builder::default();
    for event in Parser::new_from_str_with_options(text, options) {
        let (event, span) = event.map_err(|error| Invalid {
            line: error.marker().line() as u32,
            why: error.info(),
        })?;
        let line = span.start.line() as u32;
        match builder.add_event(event, line) {
            Ok(Some(document)) if !document.is_null() => receive(document)?,
            Ok(_) => {}
            Err(why) => return Err(Invalid { line, why }),
        }
    }
    Ok(())
}

/// The first document, or null.
pub fn document(text: &str) -> Result<Node<'_>, Invalid> {
    let mut first = None;
    each_document(text, |node| {
        first.get_or_insert(node);
        Ok(())
    })?;
    Ok(first.unwrap_or_else(|| ABSENT.clone()))
}

#[derive(Default)]
struct Builder<'a> {
    /// The lists and maps that have begun and not ended, the outermost first.
    open: Vec<OpenNode<'a>>,
    anchors: HashMap<usize, Node<'a>>,
    nodes_in_document: usize,
    copied_bytes: usize,
}

struct OpenNode<'a> {
    node: Node<'a>,
    anchor: usize,
}

impl<'a> Builder<'a> {
    /// Returns a document once it is complete.
    fn add_event(&mut self, event: Event<'a>, line: u32) -> Result<Option<Node<'a>>, String> {
        match event {
            Event::SequenceStart { anchor_id, .. } => {
                self.begin(Value::List(vec![]), anchor_id, line)?;
                Ok(None)
            }
            Event::MappingStart { anchor_id, .. } => {
                self.begin(Value::Map(vec![]), anchor_id, line)?;
                Ok(None)
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(OpenNode { mut node, anchor }) = self.open.pop() else {
                    return Err("a list or map ends that never began".into());
                };
                merge_keys(&mut node);
                self.add_node(node, anchor)
            }
            Event::Scalar {
                value,
                style,
                anchor_id,
                ..
            } => {
                let is_null = matches!(style, ScalarStyle::Plain { .. })
                    && matches!(&*value, "" | "~" | "null" | "Null" | "NULL");
                let value = if is_null {
                    Value::Null
                } else {
                    Value::Text(value)
                };
                self.add_node(Node { line, value }, anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let Some(anchored) = self.anchors.get(&anchor_id) else {
                    return Err("an alias refers to the node that contains it".into());
                };
                self.check_limits(anchored.size())?;
                let value = self.anchors[&anchor_id].value.clone();
                self.add_node(Node { line, value }, NO_ANCHOR)
            }
            _ => Ok(None),
        }
    }

    fn begin(&mut self, value: Value<'a>, anchor: usize, line: u32) -> Result<(), String> {
        self.check_limits(Size {
            depth: 1,
            ..Size::default()
        })?;
        let node = Node { line, value };
        self.open.push(OpenNode { node, anchor });
        Ok(())
    }

    /// Adds a complete node to its parent. If it has none, it is a document and is returned.
    fn add_node(&mut self, node: Node<'a>, anchor: usize) -> Result<Option<Node<'a>>, String> {
        self.nodes_in_document += 1;
        if self.nodes_in_document > MAX_NODES {
            return Err(format!("one document holds more than {MAX_NODES} values"));
        }
        if anchor != NO_ANCHOR {
            self.check_limits(node.size())?;
            self.anchors.insert(anchor, node.clone());
        }
        if let Some(parent) = self.open.last_mut()
            && let Value::List(children) | Value::Map(children) = &mut parent.node.value
        {
            children.push(node);
            return Ok(None);
        }
        self.nodes_in_document = 0;
        Ok(Some(node))
    }

    /// Counts `added` against the limits, at the current depth.
    fn check_limits(&mut self, added: Size) -> Result<(), String> {
        self.copied_bytes += added.text_bytes + added.values * BYTES_PER_NODE;
        if self.copied_bytes > MAX_COPIED_BYTES {
            return Err(format!(
                "its aliases expand to more than {} MiB",
                MAX_COPIED_BYTES >> 20
            ));
        }
        if self.open.len() + added.depth > MAX_DEPTH {
            return Err(format!("it is nested more than {MAX_DEPTH} levels deep"));
        }
        Ok(())
    }
}

/// Replaces `<<` with the entries that it names. They go first, so that the map's own entries win.
fn merge_keys(node: &mut Node<'_>) {
    if node.key_line("<<").is_none() {
        return;
    }
    let Value::Map(nodes) = &mut node.value else {
        return;
    };
    let mut own = Vec::new();
    let mut pairs = std::mem::take(nodes).into_iter();
    while let (Some(key), Some(value)) = (pairs.next(), pairs.next()) {
        if key.text() != "<<" {
            own.extend([key, value]);
            continue;
        }
        let sources = if let Value::List(items) = value.value {
            items
        } else {
            vec![value]
        };
        for source in sources.into_iter().rev() {
            if let Value::Map(entries) = source.value {
                nodes.extend(entries);
            }
        }
    }
    nodes.append(&mut own);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn anchors_and_merge_keys_are_resolved() {
        let node =
            document("a: &a {x: 1, y: 2}\nb: &b {x: 5}\nc:\n  y: 3\n  <<: [*b, *a]\n").unwrap();
        assert_eq!((node.at("c.x").text(), node.at("c.y").text()), ("5", "3"));
        assert_eq!(node.key_line("c"), Some(3));
    }

    #[test]
    fn a_comment_may_touch_the_start_of_a_block() {
        let text = with_spaced_comments("a: |# one\n  x\nb:\n- >-# two\n  y\n");
        let node = document(&text).unwrap();
        assert_eq!(node.get("a").text(), "x\n");
        assert_eq!(node.get("b").items()[0].text(), "y");
    }

    #[test]
    fn only_a_plain_null_is_null() {
        let node = document("a:\nb: null\nc: 'null'\nd: ''").unwrap();
        assert_eq!(
            ["a", "b", "c", "d", "e"].map(|key| node.get(key).is_null()),
            [true, true, false, false, true]
        );
    }

    #[test]
    fn an_alias_bomb_is_refused() {
        let mut text = String::from("a0: &a0 [x, x]\n");
        for level in 1..60 {
            text += &format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1);
        }
        assert_eq!(
            document(&text).unwrap_err().why,
            "its aliases expand to more than 32 MiB"
        );
    }

    #[test]
    fn deep_nesting_is_refused_even_through_aliases() {
        let nest = |inner: &str| format!("{}{inner}{}", "[".repeat(150), "]".repeat(150));
        let text = format!("a: &a {}\nb: {}", nest("x"), nest("*a"));
        assert_eq!(
            document(&text).unwrap_err().why,
            "it is nested more than 200 levels deep"
        );
        assert!(document(&"[".repeat(100_000)).is_err());
    }
}
