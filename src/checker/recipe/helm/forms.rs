//! How a chart puts its images' names together from its values.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::values::ChartValue;
use crate::checker::recipe::reference::{Reference, split_version};
use crate::checker::recipe::words::Role;

/// A fork chooses both the form and the text, and could make the ways to match them endless.
const MAX_MATCH_STEPS: usize = 500;

/// What some of the values must be, by their index in [`Layout::values`].
pub type Assignment = BTreeMap<usize, String>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layout {
    pub values: Vec<ChartValue>,
    pub slots: Vec<Slot>,
}

/// A place where the chart names an image.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slot {
    /// What it holds when no image is set.
    pub original: Reference,
    pub role: Role,
    pub forms: Vec<Form>,
}

impl Slot {
    /// The values that can change it.
    pub fn values(&self) -> impl Iterator<Item = usize> {
        self.forms.iter().flat_map(Form::values)
    }
}

/// One way to fill a slot, such as `{image.registry}/{image.name}` and `:{image.tag}`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Form {
    pub repository: Vec<Piece>,
    /// Empty if `repository` gives the whole name.
    pub version: Vec<Piece>,
    /// The values that must be empty, because the chart prefers them to this form's.
    pub empty: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Piece {
    Text(String),
    Value(usize),
}

impl Form {
    pub fn values(&self) -> impl Iterator<Item = usize> {
        let pieces = self.repository.iter().chain(&self.version);
        pieces.filter_map(|piece| match piece {
            Piece::Value(index) => Some(*index),
            Piece::Text(_) => None,
        })
    }

    /// The ways in which this form can give the name `wanted`.
    pub fn assignments(&self, wanted: &str, values: &[ChartValue]) -> Vec<Assignment> {
        let mut matcher = Matcher {
            values,
            steps_left: MAX_MATCH_STEPS,
        };
        let start: Assignment = self
            .empty
            .iter()
            .map(|index| (*index, String::new()))
            .collect();
        if self.version.is_empty() {
            return matcher.matches(&self.repository, wanted, &start);
        }
        let (repository, version) = split_version(wanted);
        let mut found = Vec::new();
        for partial in matcher.matches(&self.repository, repository, &start) {
            found.extend(matcher.matches(&self.version, version, &partial));
        }
        // Charts copy the tag into labels, where a digest is not allowed.
        let adds_a_digest = |(index, text): (&usize, &String)| {
            text.contains('@') && !values[*index].default.contains('@')
        };
        found.retain(|assignment| !assignment.iter().any(adds_a_digest));
        found
    }
}

struct Matcher<'a> {
    values: &'a [ChartValue],
    steps_left: usize,
}

impl Matcher<'_> {
    /// Each way to extend `known` so that `pieces` spell `text`.
    fn matches(&mut self, pieces: &[Piece], text: &str, known: &Assignment) -> Vec<Assignment> {
        if self.steps_left == 0 {
            return Vec::new();
        }
        self.steps_left -= 1;
        match pieces.split_first() {
            None if text.is_empty() => vec![known.clone()],
            None => Vec::new(),
            Some((Piece::Text(literal), rest)) => match text.strip_prefix(literal.as_str()) {
                Some(after) => self.matches(rest, after, known),
                None => Vec::new(),
            },
            Some((Piece::Value(index), rest)) => {
                let mut found = Vec::new();
                for end in self.possible_ends(*index, rest.first(), text) {
                    let (value, after) = text.split_at(end);
                    let mut extended = known.clone();
                    if extended.entry(*index).or_insert_with(|| value.to_owned()) == value {
                        found.extend(self.matches(rest, after, &extended));
                    }
                }
                found
            }
        }
    }

    /// Where a value that starts `text` can end. It is never empty, since the chart might then
    /// use another form.
    fn possible_ends(&self, value: usize, next: Option<&Piece>, text: &str) -> Vec<usize> {
        let can_end_at = |end: &usize| {
            let Some((own, after)) = text.split_at_checked(*end) else {
                return false;
            };
            match next {
                None => after.is_empty(),
                Some(Piece::Text(literal)) => after.starts_with(literal.as_str()),
                // With nothing between two values, one of them has to stay as it is.
                Some(Piece::Value(next)) => {
                    let next_default = self.values[*next].default.as_str();
                    own == self.values[value].default
                        || (!next_default.is_empty() && after.starts_with(next_default))
                }
            }
        };
        (1..=text.len()).filter(can_end_at).collect()
    }
}
