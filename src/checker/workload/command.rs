//! Command lines, as containers, Dockerfiles and shell scripts write them.

use crate::checker::source::path::base_name;

/// Shells and init processes, which start the program that follows them.
const WRAPPERS: &[&str] = &[
    "tini",
    "dumb-init",
    "exec",
    "env",
    "sh",
    "bash",
    "ash",
    "go-runner",
    "catatonit",
];

/// A script starts its program near its end, so only this many of its last lines are read.
const MAX_SCRIPT_LINES: usize = 50;

/// How a program is started.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandLine {
    /// Empty if the container leaves it to the image's entry point.
    pub program: String,
    pub arguments: Vec<String>,
}

impl CommandLine {
    /// Reads `words`, without the shell or init process around the program. `None` if nothing is left.
    pub fn parse<'w>(words: impl IntoIterator<Item = &'w String>) -> Option<Self> {
        let words: Vec<&str> = words.into_iter().map(String::as_str).collect();
        Self::from_words(&words)
    }

    fn from_words(words: &[&str]) -> Option<Self> {
        if !is_wrapper(words.first()?) {
            return Self::from_plain_words(words.iter().copied());
        }
        let script = words.join(" ").replace("\\\n", " ");
        let last_command = match script.rsplit_once("exec ") {
            Some((_, command)) => command,
            None => &script,
        };
        let belongs_to_wrapper =
            |word: &&str| is_wrapper(word) || word.starts_with('-') || word.contains('=');
        Self::from_plain_words(
            last_command
                .split_whitespace()
                .skip_while(belongs_to_wrapper),
        )
    }

    fn from_plain_words<'w>(mut words: impl Iterator<Item = &'w str>) -> Option<Self> {
        Some(Self {
            program: words.next()?.to_owned(),
            arguments: words.map(str::to_owned).collect(),
        })
    }

    /// The program's file name.
    pub fn name(&self) -> &str {
        base_name(&self.program)
    }

    pub fn is_shell_script(&self) -> bool {
        self.program.ends_with(".sh")
    }

    pub fn is_in_background(&self) -> bool {
        self.arguments.last().is_some_and(|word| word == "&")
    }

    /// Puts the arguments of the script that has this command in the place of `$@`.
    pub fn expand_script_arguments(&mut self, arguments: &[String]) {
        let is_all_arguments = |word: &String| matches!(word.as_str(), "$@" | "${@}" | "$*");
        if let Some(index) = self.arguments.iter().position(is_all_arguments) {
            self.arguments
                .splice(index..=index, arguments.iter().cloned());
        }
    }
}

pub fn is_wrapper(program: &str) -> bool {
    WRAPPERS.contains(&base_name(program))
}

/// The commands at the end of a shell script, the last one first.
pub fn last_commands(script: &str) -> impl Iterator<Item = CommandLine> {
    let lines = script.lines().rev().take(MAX_SCRIPT_LINES);
    let commands = lines.filter_map(|line| {
        let words: Vec<_> = line
            .split_whitespace()
            .map(|word| word.trim_matches(['"', '\'']))
            .collect();
        CommandLine::from_words(&words)
    });
    commands.filter(|command| !command.program.starts_with('#'))
}

/// Whether a script hands over to its own arguments, as `exec "$@"` does.
pub fn executes_its_arguments(script: &str) -> bool {
    script
        .lines()
        .any(|line| line.trim_start().starts_with("exec ") && line.contains('@'))
}
