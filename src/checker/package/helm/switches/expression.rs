//! Parses the condition of a template's `if`, `with` or `range`.

use std::sync::LazyLock;

use regex::Regex;

/// This also limits how deep the parser and the solver recurse.
const MAX_TOKENS: usize = 120;

/// A string, a parenthesis with any fields after it, a pipe, or a word.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""(?:[^"\\]|\\.)*"|\(|\)[.A-Za-z0-9_]*|\||[^\s()|"]+"#)
        .expect("the pattern is valid")
});

#[derive(Debug, PartialEq)]
pub enum Expression {
    /// A value, a variable or a literal. A string keeps its quotes.
    Word(String),
    Call {
        function: String,
        arguments: Vec<Expression>,
    },
}

impl Expression {
    /// What an action such as `else if not .Values.a` tests. `None` if it tests nothing.
    pub fn tested_by(action: &str) -> Option<Self> {
        let found = TOKEN.find_iter(action).take(MAX_TOKENS);
        let tokens: Vec<&str> = found.map(|token| token.as_str()).collect();
        let tokens = tokens.strip_prefix(&["else"]).unwrap_or(&tokens);
        let ["if" | "with" | "range", pipeline @ ..] = tokens else {
            return None;
        };
        let start = match pipeline.iter().position(|token| *token == ":=") {
            Some(assignment) => assignment + 1,
            None => 0,
        };
        let mut parser = Parser {
            tokens: pipeline[start..].iter(),
        };
        parser.pipeline()
    }

    /// The text of a string, number or boolean, if `--set` can take it without escapes.
    pub fn literal(&self) -> Option<&str> {
        let Self::Word(word) = self else {
            return None;
        };
        let text = word.trim_matches('"');
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
        if word.starts_with('.') || !text.chars().all(is_plain) {
            return None;
        }
        Some(text)
    }
}

struct Parser<'a> {
    tokens: std::slice::Iter<'a, &'a str>,
}

impl Parser<'_> {
    /// Reads up to the closing parenthesis, or the end. `a | f b` is read as `f b a`.
    fn pipeline(&mut self) -> Option<Expression> {
        let mut piped = None;
        let mut operands = Vec::new();
        let mut fields = "";
        while let Some(&token) = self.tokens.next() {
            if let Some(after) = token.strip_prefix(')') {
                fields = after;
                break;
            }
            match token {
                "(" => operands.push(self.pipeline()?),
                "|" => piped = Some(command(std::mem::take(&mut operands), piped)?),
                word => operands.push(Expression::Word(word.to_owned())),
            }
        }
        match command(operands, piped)? {
            // `(.Values.a).b` is a way to write `.Values.a.b`.
            Expression::Word(word) => Some(Expression::Word(word + fields)),
            call => Some(call),
        }
    }
}

fn command(mut operands: Vec<Expression>, piped: Option<Expression>) -> Option<Expression> {
    operands.extend(piped);
    if operands.len() <= 1 {
        return operands.pop();
    }
    let Expression::Word(function) = operands.remove(0) else {
        return None;
    };
    Some(Expression::Call {
        function,
        arguments: operands,
    })
}
