//! Reads Dockerfiles, Makefiles, scripts, workflows, ko and goreleaser files, to learn which `main`
//! package becomes which binary, which images are built, and what each of them runs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::build_commands::{
    BuiltBinary, changed_directory, go_build, installed_name, ko_build, main_named, unquoted,
};
use super::build_files::{FileKind, build_files, expanded, may_build};
use super::limits::{BuildLimit, MAX_IMAGES, MAX_TAGS};
use super::links::Links;
use super::programs::Programs;
use super::tags::image_tags;
use crate::checker::source::path::{directory, join};

/// `COPY cmd/agent/main.go main.go`.
static COPIED_MAIN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)^COPY +(?:\./)?([\w./-]+)/main\.go +(?:\./?|(?:\./)?main\.go)\s*$")
        .expect("the pattern is valid")
});

#[derive(Default)]
pub struct Builds<'t> {
    pub binaries: Vec<BuiltBinary<'t>>,
    pub images: Vec<BuiltImage<'t>>,
    pub links: Links,
    /// The `main` packages that `ko build` makes images of, each with a file that does so.
    pub ko_images: BTreeMap<&'t str, &'t str>,
    /// The names that the built images are given.
    pub tags: BTreeSet<String>,
    pub limits_reached: BTreeSet<BuildLimit<'t>>,
}

/// A stage of a Dockerfile that can be run.
pub struct BuiltImage<'t> {
    pub dockerfile: &'t str,
    /// Empty if the stage has no name.
    pub stage: String,
    pub entrypoint: Vec<String>,
    pub cmd: Vec<String>,
}

impl<'t> Builds<'t> {
    pub fn read(programs: &Programs<'t>) -> Self {
        let mut builds = Self::default();
        if programs.mains.is_empty() {
            return builds;
        }
        for (file, kind) in build_files(programs.tree, &mut builds.limits_reached) {
            let Ok(text) = programs.tree.read_text(file) else {
                continue;
            };
            if kind == FileKind::Script && !may_build(&text) {
                continue;
            }
            if kind != FileKind::Dockerfile {
                builds.add_tags(&text);
            }
            let text = expanded(&text);
            builds.links.add_variables(&text);
            match kind {
                FileKind::Release => builds.add_release_builds(programs, file, &text),
                FileKind::Commands | FileKind::Script => {
                    builds.add_go_builds(programs, file, &text)
                }
                FileKind::Dockerfile => {
                    builds.add_go_builds(programs, file, &text);
                    builds.add_stages(file, &text);
                    builds.links.add_targets(&text);
                }
            }
        }
        builds
    }

    fn add_tags(&mut self, text: &str) {
        for tag in image_tags(text) {
            if self.tags.len() >= MAX_TAGS && !self.tags.contains(&tag) {
                self.limits_reached.insert(BuildLimit::Tags);
                return;
            }
            self.tags.insert(tag);
        }
    }

    fn add_go_builds(&mut self, programs: &Programs<'t>, file: &'t str, text: &str) {
        let mut root = directory(file);
        for line in text.lines() {
            // A Dockerfile may copy one program's `main.go` to where it then builds.
            if let Some(copied) = COPIED_MAIN.captures(line)
                && let Some(main) = programs.main_in(&copied[1])
            {
                root = main;
            }
            let mut working_directory = root.to_owned();
            for command in line.split("&&").flat_map(|part| part.split("; ")) {
                if let Some(target) = changed_directory(command)
                    && let Some(main) = main_named(programs, &working_directory, target)
                {
                    working_directory = main.to_owned();
                }
                self.binaries
                    .extend(go_build(programs, file, &working_directory, command));
                for main in ko_build(programs, &working_directory, command) {
                    self.ko_images.entry(main).or_insert(file);
                }
            }
        }
    }

    /// The last stage of a Dockerfile is an image, and so is any other that says what to run.
    fn add_stages(&mut self, dockerfile: &'t str, text: &str) {
        for (distance_from_last, stage) in text.rsplit("\nFROM ").enumerate() {
            let entrypoint = instruction(stage, "ENTRYPOINT");
            let cmd = instruction(stage, "CMD");
            let is_image = distance_from_last == 0 || !entrypoint.is_empty() || !cmd.is_empty();
            if !is_image {
                continue;
            }
            if self.images.len() >= MAX_IMAGES {
                self.limits_reached.insert(BuildLimit::Images);
                return;
            }
            let from = stage.lines().next().unwrap_or_default().to_lowercase();
            let (_, name) = from.split_once(" as ").unwrap_or_default();
            self.images.push(BuiltImage {
                dockerfile,
                stage: name.trim().to_owned(),
                entrypoint,
                cmd,
            });
        }
    }

    /// Each item of `builds` has `main` or `dir`, and `binary` or `id`.
    fn add_release_builds(&mut self, programs: &Programs<'t>, file: &'t str, text: &str) {
        // A file with a single build may give it no id, so the whole text counts as an item too.
        for item in text.split("- id:").skip(1).chain([text]) {
            let value = |key: &str| {
                item.lines()
                    .find_map(|line| line.trim_start_matches([' ', '-']).strip_prefix(key))
                    .map(unquoted)
            };
            let package = join(
                value("dir:").unwrap_or_default(),
                value("main:").unwrap_or("."),
            );
            let Some(main) = main_named(programs, directory(file), &package) else {
                continue;
            };
            let id = unquoted(item.lines().next().unwrap_or_default());
            self.binaries.push(BuiltBinary {
                name: installed_name(value("binary:").unwrap_or(id)).to_owned(),
                main,
                build_file: file,
            });
        }
    }
}

/// The words of a stage's last `ENTRYPOINT` or `CMD`, in its JSON form or its shell form.
fn instruction(stage: &str, keyword: &str) -> Vec<String> {
    let mut lines = stage.lines().rev();
    let Some(text) = lines.find_map(|line| line.strip_prefix(keyword)) else {
        return Vec::new();
    };
    serde_json::from_str(text).unwrap_or_else(|_| text.split_whitespace().map(Into::into).collect())
}
