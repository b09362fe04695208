//! Reads one word of a script: removes its quotes, and fills in its variables.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::reader::{Reader, assignment};
use super::{UNKNOWN, UNKNOWN_WORDS, is_known};

/// `$NAME`, `${NAME}`, or `${NAME:-DEFAULT}`
const VARIABLE: &str =
    r"\$(?:([A-Za-z_][A-Za-z0-9_]*)|\{([A-Za-z_][A-Za-z0-9_]*)(?::?[-?][^{}]{0,200})?\})";

static LEADING_VARIABLE: LazyLock<Regex> = LazyLock::new(|| regex(&format!("^{VARIABLE}")));
static VARIABLE_OR_COMMAND: LazyLock<Regex> =
    LazyLock::new(|| regex(&format!(r"{VARIABLE}|\$\([^)]{{0,200}}\)")));

fn regex(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

impl Reader<'_> {
    /// A variable outside quotes can make one word into several, or into none.
    pub(super) fn read_word(&mut self, closer: Option<&str>) -> Vec<String> {
        let mut words = Vec::new();
        let mut word = String::new();
        let mut has_quotes = false;
        let is_assignment = assignment(self.rest).is_some();
        while let Some(next) = self.rest.chars().next() {
            if next == '(' && word.ends_with('=') {
                // It is an array.
                self.skip_brackets('(', ')');
                word.push(UNKNOWN);
            } else if " \t\n;&|<>()".contains(next) || (next == '`' && closer == Some("`")) {
                break;
            } else if self.eat("'") {
                let (quoted, rest) = self.rest.split_once('\'').unwrap_or((self.rest, ""));
                word += quoted;
                self.rest = rest;
                has_quotes = true;
            } else if self.eat("\"") {
                self.read_double_quoted(&mut word);
                has_quotes = true;
            } else if self.eat("\\") {
                word.extend(self.next_char().filter(|escaped| *escaped != '\n'));
            } else if let Some(value) = self.read_expansion() {
                if is_assignment {
                    word += &value;
                } else {
                    append_unquoted(&value, &mut word, &mut words);
                }
            } else {
                word.extend(self.next_char());
            }
        }
        if has_quotes || !word.is_empty() {
            words.push(word);
        }
        words
    }

    fn next_char(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn read_double_quoted(&mut self, word: &mut String) {
        while !self.rest.is_empty() && !self.eat("\"") {
            if self.eat("\\") {
                match self.next_char() {
                    Some(escaped @ ('"' | '\\' | '$' | '`')) => word.push(escaped),
                    Some('\n') | None => {}
                    Some(other) => word.extend(['\\', other]),
                }
            } else if let Some(value) = self.read_expansion() {
                *word += &value;
            } else {
                word.extend(self.next_char());
            }
        }
    }

    /// The value of the variable or the substitution that comes next, if one does.
    fn read_expansion(&mut self) -> Option<String> {
        if self.eat("`") {
            self.read_list(Some("`"));
            return Some(UNKNOWN.to_string());
        }
        let text = self.rest;
        let after_dollar = text.strip_prefix('$')?;
        if let Some(variable) = LEADING_VARIABLE.captures(text) {
            self.rest = &text[variable[0].len()..];
            return Some(self.value_of(&variable));
        }
        self.rest = after_dollar;
        if self.rest.starts_with("((") {
            self.skip_brackets('(', ')');
        } else if self.rest.starts_with('{') {
            self.skip_brackets('{', '}');
        } else if self.eat("(") {
            self.read_list(Some(")"));
        } else if self
            .rest
            .starts_with(|c: char| c.is_ascii_digit() || "@*#?!$".contains(c))
        {
            self.next_char();
        } else {
            return Some("$".to_owned());
        }
        Some(UNKNOWN.to_string())
    }

    fn value_of(&mut self, variable: &Captures<'_>) -> String {
        let name = variable.get(1).or(variable.get(2));
        let may_take_default = variable[0].contains('-');
        match name.and_then(|name| self.variables.get(name.as_str())) {
            Some(value) if value.is_empty() && may_take_default => UNKNOWN.to_string(),
            Some(value) if value.len() <= self.expansion_budget => {
                self.expansion_budget -= value.len();
                value.clone()
            }
            _ => UNKNOWN.to_string(),
        }
    }

    /// Fills in a line of a here-document.
    pub(super) fn with_variables(&mut self, line: &str) -> String {
        let fill = |variable: &Captures<'_>| self.value_of(variable);
        VARIABLE_OR_COMMAND.replace_all(line, fill).into_owned()
    }

    /// Skips from the `open` that comes next to its `close`.
    pub(super) fn skip_brackets(&mut self, open: char, close: char) {
        let mut depth = 0;
        while let Some(next) = self.next_char() {
            if next == open {
                depth += 1;
            } else if next == close {
                depth -= 1;
            }
            if depth == 0 {
                return;
            }
        }
    }
}

fn append_unquoted(value: &str, word: &mut String, finished: &mut Vec<String>) {
    if !is_known(value) {
        word.push(UNKNOWN_WORDS);
        return;
    }
    for character in value.chars() {
        if !character.is_whitespace() {
            word.push(character);
        } else if !word.is_empty() {
            finished.push(std::mem::take(word));
        }
    }
}
