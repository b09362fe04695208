//! Splits a script into commands. `words.rs` reads the words that they consist of.

use std::mem::take;

use super::control::Control;
use super::{Command, Input, Script, Variables, is_known};
use crate::checker::needs::{Doubt, Doubts};

const MAX_NESTING: usize = 16;
/// How much text variables may add to a script. `a=$a$a` doubles it with each line.
const MAX_EXPANDED_BYTES: usize = 1 << 20;

pub struct Reader<'a> {
    /// The text that is still to be read.
    pub(super) rest: &'a str,
    pub(super) variables: &'a mut Variables,
    pub(super) expansion_budget: usize,
    script: Script,
    control: Control,
    nesting: usize,
    /// The here-documents that begin after the current line.
    documents: Vec<HereDocument>,
}

struct HereDocument {
    delimiter: String,
    /// The index of the command that reads it, once that is complete.
    command: Option<usize>,
}

/// The state of one list of commands: the whole script, or a substitution.
#[derive(Default)]
struct List {
    command: Command,
    /// The index of the first command of the current pipeline.
    pipeline_start: usize,
    /// If the current command follows `||`, the start of the pipeline before that.
    fallback_for: Option<usize>,
    open_subshells: usize,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str, variables: &'a mut Variables) -> Self {
        Self {
            rest: text,
            variables,
            expansion_budget: MAX_EXPANDED_BYTES,
            script: Script::default(),
            control: Control::default(),
            nesting: 0,
            documents: Vec::new(),
        }
    }

    pub fn read_script(mut self) -> Script {
        self.read_list(None);
        self.script
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(text) else {
            return false;
        };
        self.rest = rest;
        true
    }

    /// Reads commands up to the end of the text, or up to and including `closer`.
    pub(super) fn read_list(&mut self, closer: Option<&'static str>) {
        if self.nesting == MAX_NESTING {
            self.script.is_cut = true;
            self.rest = "";
            return;
        }
        self.nesting += 1;
        let mut list = List {
            pipeline_start: self.script.commands.len(),
            ..List::default()
        };
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t']);
            let may_close = list.open_subshells == 0 || closer != Some(")");
            if self.rest.is_empty() || (may_close && closer.is_some_and(|text| self.eat(text))) {
                break;
            }
            if !self.read_operator(&mut list) && !self.read_redirection(&mut list.command, closer) {
                self.read_word_of(&mut list.command, closer);
            }
        }
        self.end_pipeline(&mut list);
        self.nesting -= 1;
    }

    fn read_operator(&mut self, list: &mut List) -> bool {
        if self.rest.starts_with('#') {
            self.rest = self.rest.trim_start_matches(|c| c != '\n');
        } else if self.eat("\n") {
            self.end_pipeline(list);
            self.read_documents();
        } else if self.eat("||") {
            let start = list.pipeline_start;
            self.end_pipeline(list);
            list.fallback_for = Some(start);
            self.control.is_next_block_optional = true;
        } else if self.control.is_at_pattern && (self.eat("|") || self.eat("(")) {
            list.command.words.clear();
        } else if self.eat("|") {
            self.end_command(list);
            if let Some(last) = self.script.commands.len().checked_sub(1) {
                list.command.input = Input::Pipe(last);
            }
        } else if self.eat(";;") {
            self.end_pipeline(list);
            self.control.is_at_pattern = true;
        } else if self.eat(";") || (!self.rest.starts_with("&>") && self.eat("&")) {
            self.end_pipeline(list);
        } else if self.eat("()") {
            self.script
                .functions
                .extend(take(&mut list.command.words).pop());
            self.control.is_next_block_optional = true;
        } else if self.rest.starts_with("((") {
            self.skip_brackets('(', ')');
        } else if self.eat("(") {
            list.open_subshells += 1;
        } else if self.eat(")") {
            if take(&mut self.control.is_at_pattern) {
                list.command.words.clear();
            } else {
                list.open_subshells = list.open_subshells.saturating_sub(1);
            }
            self.end_pipeline(list);
        } else {
            return self.eat("\\\n");
        }
        true
    }

    fn read_redirection(&mut self, command: &mut Command, closer: Option<&str>) -> bool {
        let operator = self
            .rest
            .trim_start_matches(|c: char| c.is_ascii_digit() || c == '&');
        if !operator.starts_with(['<', '>']) {
            return false;
        }
        self.rest = operator;
        if self.eat("<(") {
            self.read_list(Some(")"));
            command.words.push(super::UNKNOWN.to_string());
        } else if self.eat("<<<") {
            command.input = Input::Text(self.read_operand(closer));
        } else if self.eat("<<-") || self.eat("<<") {
            let delimiter = self.read_operand(closer);
            self.documents.push(HereDocument {
                delimiter,
                command: None,
            });
        } else if self.eat("<") {
            command.input = Input::File(self.read_operand(closer));
        } else {
            self.rest = self.rest.trim_start_matches(['>', '&']);
            self.read_operand(closer);
        }
        true
    }

    fn read_operand(&mut self, closer: Option<&str>) -> String {
        self.rest = self.rest.trim_start_matches([' ', '\t']);
        self.read_word(closer).join(" ")
    }

    fn read_word_of(&mut self, command: &mut Command, closer: Option<&str>) {
        let words = self.read_word(closer);
        if let [word] = words.as_slice() {
            match command.words.as_slice() {
                [] if self.control.take_keyword(word) => return,
                [first, _] if first == "case" && word == "in" => {
                    command.words.clear();
                    return self.control.open_case();
                }
                [first, _] if first == "function" && word == "{" => {
                    self.script.functions.extend(take(&mut command.words).pop());
                    self.control.is_next_block_optional = true;
                    self.control.take_keyword(word);
                    return;
                }
                _ => {}
            }
        }
        command.words.extend(words);
    }

    fn read_documents(&mut self) {
        for HereDocument { delimiter, command } in take(&mut self.documents) {
            let mut text = String::new();
            while !self.rest.is_empty() {
                let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
                self.rest = rest;
                if line.trim() == delimiter {
                    break;
                }
                text += &self.with_variables(line);
                text.push('\n');
            }
            if let Some(command) = command.and_then(|index| self.script.commands.get_mut(index)) {
                command.input = Input::Text(text);
            }
        }
    }

    fn end_pipeline(&mut self, list: &mut List) {
        // A line may end after `|` or `||`, and the next one goes on from there.
        if !list.command.words.is_empty() {
            self.end_command(list);
            list.fallback_for = None;
            list.pipeline_start = self.script.commands.len();
        }
    }

    fn end_command(&mut self, list: &mut List) {
        let mut command = take(&mut list.command);
        let may_be_skipped = self.control.may_skip_commands() || list.fallback_for.is_some();
        self.control.is_next_block_optional = false;
        self.apply_assignments(&mut command.words, may_be_skipped);
        let words: Vec<&str> = command.words.iter().map(String::as_str).collect();
        match words.as_slice() {
            // `&&` and `||` inside `[[ ]]` have split the test into what look like commands.
            [] | [.., "]]"] => return,
            ["exit"] | ["exit", "0"] => self.control.may_have_exited = true,
            ["true" | ":" | "echo", ..] => {
                let start = list
                    .fallback_for
                    .take()
                    .unwrap_or(self.script.commands.len());
                for earlier in &mut self.script.commands[start..] {
                    earlier.doubts.insert(Doubt::FailureIgnored);
                }
            }
            ["for" | "read" | "unset", names @ ..] => {
                for name in names {
                    self.variables.remove(*name);
                }
            }
            _ => {}
        }
        for document in self.documents.iter_mut().rev() {
            if document.command.is_some() {
                break;
            }
            document.command = Some(self.script.commands.len());
        }
        command.doubts = Doubts::when(may_be_skipped, Doubt::ScriptBranch);
        self.script.commands.push(command);
    }

    /// Removes the assignments from the start of a command. They count for later commands too.
    fn apply_assignments(&mut self, words: &mut Vec<String>, may_be_skipped: bool) {
        let is_declaration =
            |word: &String| ["export", "local", "readonly"].contains(&word.as_str());
        let skipped = usize::from(words.first().is_some_and(is_declaration));
        let mut count = 0;
        for (name, value) in words[skipped..].iter().map_while(|word| assignment(word)) {
            count += 1;
            let value = if may_be_skipped || !is_known(value) {
                super::UNKNOWN.to_string()
            } else {
                value.to_owned()
            };
            self.variables.insert(name.to_owned(), value);
        }
        words.drain(skipped..skipped + count);
    }
}

/// The name and the value in `NAME=VALUE`.
pub(super) fn assignment(word: &str) -> Option<(&str, &str)> {
    let name_length = word.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?;
    let (name, rest) = word.split_at(name_length);
    let value = rest.strip_prefix('=')?;
    (!name.is_empty()).then_some((name, value))
}
