//! Reads one command of a build file, such as `go build` or `ko build`, for what it builds.

use std::sync::LazyLock;

use regex::Regex;

use super::programs::Programs;
use crate::checker::source::path::{base_name, directory, join};

/// The start of `-linux-amd64`, `_$(GOARCH)` or `-{{ .Os }}`.
static PLATFORM: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u)[-_.]"?(linux|amd64|[$({ .]+(go|target)?(os|arch))"#)
        .expect("the pattern is valid")
});

pub struct BuiltBinary<'t> {
    /// Empty if the build file computes the name.
    pub name: String,
    pub main: &'t str,
    pub build_file: &'t str,
}

/// The argument of a `cd` command.
pub fn changed_directory(command: &str) -> Option<&str> {
    let mut words = command.split_whitespace().rev();
    let target = words.next()?;
    if words.next()?.trim_start_matches(['(', '@']) != "cd" {
        return None;
    }
    Some(unquoted(target))
}

pub fn unquoted(text: &str) -> &str {
    text.trim().trim_matches(['"', '\'', ';'])
}

/// The binary that `command` makes, if it is a `go build` or `go install`.
pub fn go_build<'t>(
    programs: &Programs<'t>,
    file: &'t str,
    working_directory: &str,
    command: &str,
) -> Option<BuiltBinary<'t>> {
    if command.trim_start().starts_with('#') {
        return None;
    }
    let words: Vec<_> = command.split_whitespace().map(unquoted).collect();
    let mut arguments = go_build_arguments(&words)?.to_vec();

    let mut output = None;
    let mut ends_with_output = false;
    if let Some(flag) = arguments.iter().position(|word| *word == "-o")
        && flag + 1 < arguments.len()
    {
        ends_with_output = flag + 2 == arguments.len();
        output = Some(arguments.remove(flag + 1));
    }

    let mut packages = arguments.iter().rev().filter(|word| !word.starts_with('-'));
    let main = match packages.find_map(|word| main_named(programs, working_directory, word)) {
        Some(main) => main,
        // `go build -o manager` builds the current directory.
        None if ends_with_output => main_named(programs, working_directory, ".")?,
        None => return None,
    };
    Some(BuiltBinary {
        name: installed_name(output.unwrap_or(main)).to_owned(),
        main,
        build_file: file,
    })
}

/// The `probe` of `bin/probe-linux-$ARCH`, since an image has a binary without its platform. It is
/// empty if the build file computes the name.
pub fn installed_name(path: &str) -> &str {
    let mut name = base_name(path);
    if let Some(platform) = PLATFORM.find(name) {
        name = &name[..platform.start()];
    }
    if name.contains('$') { "" } else { name }
}

/// The packages that `command` makes images of, if it is a `ko build` or `$(KO) publish`.
pub fn ko_build<'t>(
    programs: &Programs<'t>,
    working_directory: &str,
    command: &str,
) -> Vec<&'t str> {
    let words: Vec<_> = command.split_whitespace().map(unquoted).collect();
    let is_ko = |word: &str| {
        let word = word.trim_end_matches([')', '}']);
        let name = word.rsplit(['/', '@', '(', '{', '.', '`']).next();
        name.is_some_and(|name| name.eq_ignore_ascii_case("ko"))
    };
    let is_ko_build = |pair: &[&str]| matches!(pair[1], "build" | "publish") && is_ko(pair[0]);
    let Some(ko) = words.windows(2).position(is_ko_build) else {
        return Vec::new();
    };
    let packages = words[ko + 2..].iter().filter(|word| !word.starts_with('-'));
    packages
        .map(|word| word.trim_end_matches([')', '`']))
        .filter_map(|word| main_named(programs, working_directory, word))
        .collect()
}

/// The words after `go build`, `$(GO) install` and the like, or from `$(GO_BUILD)` on.
fn go_build_arguments<'a, 'w>(words: &'a [&'w str]) -> Option<&'a [&'w str]> {
    let is_go = |word: &str| {
        let word = word.to_lowercase();
        word.trim_end_matches([')', '}']).ends_with("go")
    };
    let is_go_build = |pair: &[&str]| is_go(pair[0]) && matches!(pair[1], "build" | "install");
    if let Some(go) = words.windows(2).position(is_go_build) {
        return Some(&words[go + 2..]);
    }
    let is_build_variable = |word: &&str| word.replace('_', "").contains("GOBUILD");
    let variable = words.iter().position(is_build_variable)?;
    Some(&words[variable..])
}

/// The `main` package that a word of a build file names: by its import path, by a path from the
/// working directory, or by a path from the repository's root.
pub fn main_named<'t>(
    programs: &Programs<'t>,
    working_directory: &str,
    word: &str,
) -> Option<&'t str> {
    if !word.contains(['/', '.']) {
        return None;
    }
    let package = if word.ends_with(".go") {
        directory(word)
    } else {
        word
    };
    let parts: Vec<_> = package
        .split('/')
        .filter(|part| !matches!(*part, "" | "." | "...") && !part.starts_with('$'))
        .collect();
    if parts.is_empty() && package.contains('$') {
        return None;
    }
    let relative = parts.join("/");
    let candidates = [
        programs.main_imported_as(package),
        programs.main_in(&join(working_directory, &relative)),
        programs.main_in(&relative),
    ];
    if let Some(main) = candidates.into_iter().flatten().next() {
        return Some(main);
    }
    // A Dockerfile that lies beside its program may build it from a directory further up.
    if working_directory.ends_with(&format!("/{relative}")) {
        return programs.main_in(working_directory);
    }
    None
}
