//! What happens to the functions and objects that the program hands to code that is not read.

use crate::checker::needs::Doubt;
use rustc_hash::FxHashSet;

use super::value::{Atom, Taint, TypeId, Value};
use super::{In, Machine, Site};

impl<'a> Machine<'a> {
    /// Hands `value` to code that is not read, which may call it or its well-known methods.
    pub fn release(&mut self, value: Value, site: usize) {
        let site = Site::callback(site);
        let mut waiting = vec![value];
        // Decoded documents nest, and hold each other.
        let mut seen = FxHashSet::default();
        while let Some(value) = waiting.pop().filter(|_| !self.is_exhausted()) {
            for &atom in self.values.atoms(value) {
                match atom {
                    Atom::Function(_) | Atom::Method(..) => {
                        let function = self.values.one(atom);
                        self.invoke(function, &site);
                    }
                    Atom::Object(id) if seen.insert(id) => {
                        let (object, ty) = (self.object(id), self.type_of_object(id));
                        if self.world.declaration(ty).is_some() {
                            for name in self.callbacks(ty) {
                                self.call_method(object, name, &site);
                            }
                            waiting.extend(self.embedded_from_outside(atom));
                        } else if self.world.name_of(ty).is_none() {
                            waiting.push(self.elements(object));
                        }
                    }
                    _ => {}
                }
            }
        }
    }

    /// A struct that embeds a library's interface has the methods of whatever fills it.
    fn embedded_from_outside(&mut self, atom: Atom<'a>) -> Vec<Value> {
        let Some(In(fields, file)) = self.world.fields(self.type_of(atom)) else {
            return Vec::new();
        };
        let mut values = Vec::new();
        for field in fields
            .iter()
            .filter(|field| field.embedded && field.tag.is_none())
        {
            let ty = self.world.resolve(&field.ty, file);
            if self.world.declaration(ty).is_none() {
                values.push(self.load(atom, In(field, file), Taint::NONE));
            }
        }
        values
    }

    /// Releases the functions in `value`, and none of its objects.
    pub fn release_functions(&mut self, value: Value, site: usize) {
        for &atom in self.values.atoms(value) {
            if matches!(atom, Atom::Function(_) | Atom::Method(..)) {
                let function = self.values.one(atom);
                self.release(function, site);
            }
        }
    }

    /// Calls the functions that were dropped from values that had grown too large.
    pub(super) fn release_dropped(&mut self) -> bool {
        let dropped = self.values.take_dropped();
        for &id in &dropped {
            let function = self.values.one(Atom::Function(id));
            self.at_most(Doubt::TooManyFunctions.into(), |this| {
                this.release(function, id.index())
            });
        }
        !dropped.is_empty()
    }

    /// Whether a method of this type takes a controller-runtime manager, as those that set controllers up do.
    pub fn takes_manager(&mut self, ty: TypeId, name: &'a str) -> bool {
        let super::world::Member::Method(method) = self.world.member(ty, name) else {
            return false;
        };
        method.0.parameters.iter().skip(1).any(|parameter| {
            let ty = self.world.resolve(&parameter.ty, method.1);
            self.world
                .name_of(ty)
                .is_some_and(|ty| ty.name == "Manager" && ty.package.contains("controller-runtime"))
        })
    }
}
