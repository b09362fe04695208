//! Works out which values to set so that a condition becomes true.

use std::collections::BTreeMap;

use serde_json::Value;

use super::expression::Expression;
use super::{ValueChange, chart_directory};
use crate::checker::package::disabled::Condition;
use crate::checker::package::helm::assume::references::References;
use crate::checker::package::helm::assume::templates::{PartId, Templates};
use crate::checker::package::helm::assume::values::{ValuePath, Values, is_empty};

/// The most ways to make one rule's conditions true that are proposed.
const MAX_PROPOSALS: usize = 3;
/// The most that are kept on the way there.
const MAX_ALTERNATIVES: usize = 16;

/// Any one of these changes will do. An empty change means that nothing is known to be needed.
type Alternatives = Vec<ValueChange>;

pub struct Solver<'a> {
    pub templates: &'a Templates<'a>,
    pub values_by_chart: BTreeMap<&'a str, Values<'a>>,
    /// The release's namespace.
    pub namespace: &'a str,
}

/// One of the chart's values, as it is now.
pub struct CurrentValue {
    /// From the outermost chart.
    pub path: ValuePath,
    pub value: Value,
}

impl Solver<'_> {
    pub fn enabling(&self, conditions: &[Condition]) -> Vec<ValueChange> {
        let mut changes = no_change();
        for condition in conditions {
            if let Some(action) = self.action_of(condition) {
                changes = both(&changes, &self.entering(action));
            }
        }
        changes.retain(|change| !change.0.is_empty());
        let fewest = changes.iter().map(|change| change.0.len()).min();
        changes.retain(|change| Some(change.0.len()) == fewest);
        changes.truncate(MAX_PROPOSALS);
        changes
    }

    fn action_of(&self, condition: &Condition) -> Option<PartId> {
        self.templates.parts.iter().position(|part| {
            let keyword = part.text.split_whitespace().next();
            part.is_action
                && Some(part.line) == condition.location.line
                && matches!(keyword, Some("if" | "else" | "with" | "range"))
                && part.location() == condition.location
        })
    }

    /// The changes that lead into the branch which this action begins.
    fn entering(&self, action: PartId) -> Alternatives {
        let mut changes = self.making_test(action, true);
        let mut tested = self.values_read_by(action);
        // An `else` is only reached if the branches before it are not taken.
        let mut branch = &self.templates.parts[action];
        while branch.text.trim_start().starts_with("else")
            && let Some(&before) = branch.enclosing.first()
        {
            changes = both(&changes, &self.making_test(before, false));
            tested.extend(self.values_read_by(before));
            branch = &self.templates.parts[before];
        }
        changes.retain(|change| !change.0.is_empty());
        if !changes.is_empty() {
            return changes;
        }
        // The test is in a helper or a variable, so try each value that goes into it.
        tested.sort_by_key(|current| !current.is_boolean());
        let flipped = tested.iter().map(|current| self.flipping(current));
        flipped.chain(no_change()).collect()
    }

    fn making_test(&self, action: PartId, wanted: bool) -> Alternatives {
        match Expression::tested_by(self.templates.parts[action].text) {
            Some(test) => self.making(&test, wanted, action),
            None => no_change(),
        }
    }

    /// The changes that make an expression of this action true or false.
    pub fn making(&self, expression: &Expression, wanted: bool, action: PartId) -> Alternatives {
        let Expression::Call {
            function,
            arguments,
        } = expression
        else {
            return match self.value_of(expression, action) {
                Some(current) if current.is_true() != wanted => vec![self.flipping(&current)],
                _ => no_change(),
            };
        };
        let each = || {
            let operands = arguments.iter();
            operands.map(|operand| self.making(operand, wanted, action))
        };
        match (function.as_str(), &arguments[..], wanted) {
            ("not" | "empty", [operand], _) => self.making(operand, !wanted, action),
            ("default" | "len" | "int", [.., operand], _) => self.making(operand, wanted, action),
            ("and", _, true) | ("or", _, false) => {
                each().fold(no_change(), |so_far, next| both(&so_far, &next))
            }
            ("and", _, false) | ("or", _, true) => each().flatten().collect(),
            ("eq", [left, right, ..], _) => self.making_equal(left, right, wanted, action),
            ("ne", [left, right], _) => self.making_equal(left, right, !wanted, action),
            ("gt", [operand, limit], _) if limit.literal() == Some("0") => {
                self.making(operand, wanted, action)
            }
            ("gt", [operand, limit], true) => self.making_greater(operand, limit, action),
            ("has", [item, list], true) => self.adding(item, list, action),
            _ => no_change(),
        }
    }

    fn making_equal(
        &self,
        left: &Expression,
        right: &Expression,
        wanted: bool,
        action: PartId,
    ) -> Alternatives {
        let (operand, literal) = match (left.literal(), right.literal()) {
            (None, Some(literal)) => (left, literal),
            (Some(literal), None) => (right, literal),
            _ => return no_change(),
        };
        match self.value_of(operand, action) {
            Some(current) if (current.text() == literal) == wanted => no_change(),
            Some(current) if wanted => vec![current.set_to(literal)],
            Some(current) => vec![self.flipping(&current)],
            None => no_change(),
        }
    }

    fn making_greater(
        &self,
        operand: &Expression,
        limit: &Expression,
        action: PartId,
    ) -> Alternatives {
        if let Some(current) = self.value_of(operand, action)
            && let Ok(number) = current.text().parse::<u16>()
            && let Some(Ok(limit)) = limit.literal().map(str::parse::<u16>)
            && number <= limit
        {
            return vec![current.set_to(&(u32::from(limit) + 1).to_string())];
        }
        no_change()
    }

    fn adding(&self, item: &Expression, list: &Expression, action: PartId) -> Alternatives {
        let (Some(item), Some(current)) = (item.literal(), self.value_of(list, action)) else {
            return no_change();
        };
        let present = current.value.as_array().into_iter().flatten();
        let mut items: Vec<&str> = present.filter_map(Value::as_str).collect();
        if items.contains(&item) {
            return no_change();
        }
        items.push(item);
        vec![current.set_to(&format!("{{{}}}", items.join(",")))]
    }

    /// The change that makes a true value false, or a false one true.
    pub fn flipping(&self, current: &CurrentValue) -> ValueChange {
        // A chart is the least likely to refuse its own namespace.
        let example = if current.is_about_namespaces() {
            self.namespace
        } else {
            "example"
        };
        let is_plural = current.name().ends_with("namespaces");
        let list = format!("{{{example}}}");
        match (&current.value, current.is_true()) {
            (_, is_true) if current.is_boolean() => current.set_to(&(!is_true).to_string()),
            (Value::String(_), true) => current.set_to(""),
            (_, true) => current.set_to("null"),
            (Value::String(text), false) if text == "0" => current.set_to("1"),
            (Value::String(_), false) => current.set_to(example),
            (Value::Array(_), false) => current.set_to(&list),
            (Value::Object(_), false) => setting(&current.path.join(&["name"]), example),
            _ if is_plural => current.set_to(&list),
            _ if current.is_about_namespaces() => current.set_to(example),
            _ => current.set_to("true"),
        }
    }

    /// The one value that a word stands for, also through a conversion such as `int`.
    fn value_of(&self, expression: &Expression, action: PartId) -> Option<CurrentValue> {
        match expression {
            Expression::Word(word) if word.starts_with(['.', '$']) => {
                match &References::new(self.templates).values_of_word(word, action)[..] {
                    [path] => self.current(path, action),
                    _ => None,
                }
            }
            Expression::Call {
                function,
                arguments,
            } if ["default", "int", "int64", "lower", "toString"].contains(&function.as_str()) => {
                self.value_of(arguments.last()?, action)
            }
            _ => None,
        }
    }

    /// Also those that it reads through variables and helpers.
    pub fn values_read_by(&self, action: PartId) -> Vec<CurrentValue> {
        let paths = References::new(self.templates).values_read_by(action);
        let paths = paths.iter();
        paths
            .filter_map(|path| self.current(path, action))
            .collect()
    }

    fn current(&self, path: &ValuePath, action: PartId) -> Option<CurrentValue> {
        let chart = chart_directory(&self.templates.parts[action]);
        let values = self.values_by_chart.get(chart)?;
        let path = values.full_path(path);
        if !path.is_plain() {
            return None;
        }
        Some(CurrentValue {
            value: values.current(&path),
            path,
        })
    }
}

