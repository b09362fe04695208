//! Learns the forms of a chart's images, by rendering it with a marker in each value.
//!
//! One value can hide another, as a digest hides a tag. So the optional values that show are
//! emptied, a few at a time, and each further render shows the layer beneath.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::experiment::{Experiment, Setting};
use super::forms::{Form, Piece, Slot};
use super::values::ChartValue;
use crate::checker::package::Error;
use crate::checker::recipe::reference::split_version;
use crate::checker::recipe::words::{STAND_IN, Words};

const MAX_LAYERS: usize = 8;
const MAX_SLOTS: usize = 100;

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(r"{STAND_IN}([0-9]+)x|999\.([0-9]+)\.999");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// `before` is the render with no image set.
pub fn slots(
    experiment: &mut Experiment,
    values: &[ChartValue],
    before: &Words,
) -> Result<Vec<Slot>, Error> {
    let mut probe = Probe {
        experiment,
        values,
        marks_tags_as_versions: false,
        emptied: Vec::new(),
    };
    let layers = probe.layers(before)?;
    let mut slots = Vec::new();
    for (place, word) in before {
        let Some(original) = word.image() else {
            continue;
        };
        let in_layers = layers.iter().filter_map(|layer| layer.get(place));
        let seen: Vec<Form> = in_layers.map(|word| form_of(&word.text, values)).collect();
        let slot = Slot {
            original,
            role: word.role,
            forms: combinations(&seen, values),
        };
        let matters = word.is_container() || slot.values().next().is_some();
        if matters && !slots.contains(&slot) {
            slots.push(slot);
        }
        // Without all the slots, there is no telling what else a value changes.
        if slots.len() > MAX_SLOTS {
            return Ok(Vec::new());
        }
    }
    slots.sort_by_key(|slot| slot.original.to_string());
    Ok(slots)
}

struct Probe<'a> {
    experiment: &'a mut Experiment,
    values: &'a [ChartValue],
    marks_tags_as_versions: bool,
    emptied: Vec<usize>,
}

impl Probe<'_> {
    fn layers(&mut self, before: &Words) -> Result<Vec<Words>, Error> {
        let mut marked: Vec<usize> = (0..self.values.len()).collect();
        if marked.is_empty() {
            return Ok(Vec::new());
        }
        let mut next = self.render(&marked)?;
        if next.is_none() {
            self.marks_tags_as_versions = true;
            marked = self.accepted(Vec::new(), &marked)?;
            next = self.render(&marked)?;
        }

        let mut layers = Vec::new();
        while let Some(layer) = next.take() {
            let topmost = self.topmost_optional(&layer, before);
            layers.push(layer);
            if !topmost.is_empty() && layers.len() < MAX_LAYERS {
                marked.retain(|index| !topmost.contains(index));
                self.emptied.extend(topmost);
                next = self.render(&marked)?;
            }
        }
        Ok(layers)
    }

    /// Adds to `accepted` those of `untried` in which the chart takes a marker.
    fn accepted(&mut self, accepted: Vec<usize>, untried: &[usize]) -> Result<Vec<usize>, Error> {
        let all = [&accepted[..], untried].concat();
        if self.render(&all)?.is_some() {
            return Ok(all);
        }
        if untried.len() < 2 {
            return Ok(accepted);
        }
        let (first, second) = untried.split_at(untried.len() / 2);
        let accepted = self.accepted(accepted, first)?;
        self.accepted(accepted, second)
    }

    fn render(&mut self, marked: &[usize]) -> Result<Option<Words>, Error> {
        let mut settings = Vec::new();
        for (index, value) in self.values.iter().enumerate() {
            let key = value.key.clone();
            if marked.contains(&index) {
                let value = self.marker(index);
                settings.push(Setting { key, value });
            } else if self.emptied.contains(&index) && !value.default.is_empty() {
                let value = String::new();
                settings.push(Setting { key, value });
            }
        }
        self.experiment.render(&settings)
    }

    fn marker(&self, index: usize) -> String {
        if self.marks_tags_as_versions && self.values[index].is_tag() {
            format!("999.{index}.999")
        } else {
            format!("{STAND_IN}{index}x")
        }
    }

    /// The optional values to empty next. A value that many images share goes after the values of
    /// single images, so that every image which it reaches is seen.
    fn topmost_optional(&self, layer: &Words, before: &Words) -> Vec<usize> {
        let mut shown = BTreeSet::new();
        for (place, word) in layer {
            if before.get(place).is_some_and(|old| old.image().is_some()) {
                shown.extend(form_of(&word.text, self.values).values());
            }
        }
        shown.retain(|index| self.values[*index].is_optional());
        let height = |index: &usize| {
            let value = &self.values[*index];
            let depth = value.key.matches('.').count();
            (value.is_digest(), !value.is_global(), depth)
        };
        let top = shown.iter().map(height).max();
        shown
            .into_iter()
            .filter(|index| Some(height(index)) == top)
            .collect()
    }
}

fn form_of(marked: &str, values: &[ChartValue]) -> Form {
    let (repository, version) = split_version(marked);
    Form {
        repository: pieces_of(repository, values),
        version: pieces_of(version, values),
        empty: Vec::new(),
    }
}

fn pieces_of(marked: &str, values: &[ChartValue]) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut position = 0;
    for found in MARKER.captures_iter(marked) {
        let (_, [digits]) = found.extract();
        let index = digits.parse().unwrap_or(usize::MAX);
        let Some(marker) = found.get(0) else {
            continue;
        };
        if index >= values.len() {
            continue;
        }
        if marker.start() > position {
            pieces.push(Piece::Text(marked[position..marker.start()].to_owned()));
        }
        pieces.push(Piece::Value(index));
        position = marker.end();
    }
    if position < marked.len() {
        pieces.push(Piece::Text(marked[position..].to_owned()));
    }
    pieces
}

/// Charts choose the repository and the version apart, so each layer's repository can go with each
/// layer's version. The lowest layer comes first, since its values are the usual ones to set.
fn combinations(seen: &[Form], values: &[ChartValue]) -> Vec<Form> {
    let mut forms: Vec<Form> = Vec::new();
    for (repository_layer, first) in seen.iter().enumerate() {
        for (version_layer, second) in seen.iter().enumerate() {
            let has_whole_name = first.version.is_empty() || second.version.is_empty();
            if has_whole_name && repository_layer != version_layer {
                continue;
            }
            let is_known =
                |form: &Form| form.repository == first.repository && form.version == second.version;
            if forms.iter().any(is_known) {
                continue;
            }
            let mut form = Form {
                repository: first.repository.clone(),
                version: second.version.clone(),
                empty: Vec::new(),
            };
            let above = &seen[..repository_layer.max(version_layer)];
            let mut hiding: BTreeSet<usize> = above.iter().flat_map(Form::values).collect();
            hiding.retain(|index| values[*index].is_optional());
            hiding.retain(|index| form.values().all(|own| own != *index));
            form.empty = hiding.into_iter().collect();
            forms.push(form);
        }
    }
    forms.reverse();
    forms
}
