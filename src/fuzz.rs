//! What `make fuzz` runs: a target for each parser of untrusted text, with its seed inputs.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::checker::denials;
use crate::checker::needs::go::{Cache, ModuleStore, Program, Workers};
use crate::checker::package::{self, Document};
use crate::checker::source::Tree;
use crate::service::commands::parse;
use crate::service::failure::steps::BlamedStep;
use crate::service::model::Provider;
use crate::service::review::owners::{ALIASES, Owners};
use crate::service::{failure, providers};

pub struct Target {
    pub name: &'static str,
    pub read: fn(&str),
    pub seeds: fn() -> Vec<String>,
}

pub const TARGETS: &[Target] = &[
    Target {
        name: "commands",
        read: commands,
        seeds: || literals("src/service/commands/parse.rs"),
    },
    Target {
        name: "denials",
        read: denials,
        seeds: denial_seeds,
    },
    Target {
        name: "failures",
        read: failures,
        seeds: || literals("src/service/failure/tests.rs"),
    },
    Target {
        name: "owners",
        read: owners,
        seeds: || literals("src/service/review/owners/tests.rs"),
    },
    Target {
        name: "go",
        read: go,
        seeds: go_seeds,
    },
];

fn commands(body: &str) {
    for line in parse::lines(body)
        .iter()
        .chain(&parse::description_lines(body))
    {
        line.is_cancel();
    }
    let quoted: String = body
        .split_inclusive(['\n', '\r'])
        .map(|line| format!("> {line}"))
        .collect();
    assert_eq!(parse::lines(&quoted), [], "a quoted command was obeyed");
}

fn denials(log: &str) {
    let found = denials::Reader::read(log.as_bytes()).unwrap().denials;
    assert!(
        found
            .iter()
            .all(|denial| !denial.to_string().contains(char::is_control))
    );
}

fn failures(log: &str) {
    let mut reader = failure::Reader::new(vec![BlamedStep {
        index: 1,
        name: "test".to_owned(),
    }]);
    for text in log.lines() {
        if let Some(line) = providers::parse_log_line(Provider::CloudBuild, text) {
            reader.feed(line);
        }
    }
    reader.finish();
}

fn owners(text: &str) {
    let texts = BTreeMap::from(["OWNERS", ALIASES].map(|path| (path.to_owned(), text.to_owned())));
    Owners::new(&texts).of("pkg/main.go");
}

/// Takes a program as the tests write one: each `-- path --` line starts a file.
fn go(text: &str) {
    static WORKERS: LazyLock<Workers> = LazyLock::new(|| Workers::start().unwrap());
    let root = tempfile::tempdir().unwrap();
    let mut container = "";
    let mut objects = String::new();
    let text = format!("\n-- go.mod --\nmodule example.dev/beacon\n\n{text}");
    for (path, content) in text
        .split("\n-- ")
        .filter_map(|section| section.split_once(" --\n"))
    {
        match path {
            "container" => container = content.trim(),
            "objects" => objects = format!("{content}\n"),
            _ if path.starts_with('/') || path.contains("..") => {}
            _ => write_source_file(root.path(), path, content),
        }
    }
    let text = format!(
        "{objects}---\n{{apiVersion: v1, kind: Pod, metadata: {{name: beacon}}, spec: {{\
         volumes: [{{name: settings, configMap: {{name: settings}}}}], \
         containers: [{{name: main, image: example.dev/beacon, {container}}}]}}}}"
    );
    let Ok(manifests) = package::parse(
        &[Document {
            name: "manifests.yaml".into(),
            text,
        }],
        "ops",
    ) else {
        return;
    };
    let tree = Tree::of_directory(root.path()).unwrap();
    let cache = Cache::default();
    let modules = ModuleStore::new(None);
    Program::load(&tree, &cache, &WORKERS, &modules)
        .analyse(&manifests, &[])
        .unwrap();
}

