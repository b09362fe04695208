//! What has been copied into an object, as by `*a = *b` or a conversion.

use rustc_hash::FxHashSet;

use super::evaluator::Evaluator;
use super::heap::Place;
use super::hooks::Models;
use super::value::{Atom, ObjectId, Value};

pub(super) struct Copies {
    /// The object itself, and each one that was copied into it, directly or not.
    pub objects: Vec<ObjectId>,
    /// Whatever else was copied into any of them.
    pub untraced: Value,
}

impl<'a, M: Models<'a>> Evaluator<'a, M> {
    /// Many objects can all be copied from each other, so each set of sources is looked at only once.
    pub(super) fn copies_in(&mut self, id: ObjectId) -> Copies {
        let mut copies = Copies {
            objects: vec![id],
            untraced: Value::EMPTY,
        };
        let mut seen_objects = FxHashSet::default();
        let mut seen_sources = FxHashSet::default();
        let mut next = 0;
        while let Some(&object) = copies.objects.get(next) {
            next += 1;
            self.budget.spend(1);
            let sources = self.read(Place::CopiedFrom(object));
            if sources.is_empty() || !seen_sources.insert(sources) {
                continue;
            }
            let sources = self.dereference(sources);
            for &source in self.values.atoms(sources) {
                self.budget.spend(1);
                match source {
                    Atom::Object(other) if other != id && seen_objects.insert(other) => {
                        copies.objects.push(other)
                    }
                    Atom::Object(_) | Atom::Nil(_) => {}
                    _ => {
                        let untraced = self.values.one(source).tainted(sources.taint);
                        copies.untraced = self.values.join(copies.untraced, untraced);
                    }
                }
            }
        }
        copies
    }
}
