//! Parses what `helm template` prints, and traces each object back to its template.

use std::collections::HashMap;

use super::chart_files::{ChartFile, ChartFiles};
use super::conditions::find_disabled;
use super::line_map::TemplateLineMap;
use crate::checker::package::error::Failure;
use crate::checker::package::objects::{LineMap, Reader, SameLines};
use crate::checker::package::rendered::{Rendered, UnreadFile};
use crate::checker::source::Location;

/// A file that helm printed objects from.
struct Source<'a> {
    /// Its path in the repository.
    path: &'a str,
    is_in_crds: bool,
    lines: Box<dyn LineMap>,
}

impl<'a> Source<'a> {
    fn find(helms_name: &str, files: &'a ChartFiles, chart_yaml: &'a str) -> Self {
        let is_in_crds = helms_name.contains("crds/") && !helms_name.contains("/templates/");
        let file = files.named_by_helm(helms_name);
        let lines: Box<dyn LineMap> = if is_in_crds && file.is_some() {
            Box::new(SameLines)
        } else {
            let template = file.map(ChartFile::text).unwrap_or_default();
            Box::new(TemplateLineMap::new(&template))
        };
        Self {
            // A file inside a packed subchart has no path of its own.
            path: file.map_or(chart_yaml, |file| &file.source),
            is_in_crds,
            lines,
        }
    }
}

pub fn parse_output(
    output: &str,
    files: &ChartFiles,
    chart_yaml: &str,
    namespace: &str,
) -> Result<Rendered, Failure> {
    let mut reader = Reader::new(namespace);
    let mut unread = Vec::new();
    let mut sources = HashMap::new();
    // Helm puts the name of its template above each object.
    let output = output.strip_prefix("---\n# Source: ").unwrap_or(output);
    for part in output.split("\n---\n# Source: ") {
        let Some((name, text)) = part.split_once('\n') else {
            continue;
        };
        let source = sources
            .entry(name)
            .or_insert_with(|| Source::find(name, files, chart_yaml));
        let objects_before = reader.objects().len();
        if let Err(invalid) = reader.read(text, source.path, &mut *source.lines) {
            let location = Location {
                path: source.path.to_owned(),
                line: source.lines.source_line(invalid.line),
            };
            if !source.is_in_crds {
                let why = format!("cannot read what this renders: {}", invalid.why);
                return Err(Failure::at(location, why));
            }
            let why = format!("it is not YAML that helm can install: {}", invalid.why);
            unread.push(UnreadFile { location, why });
        }
        for object in &mut reader.objects()[objects_before..] {
            object.from_crds = source.is_in_crds;
        }
    }
    let manifests = reader.finish();
    Ok(Rendered {
        disabled: find_disabled(files, &manifests),
        manifests,
        namespace: None,
        omitted: Vec::new(),
        unread,
        assumptions: Vec::new(),
    })
}