/// A Go file without a `package` clause gets the tests' usual one, with their imports.
fn write_source_file(root: &Path, path: &str, content: &str) {
    const PREAMBLE: &str = include_str!("../tests/integration/offline/go/programs/preamble.go");
    let mut text = format!("{content}\n");
    if path.ends_with(".go") && !content.contains("package ") {
        text.insert_str(0, PREAMBLE);
    }
    // Errors are ignored, because a mutated path may not be a valid file name.
    let file = root.join(path);
    if let Some(folder) = file.parent() {
        let _ = fs::create_dir_all(folder);
    }
    let _ = fs::write(file, text);
}

fn go_seeds() -> Vec<String> {
    let example = [
        "go.mod",
        "cmd/beacon-operator/main.go",
        "pkg/api/v1/beacon.go",
        "pkg/controller/beacon.go",
    ]
    .map(|path| {
        format!(
            "-- {path} --\n{}",
            read(&format!("examples/operator/{path}"))
        )
    });
    let programs = fs::read_dir(in_project("tests/integration/offline/go/programs")).unwrap();
    let programs = programs.filter_map(|entry| fs::read_to_string(entry.ok()?.path()).ok());
    programs
        .filter(|text| text.starts_with("-- "))
        .chain([example.concat()])
        .collect()
}

fn denial_seeds() -> Vec<String> {
    let log = |line| {
        serde_json::from_str::<serde_json::Value>(line).unwrap()["log"]
            .as_str()
            .map(String::from)
    };
    read("src/checker/denials/labelled.jsonl")
        .lines()
        .filter_map(log)
        .collect()
}

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read(path: &str) -> String {
    fs::read_to_string(in_project(path)).unwrap()
}

/// The multi-line string literals of a Rust file, whose tests make good seeds.
/// The parsing is rough, which is good enough for that.
fn literals(path: &str) -> Vec<String> {
    let literal = regex::Regex::new(r##"(?s)r#"(.*?)"#|"((?:[^"\\]|\\.)*)""##).unwrap();
    let source = read(path);
    let texts = literal
        .captures_iter(&source)
        .map(|found| match found.get(1) {
            Some(raw) => raw.as_str().to_owned(),
            None => found[2]
                .replace("\\r", "\r")
                .replace("\\n", "\n")
                .replace("\\t", "\t")
                .replace("\\\"", "\""),
        });
    texts.filter(|text| text.contains('\n')).collect()
}

/// Inserts a few lines or words of `other` into `one`, sometimes in place of one of its own.
/// Mutating bytes alone seldom gives an input that parses, and so misses the code after the parser.
pub fn splice(one: &[u8], other: &[u8], seed: u32) -> Vec<u8> {
    let mut hasher = DefaultHasher::new();
    let mut random_below = |limit: usize| {
        seed.hash(&mut hasher);
        hasher.finish() as usize % limit
    };
    let separators: &[u8] = if random_below(2) == 0 {
        b"\n"
    } else {
        b"\n .,({"
    };
    let is_separator = |byte: &u8| separators.contains(byte);
    let mut pieces: Vec<&[u8]> = one.split_inclusive(is_separator).collect();
    let other_pieces: Vec<&[u8]> = other.split_inclusive(is_separator).collect();

    let position = random_below(pieces.len() + 1);
    let first_inserted = random_below(other_pieces.len() + 1);
    let inserted = other_pieces
        .into_iter()
        .skip(first_inserted)
        .take(1 + random_below(3));
    let end_of_replaced = pieces.len().min(position + random_below(2));
    pieces.splice(position..end_of_replaced, inserted);
    pieces.concat()
}

#[test]
fn every_target_has_seeds_and_reads_them() {
    for target in TARGETS {
        let seeds = (target.seeds)();
        assert!(seeds.len() >= 2, "{} lacks seeds", target.name);
        (target.read)(&seeds[0]);
        (target.read)(&String::from_utf8_lossy(&splice(
            seeds[0].as_bytes(),
            seeds[1].as_bytes(),
            1,
        )));
    }
}
