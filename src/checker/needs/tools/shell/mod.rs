//! Lists the commands of a shell script, without running it.
//!
//! It follows quotes, variables with a literal value, pipes, here-documents and substitutions. It
//! does not decide which branch is taken, and gives the commands in a branch a doubt instead.

mod control;
mod reader;
mod words;

use std::collections::{BTreeMap, BTreeSet};

use crate::checker::needs::Doubts;

/// Stands for text that is only known when the script runs.
pub const UNKNOWN: char = '\u{e000}';
/// The same outside quotes, where the text may be any number of arguments.
pub const UNKNOWN_WORDS: char = '\u{e001}';

pub fn is_known(text: &str) -> bool {
    !text.contains([UNKNOWN, UNKNOWN_WORDS])
}

/// The variables that have a known value.
pub type Variables = BTreeMap<String, String>;

#[derive(Debug, Default)]
pub struct Script {
    pub commands: Vec<Command>,
    /// The names of the functions that it defines.
    pub functions: BTreeSet<String>,
    /// Whether it was nested too deeply to be read to its end.
    pub is_cut: bool,
}

#[derive(Debug, Default)]
pub struct Command {
    /// The program and its arguments. There is at least one.
    pub words: Vec<String>,
    pub input: Input,
    pub doubts: Doubts,
}

/// Where a command's standard input comes from.
#[derive(Clone, Debug, Default)]
pub enum Input {
    #[default]
    Inherited,
    Text(String),
    File(String),
    /// The output of the command with this index.
    Pipe(usize),
}

/// The script's assignments are left in `variables`.
pub fn parse(text: &str, variables: &mut Variables) -> Script {
    reader::Reader::new(text, variables).read_script()
}
