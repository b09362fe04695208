//! Finds the template lines that rendered lines came from. Helm names only the file, so the two
//! texts are aligned.

use std::collections::HashMap;
use std::ops::Range;

use super::Object;
use super::parse::Lines;

/// Of objects other than roles and bindings, only the header's place is wanted.
const HEADER_LINES: usize = 24;
const MAX_CANDIDATES: usize = 40;
/// The most pairs of lines that are compared for one template, so that a huge one costs no more.
const MAX_PAIRS: usize = 20_000_000;

pub struct Template {
    lines: Vec<String>,
    /// The stretches between `---` lines.
    documents: Vec<Range<usize>>,
    /// The documents that have each `kind:` or `name:` line. `kind:` alone is a templated kind.
    with_line: HashMap<String, Vec<usize>>,
    pairs_left: usize,
    /// For each line of the current object, from `first_line`, its index in `lines`.
    aligned: Vec<Option<usize>>,
    first_line: u32,
}

impl Template {
    pub fn new(text: &str) -> Self {
        let lines: Vec<String> = text
            .lines()
            .map(|line| line.trim_end().to_owned())
            .collect();
        let (mut documents, mut start) = (Vec::new(), 0);
        let mut with_line: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, line) in lines.iter().enumerate() {
            let key = match line.trim_start_matches([' ', '-']) {
                _ if line.starts_with("---") => {
                    documents.push(start..index);
                    start = index + 1;
                    continue;
                }
                key if key.starts_with("kind:") && key.contains("{{") => "kind:",
                key if key.starts_with("kind:") || key.starts_with("name:") => key,
                _ => continue,
            };
            let having = with_line.entry(key.replace(['"', '\''], "")).or_default();
            if having.last() != Some(&documents.len()) {
                having.push(documents.len());
            }
        }
        documents.push(start..lines.len());
        Self {
            lines,
            documents,
            with_line,
            pairs_left: MAX_PAIRS,
            aligned: Vec::new(),
            first_line: 0,
        }
    }

    fn candidates(&self, object: &Object) -> Vec<Range<usize>> {
        let having = |line: String| self.with_line.get(&line).map_or(&[][..], Vec::as_slice);
        let of_kind = [
            having(format!("kind: {}", object.kind)),
            having("kind:".into()),
        ];
        let named = having(format!("name: {}", object.name));
        let ids = match of_kind[0].len() > MAX_CANDIDATES && !named.is_empty() {
            true => [named, &[]],
            false => of_kind,
        };
        ids.into_iter()
            .flatten()
            .take(MAX_CANDIDATES)
            .map(|&id| self.documents[id].clone())
            .collect()
    }
}

impl Lines for Template {
    fn begin(&mut self, object: &Object, rendered: &[&str], first_line: u32) {
        let whole = object.kind.contains("Role");
        let rendered = if whole {
            rendered
        } else {
            &rendered[..rendered.len().min(HEADER_LINES)]
        };
        let mut best = (0, Vec::new());
        for mut document in self.candidates(object) {
            if !whole {
                document.end = document.end.min(document.start + 8 * HEADER_LINES);
            }
            let Some(left) = self.pairs_left.checked_sub(document.len() * rendered.len()) else {
                break;
            };
            self.pairs_left = left;
            let (score, aligned) = align(rendered, &self.lines[document.clone()]);
            if score > best.0 {
                best = (
                    score,
                    aligned
                        .into_iter()
                        .map(|index| Some(index? + document.start))
                        .collect(),
                );
            }
        }
        (self.aligned, self.first_line) = (best.1, first_line);
    }

    fn source_of(&self, line: u32) -> Option<u32> {
        let before = self
            .aligned
            .iter()
            .take(line.checked_sub(self.first_line)? as usize + 1);
        Some(*before.flatten().last()? as u32 + 1)
    }

    fn verbatim(&self, line: u32) -> Option<u32> {
        let index = (*self
            .aligned
            .get(line.checked_sub(self.first_line)? as usize)?)?;
        (!self.lines[index].contains("{{")).then_some(index as u32 + 1)
    }
}

/// A template line, as what it says before its first action and after its last.
enum Pattern<'a> {
    Literal(&'a str),
    Around(&'a str, &'a str),
}

impl<'a> Pattern<'a> {
    fn of(line: &'a str) -> Self {
        match (line.split_once("{{"), line.rsplit_once("}}")) {
            (Some((before, _)), Some((_, after))) => Self::Around(before.trim_end(), after),
            _ => Self::Literal(line),
        }
    }

    fn likeness(&self, rendered: &str) -> u32 {
        match *self {
            Self::Literal(line) if !line.is_empty() && line == rendered => 3,
            Self::Around(before, after) if !before.is_empty() && rendered.starts_with(before) => {
                u32::from(rendered.ends_with(after)) * if after.len() > 1 { 2 } else { 1 }
            }
            _ => 0,
        }
    }
}

/// The best pairing that keeps both orders, with its score.
fn align(rendered: &[&str], template: &[String]) -> (u32, Vec<Option<usize>>) {
    let patterns: Vec<_> = template.iter().map(|line| Pattern::of(line)).collect();
    let width = patterns.len() + 1;
    let mut best = vec![0_u32; (rendered.len() + 1) * width];
    for (row, line) in rendered
        .iter()
        .map(|line| line.trim_end())
        .enumerate()
        .rev()
    {
        for (column, pattern) in patterns.iter().enumerate().rev() {
            let here = row * width + column;
            best[here] = (pattern.likeness(line) + best[here + width + 1])
                .max(best[here + 1])
                .max(best[here + width]);
        }
    }
    let mut aligned = vec![None; rendered.len()];
    let (mut row, mut column) = (0, 0);
    while row < rendered.len() && column < patterns.len() {
        let (here, likeness) = (
            row * width + column,
            patterns[column].likeness(rendered[row].trim_end()),
        );
        if likeness > 0 && best[here] == likeness + best[here + width + 1] {
            aligned[row] = Some(column);
            (row, column) = (row + 1, column + 1);
        } else if best[here] == best[here + 1] {
            column += 1;
        } else {
            row += 1;
        }
    }
    // Rules begin alike, so a rule's first lines may have paired with an earlier rule that was left
    // out. They belong next to the line that follows them.
    for row in (1..rendered.len()).rev() {
        let likeness = |column: usize| patterns[column].likeness(rendered[row - 1].trim_end());
        if let (Some(own), Some(next)) = (aligned[row - 1], aligned[row])
            && likeness(next - 1) >= likeness(own)
        {
            aligned[row - 1] = Some(next - 1);
        }
    }
    (best[0], aligned)
}
