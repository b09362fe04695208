//! The keys and elements of slices, maps and channels.

use super::evaluator::Evaluator;
use super::heap::Place;
use super::hooks::Models;
use super::site::SiteId;
use super::types::Type;
use super::value::{Atom, ObjectId, TypeId, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Keys,
    Elements,
}

impl Part {
    fn place(self, container: ObjectId) -> Place<'static> {
        match self {
            Self::Keys => Place::Keys(container),
            Self::Elements => Place::Elements(container),
        }
    }

    fn type_in(self, container: Type<'_>) -> TypeId {
        match (self, container) {
            (Self::Keys, Type::Map(key, _)) => key,
            (Self::Elements, Type::List(element) | Type::Map(_, element)) => element,
            _ => TypeId::UNKNOWN,
        }
    }
}

/// The outcome of an expression that has a "comma ok" form, such as `value, ok := m[key]`.
pub(super) struct CommaOk {
    pub value: Value,
    pub ok: Value,
}

impl<'a, M: Models<'a>> Evaluator<'a, M> {
    pub fn new_list(&mut self, site: SiteId, element_type: TypeId, elements: Value) -> Value {
        let ty = self.symbols.type_id(Type::List(element_type));
        let list = self.allocate(site, ty);
        self.initialize(Place::Elements(list), elements);
        self.values.of_object(list)
    }

    /// All the elements of `container`, as one value.
    pub fn elements(&mut self, container: Value) -> Value {
        self.contents(container, Part::Elements)
    }

    pub fn keys(&mut self, container: Value) -> Value {
        self.contents(container, Part::Keys)
    }

    fn contents(&mut self, container: Value, part: Part) -> Value {
        let container = self.dereference(container);
        self.map_atoms(container, |eval, atom| {
            let ty = eval.symbols.underlying(eval.type_of(atom));
            let found = match atom {
                Atom::Object(id) => {
                    let copies = eval.copies_in(id);
                    let mut found = eval.contents(copies.untraced, part);
                    for object in copies.objects {
                        let own = eval.read(part.place(object));
                        found = eval.values.join(found, own);
                    }
                    found
                }
                Atom::Nil(_) => Value::EMPTY,
                Atom::Foreign => Value::FOREIGN,
                _ => {
                    let unknown = Value::UNKNOWN.tainted(container.taint);
                    let of_any_list = eval.read(Place::AnyElement(ty));
                    match part {
                        Part::Elements => eval.values.join(of_any_list, unknown),
                        Part::Keys => unknown,
                    }
                }
            };
            if found.is_empty() {
                return found;
            }
            eval.with_type(found, part.type_in(eval.symbols.ty(ty)))
        })
    }

    /// Evaluates `container[key]`.
    pub(super) fn look_up(&mut self, container: Value, key: Value) -> CommaOk {
        let found = self.map_atoms(container, |eval, atom| {
            if let Atom::Object(id) = atom
                && let Some(entries) = eval.entries_under(id, key)
            {
                return entries;
            }
            let one = eval.values.one(atom).tainted(container.taint);
            eval.elements(one)
        });
        // The key may be absent, and the result is then the zero value.
        let is_scalar = self
            .values
            .atoms(found)
            .last()
            .is_none_or(|atom| atom.is_constant());
        let zero = if is_scalar {
            Value::UNKNOWN
        } else {
            Value::NIL
        };
        let value = self.values.join(found, zero);
        let taint = self.values.undecided_taint(key)
            | self.values.undecided_taint(container)
            | self.keys(container).taint;
        CommaOk {
            value: value.tainted(taint),
            ok: Value::UNKNOWN.tainted(taint | found.taint),
        }
    }

    /// What a map holds under `key`, if the key is known well enough to leave the rest out.
    fn entries_under(&mut self, map: ObjectId, key: Value) -> Option<Value> {
        let names = self.values.strings(key);
        if names.is_empty() || !self.read(Place::CopiedFrom(map)).is_empty() {
            return None;
        }
        let named = names
            .iter()
            .map(|name| self.read(Place::Entry(map, Some(name))))
            .collect();
        let named = self.union(named);
        let under_unknown_keys = self.read(Place::Entry(map, None));
        let is_key_known = names.len() == self.values.atoms(key).len();
        // Programs that share a table of constructors each use the entry that they name.
        let is_own_constructor = self.invocation.has_siblings
            && matches!(self.values.atoms(named), [Atom::Function(_), ..]);
        if !is_key_known && !is_own_constructor {
            return None;
        }
        Some(self.values.join(named, under_unknown_keys))
    }

    /// Evaluates `container[key] = value`.
    pub fn store_element(&mut self, container: Value, key: Value, value: Value) {
        for id in self.objects(container) {
            self.write(Place::Elements(id), value);
            if !matches!(
                self.symbols.underlying_type(self.type_of_object(id)),
                Type::List(_)
            ) {
                self.write(Place::Keys(id), key);
                self.write(Place::Entry(id, self.values.string(key)), value);
            }
        }
    }
}
