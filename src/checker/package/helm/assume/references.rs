//! Works out which of a chart's values an action reads, through variables, `with` and `include`.
//! It errs towards too many, since a render tests each of them.

use std::cell::Cell;
use std::sync::LazyLock;

use regex::Regex;

use super::templates::{PartId, Templates};
use super::values::ValuePath;

const MAX_DEPTH: usize = 6;
const MAX_PATHS: usize = 16;
/// The most actions that are read for one refusal, however the templates refer to each other.
const MAX_STEPS: usize = 2000;
/// How far back a variable's assignments are looked for.
const MAX_ACTIONS_BACK: usize = 500;

/// A string, or a word such as `index`, `$name.field` or `.Values.a.b`.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"|`[^`]*`|[$.A-Za-z0-9_]+"#).expect("the pattern is valid")
});

fn tokens(text: &str) -> Vec<&str> {
    TOKEN.find_iter(text).map(|token| token.as_str()).collect()
}

fn unquoted(token: &str) -> Option<&str> {
    token.strip_prefix(['"', '`'])?.strip_suffix(['"', '`'])
}

/// Their escapes are left as they are written.
pub fn string_literals(text: &str) -> Vec<&str> {
    tokens(text).into_iter().filter_map(unquoted).collect()
}

fn leading_strings<'a>(tokens: &[&'a str]) -> Vec<&'a str> {
    tokens.iter().map_while(|token| unquoted(token)).collect()
}

pub struct References<'a> {
    templates: &'a Templates<'a>,
    /// What `.` may be inside a named template, if it is not the chart's root.
    pub arguments: Vec<ValuePath>,
    steps: Cell<usize>,
}

impl<'a> References<'a> {
    pub fn new(templates: &'a Templates<'a>) -> Self {
        Self {
            templates,
            arguments: Vec::new(),
            steps: Cell::new(0),
        }
    }

    /// The paths are from the `.Values` of the chart that is being rendered.
    pub fn values_read_by(&self, id: PartId) -> Vec<ValuePath> {
        self.values_in(id, MAX_DEPTH)
    }

    /// Those that the action names itself, without what the templates that it includes read.
    pub fn values_passed_by(&self, id: PartId) -> Vec<ValuePath> {
        self.values_named_in(id, MAX_DEPTH)
    }

    /// Those that one word of the action may stand for.
    pub fn values_of_word(&self, word: &str, id: PartId) -> Vec<ValuePath> {
        self.resolve(word, id, MAX_DEPTH)
    }

    /// The action, and those that it gets its variables and its included text from.
    pub fn with_inputs(&self, id: PartId) -> Vec<PartId> {
        let mut found = vec![id];
        let mut next = 0;
        while next < found.len() && self.take_step() {
            let id = found[next];
            next += 1;
            let mut inputs = self.templates.included_by(id);
            for token in tokens(self.templates.parts[id].text) {
                let variable = token.split('.').next().unwrap_or(token);
                inputs.extend(self.assignments(variable, id));
            }
            for input in inputs {
                if found.len() < MAX_STEPS && !found.contains(&input) {
                    found.push(input);
                }
            }
        }
        found
    }

    fn take_step(&self) -> bool {
        self.steps.set(self.steps.get() + 1);
        self.steps.get() <= MAX_STEPS
    }

    fn values_in(&self, id: PartId, depth: usize) -> Vec<ValuePath> {
        if depth == 0 || !self.templates.parts[id].is_action || !self.take_step() {
            return Vec::new();
        }
        let mut paths = self.values_named_in(id, depth);
        for included in self.templates.included_by(id) {
            paths.extend(self.values_in(included, depth - 1));
        }
        paths.truncate(MAX_PATHS);
        paths
    }

    fn values_named_in(&self, id: PartId, depth: usize) -> Vec<ValuePath> {
        let part = &self.templates.parts[id];
        let expression = match part.text.split_once(":=") {
            Some((_variable, expression)) => expression,
            None => part.text,
        };
        // `(.Values.a).b` is a way to write `.Values.a.b`.
        let expression = expression.replace(").", ".");
        let tokens = tokens(&expression);
        let mut paths = Vec::new();
        for (position, token) in tokens.iter().enumerate() {
            if token.starts_with(['.', '$']) {
                let keys = keys_looked_up(&tokens[..position], &tokens[position + 1..]);
                for path in self.resolve(token, id, depth) {
                    paths.push(path.join(&keys));
                }
            }
        }
        paths.truncate(MAX_PATHS);
        paths
    }

    /// The values that a word such as `.name` or `$auth.token` may stand for.
    fn resolve(&self, word: &str, id: PartId, depth: usize) -> Vec<ValuePath> {
        let (variable, fields) = word.split_once('.').unwrap_or((word, ""));
        let fields: Vec<&str> = fields
            .split('.')
            .filter(|field| !field.is_empty())
            .collect();
        if let Some(position) = fields.iter().position(|field| *field == "Values") {
            return vec![ValuePath::default().join(&fields[position + 1..])];
        }
        if let [
            "Release" | "Chart" | "Capabilities" | "Files" | "Template",
            ..,
        ] = fields[..]
        {
            return Vec::new();
        }
        let mut owners = Vec::new();
        if variable.is_empty() {
            owners = self.values_of_dot(id, depth);
        }
        for assignment in self.assignments(variable, id) {
            owners.extend(self.values_in(assignment, depth - 1));
        }
        owners.iter().map(|owner| owner.join(&fields)).collect()
    }

    fn values_of_dot(&self, id: PartId, depth: usize) -> Vec<ValuePath> {
        for &block in &self.templates.parts[id].enclosing {
            let opening = &self.templates.parts[block];
            if opening.calls("with") {
                return self.values_in(block, depth - 1);
            }
            if opening.calls("define") {
                return self.arguments.clone();
            }
        }
        Vec::new()
    }

    /// The actions before `id` that give the variable a value, back to the one that declares it.
    fn assignments(&self, variable: &str, id: PartId) -> Vec<PartId> {
        let mut assignments = Vec::new();
        if !variable.starts_with('$') || variable == "$" {
            return assignments;
        }
        for earlier in (id.saturating_sub(MAX_ACTIONS_BACK)..id).rev() {
            let part = &self.templates.parts[earlier];
            if part.template != self.templates.parts[id].template {
                break;
            }
            if let Some((left, _)) = part.text.split_once('=')
                && left.split([' ', ',', ':']).any(|word| word == variable)
            {
                assignments.push(earlier);
                if left.ends_with(':') {
                    break;
                }
            }
        }
        assignments
    }
}

/// The keys in `index MAP "a" "b"` or `dig "a" "b" DEFAULT MAP`, from the tokens around the map.
fn keys_looked_up<'a>(before: &[&'a str], after: &[&'a str]) -> Vec<&'a str> {
    if let [.., "index" | "get" | "hasKey"] = before {
        return leading_strings(after);
    }
    if let Some(dig) = before.iter().rposition(|token| *token == "dig")
        && let [keys @ .., _default] = &before[dig + 1..]
        && keys.iter().all(|key| unquoted(key).is_some())
    {
        return leading_strings(keys);
    }
    Vec::new()
}
