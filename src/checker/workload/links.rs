//! Reads the variables that `-ldflags -X` sets in a binary, and the symbolic links that a Dockerfile
//! makes to a binary.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::limits::MAX_LINKS_PER_FILE;
use crate::checker::source::path::base_name;

/// `ln -s TARGET NAME`.
static SYMBOLIC_LINK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\bln +(?:-\w+ +)*([\w./-]+) +([\w./-]+)").expect("the pattern is valid")
});
/// `-X example.dev/beacon/version.Commit=`.
static LINKER_FLAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"-X[ ="']+(?:[^ =]*/)?([A-Za-z0-9_]{1,99})\.([A-Za-z0-9_]{1,99})="#)
        .expect("the pattern is valid")
});

/// The names of the variables that the linker's `-X` sets, by the name of their package.
pub type LinkedVariables = BTreeMap<String, BTreeSet<String>>;

#[derive(Default)]
pub struct Links {
    pub variables: LinkedVariables,
    /// For each symbolic link, the name of the binary that it leads to.
    pub targets: BTreeMap<String, String>,
}

impl Links {
    pub fn add_variables(&mut self, build_file: &str) {
        for flag in LINKER_FLAG
            .captures_iter(build_file)
            .take(MAX_LINKS_PER_FILE)
        {
            let (_, [package, name]) = flag.extract();
            self.variables
                .entry(package.to_owned())
                .or_default()
                .insert(name.to_owned());
        }
    }

    pub fn add_targets(&mut self, dockerfile: &str) {
        for link in SYMBOLIC_LINK
            .captures_iter(dockerfile)
            .take(MAX_LINKS_PER_FILE)
        {
            let (_, [target, name]) = link.extract();
            self.targets
                .insert(base_name(name).to_owned(), base_name(target).to_owned());
        }
    }
}
