//! The keys and elements of slices, maps and channels.

use super::value::{Atom, ObjectId, TypeId, Value};
use super::{Machine, Place, Type};

impl<'a> Machine<'a> {
    pub fn elements(&mut self, container: Value) -> Value {
        self.contained(container, Place::Elements, |ty| match ty {
            Type::List(element) | Type::Map(_, element) => element,
            _ => TypeId::UNKNOWN,
        })
    }

    pub fn keys(&mut self, container: Value) -> Value {
        self.contained(container, Place::Keys, |ty| {
            if let Type::Map(key, _) = ty {
                key
            } else {
                TypeId::UNKNOWN
            }
        })
    }

    fn contained(
        &mut self,
        container: Value,
        place: fn(ObjectId) -> Place<'a>,
        part: fn(Type<'a>) -> TypeId,
    ) -> Value {
        let container = self.dereference(container);
        self.map(container, |this, atom| {
            let ty = this.type_of(atom);
            let ty = this.world.underlying(ty);
            let found = match atom {
                Atom::Object(id) => {
                    let (own, contents) = (this.read(place(id)), this.read(Place::Contents(id)));
                    let more = this.visit(atom, "[]", |this| this.contained(contents, place, part));
                    this.values.join(own, more)
                }
                Atom::Nil(_) => Value::EMPTY,
                Atom::Foreign => Value::FOREIGN,
                _ => {
                    let of_any = this.read(Place::AnyElement(ty));
                    let is_element = matches!(place(ObjectId(0)), Place::Elements(_));
                    let known = if is_element { of_any } else { Value::EMPTY };
                    this.values
                        .join(known, Value::UNKNOWN.tainted(container.taint))
                }
            };
            if found.is_empty() {
                found
            } else {
                this.coerce(found, part(this.world.ty(ty)))
            }
        })
    }

    /// Evaluates `container[key] = value`.
    pub fn store_element(&mut self, container: Value, key: Value, value: Value) {
        for id in self.objects(container) {
            self.write(Place::Elements(id), value);
            let ty = self.world.underlying(self.type_of_object(id));
            if !matches!(self.world.ty(ty), Type::List(_)) {
                self.write(Place::Keys(id), key);
                self.write(Place::Entry(id, self.values.string(key)), value);
            }
        }
    }
}