impl CurrentValue {
    /// Whether a template's `if` takes it for true.
    pub fn is_true(&self) -> bool {
        !is_empty(&self.value) && self.text() != "0"
    }

    pub fn is_boolean(&self) -> bool {
        matches!(self.text(), "true" | "false")
    }

    pub fn is_about_namespaces(&self) -> bool {
        self.name().contains("namespace")
    }

    /// Its last key, in lower case.
    pub fn name(&self) -> String {
        let last = self.path.keys().last();
        last.map(|key| key.to_lowercase()).unwrap_or_default()
    }

    /// Empty unless it is a scalar.
    fn text(&self) -> &str {
        self.value.as_str().unwrap_or_default()
    }

    fn set_to(&self, text: &str) -> ValueChange {
        setting(&self.path, text)
    }
}

fn setting(path: &ValuePath, text: &str) -> ValueChange {
    let keys = path.keys().iter();
    let keys: Vec<String> = keys.map(|key| key.replace('.', "\\.")).collect();
    ValueChange(vec![format!("{}={text}", keys.join("."))])
}

fn no_change() -> Alternatives {
    vec![ValueChange::default()]
}

fn both(first: &[ValueChange], second: &[ValueChange]) -> Alternatives {
    let mut combined = Vec::new();
    for one in first.iter().take(MAX_ALTERNATIVES) {
        for other in second.iter().take(MAX_ALTERNATIVES) {
            let change = one.together_with(other);
            if !combined.contains(&change) {
                combined.push(change);
            }
        }
    }
    combined
}
