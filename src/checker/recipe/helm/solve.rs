//! Finds the fewest values that put the wanted images in place and leave the others as they are.

use std::collections::BTreeSet;

use super::experiment::Setting;
use super::forms::{Assignment, Layout, Slot};
use crate::checker::recipe::images::Replacements;
use crate::checker::recipe::reference::Reference;
use crate::checker::recipe::words::Role;

/// A comment waits for the search. When the steps run out, the best answer so far is used.
const MAX_STEPS: usize = 1000;
const MAX_CHOICES_FOR_A_SLOT: usize = 32;
/// A global value also reaches parts of the chart that are off, so it is the last resort.
const COST_OF_A_GLOBAL: usize = 10;

impl Layout {
    /// `None` if the chart's values cannot do it.
    pub fn solve(&self, replacements: &Replacements) -> Option<Vec<Setting>> {
        let slots = self.affected_slots(replacements);
        for repository in replacements.keys() {
            if slots
                .iter()
                .all(|slot| slot.original.repository != *repository)
            {
                return None;
            }
        }
        let choices: Vec<_> = slots
            .iter()
            .map(|slot| self.choices(slot, replacements))
            .collect();
        let mut search = Search {
            layout: self,
            best: None,
            steps_left: MAX_STEPS,
        };
        search.extend(&Assignment::new(), &choices);

        let mut settings = Vec::new();
        for (index, value) in search.best? {
            if value != self.values[index].default {
                let key = self.values[index].key.clone();
                settings.push(Setting { key, value });
            }
        }
        settings.sort_by(|a, b| a.key.cmp(&b.key));
        Some(settings)
    }

    /// The slots to replace, and all that share a value with them, directly or through others.
    /// Those that must not change come first, because they rule out the most.
    fn affected_slots(&self, replacements: &Replacements) -> Vec<&Slot> {
        let is_replaced = |slot: &&Slot| replacements.contains_key(&slot.original.repository);
        let (mut affected, mut others): (Vec<_>, Vec<_>) = self.slots.iter().partition(is_replaced);
        let mut values: BTreeSet<usize> = affected.iter().flat_map(|slot| slot.values()).collect();
        while let Some(position) = others
            .iter()
            .position(|slot| slot.values().any(|index| values.contains(&index)))
        {
            let slot = others.remove(position);
            values.extend(slot.values());
            affected.insert(0, slot);
        }
        affected
    }

    /// Each assignment that gives the slot what it should hold.
    fn choices(&self, slot: &Slot, replacements: &Replacements) -> Vec<Assignment> {
        let original = &slot.original;
        let untouched = slot
            .values()
            .map(|index| (index, self.values[index].default.clone()));
        let untouched: Assignment = untouched.collect();
        let (mut choices, names) = match replacements.get(&original.repository) {
            None => (vec![untouched], vec![original.to_string()]),
            // The tag is somewhere else, so the repository moves only if a shared value moves it.
            Some(built) if slot.role == Role::Mention && !original.has_version() => {
                (vec![untouched], vec![built.repository.clone()])
            }
            Some(built) if slot.role == Role::Test => (vec![untouched], names_for(built, original)),
            Some(built) => (Vec::new(), names_for(built, original)),
        };
        for name in &names {
            for form in &slot.forms {
                choices.extend(form.assignments(name, &self.values));
            }
        }
        choices.sort_by_key(|choice| self.cost(choice));
        choices.truncate(MAX_CHOICES_FOR_A_SLOT);
        choices
    }

    fn cost(&self, assignment: &Assignment) -> usize {
        let mut cost = 0;
        for (index, text) in assignment {
            let value = &self.values[*index];
            if *text != value.default {
                cost += if value.is_global() {
                    COST_OF_A_GLOBAL
                } else {
                    1
                };
            }
        }
        cost
    }
}

/// The names that run `built`. Beside a digest the tag is ignored, so the chart's own can stay.
fn names_for(built: &Reference, original: &Reference) -> Vec<String> {
    let mut names = vec![built.to_string()];
    if built.tag.is_none() {
        let tag = original.tag.clone();
        names.push(
            Reference {
                tag,
                ..built.clone()
            }
            .to_string(),
        );
    }
    names
}

struct Search<'a> {
    layout: &'a Layout,
    best: Option<Assignment>,
    steps_left: usize,
}

impl Search<'_> {
    /// `remaining` has the choices of each slot that `chosen` does not cover yet.
    fn extend(&mut self, chosen: &Assignment, remaining: &[Vec<Assignment>]) {
        let layout = self.layout;
        let is_no_worse = |best: &Assignment| layout.cost(best) <= layout.cost(chosen);
        if self.steps_left == 0 || self.best.as_ref().is_some_and(is_no_worse) {
            return;
        }
        self.steps_left -= 1;
        let Some((choices, later)) = remaining.split_first() else {
            self.best = Some(chosen.clone());
            return;
        };
        let mut merged: Vec<_> = choices
            .iter()
            .filter_map(|choice| merge(chosen, choice))
            .collect();
        merged.sort_by_cached_key(|assignment| layout.cost(assignment));
        for assignment in &merged {
            self.extend(assignment, later);
        }
    }
}

/// `None` if the two disagree about a value.
fn merge(one: &Assignment, other: &Assignment) -> Option<Assignment> {
    for (index, text) in other {
        if one.get(index).is_some_and(|known| known != text) {
            return None;
        }
    }
    let mut merged = one.clone();
    merged.extend(other.clone());
    Some(merged)
}
