//! Finds the template line that each rendered line came from. Helm names only the file, so the
//! rendered object is aligned with the template, much as `diff` aligns two texts.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::blocks::Blocks;
use crate::checker::package::objects::{LineMap, Object};

/// For objects other than roles and bindings, only this many first lines are aligned.
const HEADER_LINES: usize = 24;
/// They are looked for in this many first lines of the template's document.
const TEMPLATE_HEADER_LINES: usize = 8 * HEADER_LINES;
const MAX_CANDIDATES: usize = 40;
/// The most pairs of lines that are compared for one template, which bounds the time for a huge one.
const MAX_PAIRS: usize = 20_000_000;
/// The index key for a `kind:` whose value is computed.
const ANY_KIND: &str = "kind:";

pub struct TemplateLineMap {
    lines: Vec<String>,
    /// The ranges of `lines` between `---` separators.
    documents: Vec<Range<usize>>,
    /// For each `kind:` and `name:` line, the indexes of the documents that have it.
    documents_with_line: HashMap<String, Vec<usize>>,
    /// The blocks around each line that has text, by its index. Only a template with roles has them.
    blocks_of_line: HashMap<usize, Vec<usize>>,
    pairs_left: usize,
    /// For each line of the current object, its index in `lines`.
    aligned: Vec<Option<usize>>,
    /// The number of the current object's first line in the rendered text.
    first_line: u32,
}

impl TemplateLineMap {
    pub fn new(template: &str) -> Self {
        let lines: Vec<String> = template
            .lines()
            .map(|line| line.trim_end().to_owned())
            .collect();
        let mut documents = Vec::new();
        let mut documents_with_line: HashMap<String, Vec<usize>> = HashMap::new();
        let mut start = 0;
        for (index, line) in lines.iter().enumerate() {
            if line.starts_with("---") {
                documents.push(start..index);
                start = index + 1;
            } else if let Some(key) = index_key(line) {
                let current = documents.len();
                let known = documents_with_line.entry(key).or_default();
                if known.last() != Some(&current) {
                    known.push(current);
                }
            }
        }
        documents.push(start..lines.len());
        let mut blocks_of_line = HashMap::new();
        if template.contains("\nrules:") && template.contains("{{") {
            for piece in Blocks::parse(template).pieces {
                blocks_of_line.insert(piece.line as usize - 1, piece.blocks);
            }
        }
        Self {
            lines,
            documents,
            documents_with_line,
            blocks_of_line,
            pairs_left: MAX_PAIRS,
            aligned: Vec::new(),
            first_line: 0,
        }
    }

    /// The template's documents that `object` may have come from.
    fn candidates(&self, object: &Object) -> Vec<Range<usize>> {
        let having = |line: &str| {
            let documents = self.documents_with_line.get(line);
            documents.map(Vec::as_slice).unwrap_or_default()
        };
        let same_kind = having(&format!("kind: {}", object.kind));
        let same_name = having(&format!("name: {}", object.name));
        let (first, then) = if same_kind.len() > MAX_CANDIDATES && !same_name.is_empty() {
            (same_name, &[][..])
        } else {
            (same_kind, having(ANY_KIND))
        };
        let indexes = first.iter().chain(then).take(MAX_CANDIDATES);
        indexes.map(|&it| self.documents[it].clone()).collect()
    }

    /// Whether the document is a role whose unconditional list items are all in the rendered object.
    /// The text of an included helper can make a role look more like another that has its own rules.
    fn has_only_rendered_rules(&self, document: &Range<usize>, aligned: &[Option<usize>]) -> bool {
        let aligned: HashSet<usize> = aligned.iter().flatten().copied().collect();
        let is_heading = |index: &usize| self.lines[*index] == "rules:" && aligned.contains(index);
        let Some(heading) = document.clone().find(is_heading) else {
            return false;
        };
        let Some(blocks) = self.blocks_of_line.get(&heading) else {
            return false;
        };
        (heading..document.end).all(|index| {
            let line = self.lines[index].trim_start();
            let is_item = line.starts_with("- ") && !line.contains("{{");
            let is_unconditional = self.blocks_of_line.get(&index) == Some(blocks);
            !is_item || !is_unconditional || aligned.contains(&index)
        })
    }

    fn offset_in_object(&self, line: u32) -> Option<usize> {
        Some(line.checked_sub(self.first_line)? as usize)
    }
}

fn index_key(line: &str) -> Option<String> {
    let line = line.trim_start_matches([' ', '-']);
    if line.starts_with("kind:") && line.contains("{{") {
        return Some(ANY_KIND.to_owned());
    }
    if line.starts_with("kind:") || line.starts_with("name:") {
        return Some(line.replace(['"', '\''], ""));
    }
    None
}

