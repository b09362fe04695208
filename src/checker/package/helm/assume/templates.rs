//! A chart's templates as lists of actions, with those of its subcharts.

use std::collections::HashMap;
use std::io::Read;

use flate2::read::GzDecoder;

use super::references::string_literals;
use crate::checker::package::helm::blocks::Blocks;
use crate::checker::package::helm::chart_files::{ChartFile, ChartFiles};
use crate::checker::source::Location;
use crate::checker::source::path::{directory, join};

const MAX_FILE_BYTES: usize = 1 << 20;
/// The most that is read from all packed subcharts together.
const MAX_UNPACKED_BYTES: u64 = 32 << 20;
/// The most actions and lines of text that are looked at.
const MAX_PARTS: usize = 200_000;
const MAX_PART_BYTES: usize = 4000;

/// A copy of the chart's templates and values, in which packed subcharts are directories.
pub fn with_archives_unpacked(files: &ChartFiles) -> ChartFiles {
    let mut copy = ChartFiles::default();
    let mut bytes_left = MAX_UNPACKED_BYTES;
    for (name, file) in files.iter() {
        // A file that is left out only costs the hints that it would have given.
        if name.ends_with(".tgz") {
            let mut archive = GzDecoder::new(&file.content[..]).take(bytes_left);
            let _ = unpack(&mut archive, directory(name), &file.source, &mut copy);
            bytes_left = archive.limit();
        } else if file.content.len() <= MAX_FILE_BYTES {
            let _ = copy.insert(name.to_owned(), file.clone());
        }
    }
    copy
}

fn unpack(
    archive: impl Read,
    destination: &str,
    source: &str,
    copy: &mut ChartFiles,
) -> anyhow::Result<()> {
    let mut archive = tar::Archive::new(archive);
    for entry in archive.entries()? {
        let entry = entry?;
        let name = join(destination, &entry.path()?.to_string_lossy());
        let mut content = Vec::new();
        entry
            .take(MAX_FILE_BYTES as u64)
            .read_to_end(&mut content)?;
        let source = source.to_owned();
        copy.insert(name, ChartFile { source, content })?;
    }
    Ok(())
}

/// An index into `Templates::parts`.
pub type PartId = usize;

/// An action without its braces, or a line of text.
pub struct Part<'a> {
    /// The path of its file in the chart.
    pub template: &'a str,
    /// The path of its file in the repository.
    source: &'a str,
    pub line: u32,
    pub text: &'a str,
    pub is_action: bool,
    /// The `if`, `else`, `with`, `range` and `define` actions around it, the innermost first.
    pub enclosing: Vec<PartId>,
}

impl Part<'_> {
    /// Whether it is an action that uses this function or keyword.
    pub fn calls(&self, function: &str) -> bool {
        let is_separator = |c: char| c.is_whitespace() || "()|".contains(c);
        // Every second piece is inside a string.
        let mut code = self.text.split('"').step_by(2);
        self.is_action && code.any(|code| code.split(is_separator).any(|word| word == function))
    }

    pub fn refuses(&self) -> bool {
        self.calls("required") || self.calls("fail")
    }

    pub fn last_line(&self) -> u32 {
        self.line + self.text.matches('\n').count() as u32
    }

    pub fn location(&self) -> Location {
        Location::new(self.source, self.line)
    }
}

#[derive(Default)]
pub struct Templates<'a> {
    /// Each file's actions are together, and in the order in which they are written.
    pub parts: Vec<Part<'a>>,
    /// The actions inside each `define`.
    definitions: HashMap<String, Vec<PartId>>,
}

impl<'a> Templates<'a> {
    pub fn read(files: &'a ChartFiles) -> Self {
        let mut templates = Self::default();
        for (name, file) in files.iter() {
            if name.contains("templates/")
                && templates.parts.len() < MAX_PARTS
                && let Ok(text) = str::from_utf8(&file.content)
            {
                templates.add(name, &file.source, text);
            }
        }
        templates
    }

    fn add(&mut self, template: &'a str, source: &'a str, text: &'a str) {
        let parsed = Blocks::parse(text);
        let first = self.parts.len();
        for (pieces, is_action) in [(&parsed.actions, true), (&parsed.pieces, false)] {
            for piece in pieces {
                let blocks = piece.blocks.iter().rev();
                let text = piece.text;
                self.parts.push(Part {
                    template,
                    source,
                    line: piece.line,
                    text: &text[..text.floor_char_boundary(MAX_PART_BYTES)],
                    is_action,
                    enclosing: blocks
                        .map(|block| first + parsed.blocks[*block].action)
                        .collect(),
                });
            }
        }
        for id in first..first + parsed.actions.len() {
            if let Some(&outermost) = self.parts[id].enclosing.last()
                && self.parts[outermost].calls("define")
                && let Some(&name) = string_literals(self.parts[outermost].text).first()
            {
                let actions = self.definitions.entry(name.to_owned()).or_default();
                actions.push(id);
            }
        }
    }

    /// The actions of the named templates that this part includes.
    pub fn included_by(&self, id: PartId) -> Vec<PartId> {
        let part = &self.parts[id];
        let mut included = Vec::new();
        if part.calls("include") || part.calls("template") {
            for name in string_literals(part.text) {
                if let Some(actions) = self.definitions.get(name) {
                    included.extend(actions);
                }
            }
        }
        included
    }
}
