//! What happens to the functions and objects that the program passes to code without source.

use rustc_hash::FxHashSet;

use super::evaluator::Evaluator;
use super::hooks::Models;
use super::site::{CallSite, SiteId};
use super::symbols::InFile;
use super::taint::Taint;
use super::value::{Atom, ObjectId, Value};
use crate::checker::needs::Doubt;

impl<'a, M: Models<'a>> Evaluator<'a, M> {
    /// Passes `value` to a library, which calls the functions in it and its well-known methods.
    pub fn escape(&mut self, value: Value, site: SiteId) {
        let site = CallSite::callback(site);
        let mut pending = vec![value];
        // Decoded documents can contain each other.
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            if self.is_exhausted() {
                return;
            }
            for &atom in self.values.atoms(value) {
                if atom.is_function() {
                    let function = self.values.one(atom);
                    self.call_value(function, &site);
                } else if let Atom::Object(id) = atom
                    && seen.insert(id)
                {
                    pending.extend(self.escape_object(id, &site));
                }
            }
        }
    }

    /// Calls an object's callbacks, and returns the values inside it that escape with it.
    fn escape_object(&mut self, id: ObjectId, site: &CallSite) -> Vec<Value> {
        let object = self.values.of_object(id);
        let ty = self.type_of_object(id);
        if self.symbols.has_source(ty) {
            for name in M::callback_methods(self, ty) {
                self.call_method(object, name, site);
            }
            return self.embedded_library_values(id);
        }
        let is_container = self.symbols.name_of(ty).is_none();
        if is_container {
            vec![self.elements(object)]
        } else {
            Vec::new()
        }
    }

    /// A struct that embeds a library's interface has the methods of the value in that field.
    fn embedded_library_values(&mut self, id: ObjectId) -> Vec<Value> {
        let mut values = Vec::new();
        let Some(fields) = self.symbols.fields(self.type_of_object(id)) else {
            return values;
        };
        for field in fields.node {
            if !field.embedded || field.tag.is_some() {
                continue;
            }
            let ty = self.symbols.resolve(&field.ty, fields.file);
            if !self.symbols.has_source(ty) {
                values.push(self.load_field(
                    Atom::Object(id),
                    InFile::new(field, fields.file),
                    Taint::NONE,
                ));
            }
        }
        values
    }

    pub fn escape_arguments(&mut self, site: &CallSite) {
        for argument in &site.arguments {
            self.escape(*argument, site.id);
        }
    }

    /// Like [`Self::escape`], for the functions in `value` and none of its objects.
    pub fn escape_functions(&mut self, value: Value, site: SiteId) {
        for &atom in self.values.atoms(value) {
            if atom.is_function() {
                let function = self.values.one(atom);
                self.escape(function, site);
            }
        }
    }

    /// Calls the functions that did not fit in a value, and returns whether there were any.
    pub(super) fn call_dropped_functions(&mut self) -> bool {
        let dropped = self.values.take_dropped_functions();
        for &id in &dropped {
            let function = self.values.one(Atom::Function(id));
            self.with_doubts(Doubt::TooManyFunctions, |eval| {
                eval.escape(function, SiteId(id.index()))
            });
        }
        !dropped.is_empty()
    }
}
