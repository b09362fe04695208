//! Composite literals and zero values.

use super::evaluator::Evaluator;
use super::heap::Place;
use super::hooks::{LiteralEntry, Models};
use super::site::{CallSite, SiteId};
use super::types::Type;
use super::value::{Atom, ObjectId, TypeId, Value};
use crate::checker::needs::go::syntax::ir::{Composite, Expr};

/// A library's type whose name ends like this is assumed to be an interface, and so starts as nil.
const INTERFACE_SUFFIXES: &[&str] = &[
    "Interface",
    "Client",
    "Object",
    "List",
    "Factory",
    "Cache",
    "Context",
    "Cluster",
    "er",
    "Func",
];

impl<'a, M: Models<'a>> Evaluator<'a, M> {
    /// Evaluates a literal. `implied` is its type if it names none, as inside another literal.
    pub(super) fn eval_literal(&mut self, literal: &'a Composite, implied: TypeId) -> Value {
        let ty = match &literal.ty {
            Some(ty) => self.eval_type(ty),
            None => implied,
        };
        let ty = self.symbols.without_pointers(ty);
        let site = CallSite {
            id: SiteId::of(literal),
            line: literal.line,
            ..CallSite::default()
        };
        self.frame.line = literal.line;
        let id = self.allocate(site.id, ty);
        if let Some(Expr::Index(_, type_arguments)) = &literal.ty {
            for (position, argument) in type_arguments.iter().enumerate() {
                let argument = self.type_value(argument);
                self.initialize(Place::TypeArgument(id, position), argument);
            }
        }
        let object = self.values.of_object(id);
        let entries = match self.symbols.underlying_type(ty) {
            Type::List(element) => self.eval_entries(literal, TypeId::UNKNOWN, element),
            Type::Map(key, element) => self.eval_entries(literal, key, element),
            _ => self.eval_fields(literal, object, ty),
        };
        self.initialize_entries(id, &entries);
        M::literal(self, id, &entries, &site).unwrap_or(object)
    }

    fn eval_entries(
        &mut self,
        literal: &'a Composite,
        key_type: TypeId,
        element_type: TypeId,
    ) -> Vec<LiteralEntry> {
        let mut entries = Vec::new();
        for element in &literal.elements {
            let value = self.eval_element(&element.value, element_type);
            let key = element
                .key
                .as_ref()
                .map(|key| self.eval_element(key, key_type));
            entries.push(LiteralEntry { key, value });
        }
        entries
    }

    /// Sets the fields of a struct, and returns the elements whose field has no known name.
    fn eval_fields(
        &mut self,
        literal: &'a Composite,
        object: Value,
        ty: TypeId,
    ) -> Vec<LiteralEntry> {
        let declared = self
            .symbols
            .fields(ty)
            .map(|fields| fields.node)
            .unwrap_or_default();
        let mut unnamed = Vec::new();
        for (position, element) in literal.elements.iter().enumerate() {
            let value = self.eval_element(&element.value, TypeId::UNKNOWN);
            if let Some(name) = &element.field {
                self.initialize_field(object, name, value);
            } else if let Some(field) = declared.get(position) {
                self.initialize_field(object, &field.name, value);
            } else {
                let key = element
                    .key
                    .as_ref()
                    .map(|key| self.eval_element(key, TypeId::UNKNOWN));
                unnamed.push(LiteralEntry { key, value });
            }
        }
        unnamed
    }

    fn eval_element(&mut self, expr: &'a Expr, ty: TypeId) -> Value {
        match expr {
            Expr::Composite(literal) => self.eval_literal(literal, ty),
            _ => self.eval(expr),
        }
    }

    fn initialize_entries(&mut self, id: ObjectId, entries: &[LiteralEntry]) {
        let elements = self.union(entries.iter().map(|entry| entry.value).collect());
        let keys = self.union(entries.iter().filter_map(|entry| entry.key).collect());
        if !elements.is_empty() {
            self.initialize(Place::Elements(id), elements);
            self.initialize(Place::Keys(id), keys);
        }
        for entry in entries {
            if let Some(key) = entry.key {
                self.initialize(Place::Entry(id, self.values.string(key)), entry.value);
            }
        }
    }

    /// The zero value of the type that `expr` names, as in `var x T`.
    pub(super) fn zero_value(&mut self, expr: &'a Expr) -> Value {
        let ty = self.eval_type(expr);
        let underlying = self.symbols.underlying(ty);
        let Type::Named(symbol) = self.symbols.ty(underlying) else {
            return self.zero_constant(ty);
        };
        if self.symbols.is_interface(underlying) {
            return self.zero_constant(ty);
        }
        if self.symbols.has_source(underlying) {
            return self.new_object(SiteId::of(expr), ty);
        }
        let is_named_like_interface = INTERFACE_SUFFIXES
            .iter()
            .any(|suffix| symbol.name.ends_with(suffix));
        if is_named_like_interface && !M::is_api_type(self, ty) {
            return self.zero_constant(ty);
        }
        // Without its source, the type may be a struct or an interface.
        let object = self.new_object(SiteId::of(expr), ty);
        self.values.join(object, Value::NIL)
    }

    /// The zero value of a type that is not a struct.
    pub(super) fn zero_constant(&mut self, ty: TypeId) -> Value {
        let zero = match self.symbols.underlying_type(ty) {
            Type::Bool => Atom::Bool(false),
            Type::Str => Atom::Str(""),
            Type::Int => Atom::Int(0),
            Type::Unknown => Atom::ANY,
            _ => Atom::Nil(ty),
        };
        self.values.one(zero)
    }
}