impl LineMap for TemplateLineMap {
    fn begin_object(&mut self, object: &Object, mut rendered: &[&str], first_line: u32) {
        let only_header = !object.kind.contains("Role");
        if only_header {
            rendered = &rendered[..rendered.len().min(HEADER_LINES)];
        }
        self.first_line = first_line;
        self.aligned.clear();
        let mut best_fit = Fit::default();
        for mut document in self.candidates(object) {
            if only_header {
                document.end = document.end.min(document.start + TEMPLATE_HEADER_LINES);
            }
            let pairs = document.len() * rendered.len();
            if pairs > self.pairs_left {
                break;
            }
            self.pairs_left -= pairs;
            let Alignment { score, lines } = align(rendered, &self.lines[document.clone()]);
            let in_template = |index: Option<usize>| Some(document.start + index?);
            let aligned: Vec<_> = lines.into_iter().map(in_template).collect();
            let fit = Fit {
                has_only_rendered_rules: self.has_only_rendered_rules(&document, &aligned),
                score,
            };
            if fit > best_fit {
                best_fit = fit;
                self.aligned = aligned;
            }
        }
    }

    fn source_line(&self, line: u32) -> Option<u32> {
        let up_to_line = self.aligned.iter().take(self.offset_in_object(line)? + 1);
        let index = up_to_line.flatten().last()?;
        Some(*index as u32 + 1)
    }

    fn identical_source_line(&self, line: u32) -> Option<u32> {
        let aligned = self.aligned.get(self.offset_in_object(line)?)?;
        let index = (*aligned)?;
        if self.lines[index].contains("{{") {
            return None;
        }
        Some(index as u32 + 1)
    }
}

/// What a template's line says about the line that it renders to.
enum Pattern<'a> {
    Literal(&'a str),
    /// The text before its first action and after its last.
    AroundActions {
        before: &'a str,
        after: &'a str,
    },
}

impl<'a> Pattern<'a> {
    fn of(line: &'a str) -> Self {
        match (line.split_once("{{"), line.rsplit_once("}}")) {
            (Some((before, _)), Some((_, after))) => Self::AroundActions {
                before: before.trim_end(),
                after,
            },
            _ => Self::Literal(line),
        }
    }

    /// From 0, if this cannot have rendered to `line`, to 3 for the same text.
    fn similarity(&self, line: &str) -> u32 {
        match *self {
            Self::Literal(text) if !text.is_empty() && text == line => 3,
            Self::AroundActions { before, after }
                if !before.is_empty() && line.starts_with(before) && line.ends_with(after) =>
            {
                if after.len() > 1 {
                    2
                } else {
                    1
                }
            }
            _ => 0,
        }
    }
}

/// How well a template's document explains a rendered object. Earlier fields count for more.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    has_only_rendered_rules: bool,
    score: u32,
}

struct Alignment {
    score: u32,
    /// For each rendered line, the index of its template line.
    lines: Vec<Option<usize>>,
}

/// Pairs rendered lines with template lines, keeping the order of both, for the highest total
/// similarity. This is the usual table for a longest common subsequence, with weights.
fn align(rendered: &[&str], template: &[String]) -> Alignment {
    let rendered: Vec<_> = rendered.iter().map(|line| line.trim_end()).collect();
    let patterns: Vec<_> = template.iter().map(|line| Pattern::of(line)).collect();
    let similarity = |row: usize, column: usize| patterns[column].similarity(rendered[row]);

    // A cell holds the best score for the rendered lines from its row on, and the template's from its column on.
    let width = patterns.len() + 1;
    let cell = |row: usize, column: usize| row * width + column;
    let mut best = vec![0_u32; (rendered.len() + 1) * width];
    for row in (0..rendered.len()).rev() {
        for column in (0..patterns.len()).rev() {
            let if_paired = similarity(row, column) + best[cell(row + 1, column + 1)];
            let if_skipped = best[cell(row, column + 1)].max(best[cell(row + 1, column)]);
            best[cell(row, column)] = if_paired.max(if_skipped);
        }
    }

    let mut lines = vec![None; rendered.len()];
    let (mut row, mut column) = (0, 0);
    while row < rendered.len() && column < patterns.len() {
        let (score, gain) = (best[cell(row, column)], similarity(row, column));
        if gain > 0 && score == gain + best[cell(row + 1, column + 1)] {
            lines[row] = Some(column);
            row += 1;
            column += 1;
        } else if score == best[cell(row, column + 1)] {
            column += 1;
        } else {
            row += 1;
        }
    }

    // Rules begin alike, so a rule's first lines may have been paired with an earlier rule that was
    // not rendered. Move each line down next to the one that follows it, if it fits there as well.
    for row in (1..rendered.len()).rev() {
        if let (Some(own), Some(next)) = (lines[row - 1], lines[row])
            && similarity(row - 1, next - 1) >= similarity(row - 1, own)
        {
            lines[row - 1] = Some(next - 1);
        }
    }
    Alignment {
        score: best[0],
        lines,
    }
}
