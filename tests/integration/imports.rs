//! No folder of `src` is part of an import cycle.
//!
//! In each folder, the files and subfolders form a graph, with an edge for each `crate::` or
//! `super::` path from one to another. Files may use each other freely, as the files of a Go
//! package do, but no cycle may pass through a subfolder. Unit tests are left out.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::support::{Project, project_path};

/// A module's path from the crate's root, such as `["checker", "rbac"]`.
type Module = Vec<String>;

#[derive(Default)]
struct Graph {
    folders: BTreeSet<Module>,
    /// The siblings that each module imports from, each with one file that does so.
    imports: BTreeMap<Module, BTreeMap<Module, String>>,
}

impl Graph {
    fn of(source_root: &Path) -> Self {
        let mut graph = Self::default();
        graph.add_folder(source_root, &[]);
        graph
    }

    fn add_folder(&mut self, folder: &Path, module: &[String]) {
        for entry in std::fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let name = path.file_stem().unwrap().to_str().unwrap();
            if name == "tests" {
                continue;
            }
            let child = [module, &[name.to_owned()]].concat();
            if path.is_dir() {
                self.add_folder(&path, &child);
                self.folders.insert(child);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                self.add_file(&path, if name == "mod" { module } else { &child });
            }
        }
    }

    fn add_file(&mut self, file: &Path, module: &[String]) {
        for path in paths_in(&std::fs::read_to_string(file).unwrap()) {
            let target = resolve(&path, module);
            // The two are siblings at the first level where their paths differ.
            let Some(level) = std::iter::zip(module, &target).position(|(a, b)| a != b) else {
                continue;
            };
            let imports = self.imports.entry(module[..=level].to_vec()).or_default();
            imports.insert(target[..=level].to_vec(), file.display().to_string());
        }
    }

    /// The shortest cycle through each folder that is part of one, with a line for each import.
    fn cycles(&self) -> Vec<String> {
        let cycles = self
            .folders
            .iter()
            .filter_map(|folder| self.shortest_cycle(folder));
        cycles.collect()
    }

    fn shortest_cycle(&self, folder: &Module) -> Option<String> {
        let mut seen = BTreeSet::new();
        let mut queue = VecDeque::from([(folder, folder.join("::"))]);
        while let Some((module, route)) = queue.pop_front() {
            for (next, file) in self.imports.get(module).into_iter().flatten() {
                let route = format!("{route}\n  -> {} (in {file})", next.join("::"));
                if next == folder {
                    return Some(route);
                }
                if seen.insert(next) {
                    queue.push_back((next, route));
                }
            }
        }
        None
    }
}

/// Each path that starts with `crate` or `super`, with groups such as `a::{b, c}` expanded.
fn paths_in(source: &str) -> Vec<String> {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)(^|\s)//.*").unwrap());
    static UNIT_TESTS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?ms)^#\[cfg\(test\)\]\nmod \w+ \{.*?^\}").unwrap());
    static INNERMOST_GROUP: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([\w:]+::)\{([^{}]*)\}").unwrap());
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b(crate|super)(::\w+)+").unwrap());

    let without_tests = UNIT_TESTS.replace_all(source, "");
    let mut code = COMMENT.replace_all(&without_tests, "").into_owned();
    while let Some(group) = INNERMOST_GROUP.captures(&code) {
        let prefix = &group[1];
        let members = group[2]
            .split(',')
            .map(|member| format!("{prefix}{}", member.trim()));
        let expanded = members.collect::<Vec<_>>().join(", ");
        code.replace_range(group.get(0).unwrap().range(), &expanded);
    }
    PATH.find_iter(&code)
        .map(|path| path.as_str().to_owned())
        .collect()
}

fn resolve(path: &str, from: &[String]) -> Module {
    let mut resolved = from.to_vec();
    for segment in path.split("::") {
        match segment {
            "crate" => resolved.clear(),
            "super" => _ = resolved.pop(),
            name => resolved.push(name.to_owned()),
        }
    }
    resolved
}

#[test]
fn no_folder_is_part_of_an_import_cycle() {
    let cycles = Graph::of(&project_path("src")).cycles();
    assert!(cycles.is_empty(), "import cycles:\n{}", cycles.join("\n"));
}

#[test]
fn a_cycle_counts_only_if_it_passes_through_a_folder() {
    let source = Project::new(&[
        (
            "app/store/mod.rs",
            "use crate::app::{model::{Id, Name}, web::Page};",
        ),
        (
            "app/web/page.rs",
            "fn page() { super::super::store::load() }",
        ),
        (
            "app/model/id.rs",
            "use super::name::Name; // unlike crate::app::store",
        ),
        (
            "app/model/name.rs",
            "use super::id::Id;\n#[cfg(test)]\nmod tests {\n    use crate::app::web;\n}",
        ),
    ]);
    let cycles = Graph::of(source.path()).cycles();
    let folders: Vec<_> = cycles
        .iter()
        .flat_map(|cycle| cycle.lines().next())
        .collect();
    assert_eq!(folders, ["app::store", "app::web"]);
}
