//! Which values a chart may read, judged from its text.
//!
//! A render cannot tell, since a value may matter only together with others. This errs on the side
//! of "read": naming `.Values.a` counts as reading everything under `a`, because `with`, `toYaml`
//! or a helper may.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::chart::Chart;
use super::chart_files::ChartFiles;
use super::dependencies;
use crate::checker::package::files::{FileSource, resolve};
use crate::checker::package::install::Install;
use crate::checker::package::objects::yaml;
use crate::checker::source::path::base_name;

/// A match without a `key` or a `path` hands all the values to something that may read any.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
          \b (?:index|get|hasKey) \s+ [$.\w]* \.Values \s+ "(?<key>[^"\\]+)"
        | \.Values \. (?:AsMap|Encode|PathValue|Table|YAML) \b
        | \.Values \b (?<path> (?:\.\w+)+ )?
        | ["`] Values ["`]
        | (?:Yaml|Json|Toml) \s+ \$ [\s|)}]"#;
    Regex::new(pattern).expect("the pattern is valid")
});

#[derive(Default)]
pub struct ValueReads {
    /// Each stands for everything under it too, so the empty path stands for all values.
    paths: BTreeSet<Vec<String>>,
    /// The names and aliases under which subcharts get their values.
    subcharts: BTreeSet<String>,
}

impl ValueReads {
    pub fn of(chart: &Chart, install: &Install, files: FileSource<'_>) -> Self {
        Self::read(chart, install, files).unwrap_or_else(|| Self {
            paths: BTreeSet::from([Vec::new()]),
            ..Self::default()
        })
    }

    /// `None` if some of the chart's text cannot be seen.
    fn read(chart: &Chart, install: &Install, source: FileSource<'_>) -> Option<Self> {
        let tree = chart.tree(source.tree);
        let directory = resolve(tree, chart.directory()).ok()?;
        let mut files = ChartFiles::default();
        files.add_directory(tree, &directory, "").ok()?;
        // A dependency's helpers can read its parent's values.
        let remote = dependencies::add_local(&mut files, tree, &directory).ok()?;
        if !remote.is_empty() {
            return None;
        }

        let mut reads = Self::default();
        for (name, file) in files.iter() {
            if name.ends_with(".tgz") {
                return None;
            } else if matches!(base_name(name), "Chart.yaml" | "requirements.yaml") {
                reads.add_dependencies(&file.text(), name.contains('/'))?;
            } else if name != "README.md" {
                reads.add_references(&file.text());
            }
        }
        // A value may itself be a template, which the chart passes to `tpl`.
        for document in source.read_all(&install.values).ok()? {
            reads.add_references(&document.text);
        }
        for set in &install.set {
            reads.add_references(set);
        }
        Some(reads)
    }

    fn add_references(&mut self, text: &str) {
        for reference in REFERENCE.captures_iter(text) {
            if let Some(key) = reference.name("key") {
                self.paths.insert(vec![key.as_str().to_owned()]);
            } else if let Some(path) = reference.name("path") {
                self.add_path(path.as_str());
            } else {
                self.paths.insert(Vec::new());
            }
        }
    }

    fn add_path(&mut self, dotted: &str) {
        let parts = dotted.trim().trim_start_matches('.').split('.');
        self.paths.insert(parts.map(str::to_owned).collect());
    }

    /// `None` if values are copied between charts, and so may be read under any name.
    fn add_dependencies(&mut self, chart_yaml: &str, is_subchart: bool) -> Option<()> {
        let chart = yaml::document(chart_yaml).ok()?;
        if is_subchart {
            self.subcharts.insert(chart.get("name").string());
        }
        for dependency in chart.get("dependencies").items() {
            if !dependency.get("import-values").is_null() {
                return None;
            }
            self.subcharts.insert(dependency.get("alias").string());
            for condition in dependency.get("condition").text().split(',') {
                self.add_path(condition);
            }
            for tag in dependency.get("tags").items() {
                self.paths.insert(vec!["tags".to_owned(), tag.string()]);
            }
        }
        Some(())
    }

    /// Whether setting the value at `key` may change what is rendered.
    pub fn may_include(&self, mut key: &[String]) -> bool {
        loop {
            let parent_is_read = (0..=key.len()).any(|end| self.paths.contains(&key[..end]));
            let next = self.paths.range(key.to_vec()..).next();
            let child_is_read = next.is_some_and(|path| path.starts_with(key));
            if parent_is_read || child_is_read {
                return true;
            }
            match key.split_first() {
                Some((first, rest)) if self.subcharts.contains(first) => key = rest,
                _ => return false,
            }
        }
    }
}

/// The keys in an argument of `--set`. For `a.b=1,c[0].d={x,y}` they are `a.b` and `c.d`, in parts.
pub fn keys_of_set(argument: &str) -> Vec<Vec<String>> {
    let mut keys = Vec::new();
    let mut rest = argument;
    while let Some((key, after_key)) = split_at_unescaped(rest, '=') {
        keys.push(parts_of_key(key));
        rest = after_key;
        if rest.starts_with('{')
            && let Some((_, after_list)) = split_at_unescaped(rest, '}')
        {
            rest = after_list;
        }
        match split_at_unescaped(rest, ',') {
            Some((_, after_value)) => rest = after_value,
            None => break,
        }
    }
    keys
}

fn parts_of_key(mut key: &str) -> Vec<String> {
    let mut parts = Vec::new();
    while let Some((part, rest)) = split_at_unescaped(key, '.') {
        parts.push(part);
        key = rest;
    }
    parts.push(key);
    parts.into_iter().map(name_in_part).collect()
}

/// The part without its list index and its escapes.
fn name_in_part(part: &str) -> String {
    let name = split_at_unescaped(part, '[').map_or(part, |(name, _)| name);
    name.replace('\\', "")
}

fn split_at_unescaped(text: &str, separator: char) -> Option<(&str, &str)> {
    let mut characters = text.char_indices();
    while let Some((index, character)) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if character == separator {
            return Some((&text[..index], &text[index + 1..]));
        }
    }
    None
}
