//! Expressions and literals.

use super::contexts::Closure;
use super::value::{Atom, ObjectId, Symbol, Taint, TypeId, Value};
use super::{In, Machine, Place, Type};
use crate::checker::needs::go::syntax::ir::{Composite, Expr, Operator};

/// Endings of the names of library types that are interfaces, and so start as nil.
const INTERFACE_ENDINGS: &[&str] = &[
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

fn address<T>(node: &T) -> usize {
    std::ptr::from_ref(node).addr()
}

impl<'a> Machine<'a> {
    pub(super) fn eval(&mut self, expr: &'a Expr) -> Value {
        self.steps += 1;
        self.nesting += 1;
        let value = self.value_of(expr);
        self.nesting -= 1;
        value
    }

    fn value_of(&mut self, expr: &'a Expr) -> Value {
        match expr {
            Expr::Unknown => Value::UNKNOWN,
            Expr::Nil => Value::NIL,
            Expr::Bool(truth) => Value::of_bool(*truth),
            Expr::Int(number) => self.values.one(Atom::Int(*number)),
            Expr::Str(text) => self.values.one(Atom::Str(text)),
            Expr::Local(local) => self.local(*local),
            Expr::Global(_) | Expr::Select(..) => {
                match (self.world.symbol(expr, self.frame.file), expr) {
                    (Some(symbol), _) => self.global(symbol),
                    (None, Expr::Select(base, name)) => {
                        let base = self.eval(base);
                        self.select(base, name)
                    }
                    _ => Value::UNKNOWN,
                }
            }
            Expr::Index(base, indexes) => self.index(base, indexes).0,
            Expr::Call(call) => self
                .call(call)
                .first()
                .map_or(Value::UNKNOWN, |first| first.or(Value::UNKNOWN)),
            Expr::Composite(literal) => self.composite(literal, TypeId::UNKNOWN),
            Expr::Function(function) => self.closure(Closure {
                function: In(function, self.frame.file),
                parent: Some(self.frame.context),
                type_arguments: &[],
                origin: Some(self.here()),
            }),
            Expr::Address(target) => self.address_of(target),
            Expr::Star(pointer) => {
                let pointer = self.eval(pointer);
                self.dereference(pointer)
            }
            Expr::Not(operand) => {
                let operand = self.eval(operand);
                self.values
                    .truth(operand)
                    .map_or(Value::UNKNOWN, |truth| Value::of_bool(!truth))
                    .tainted(operand.taint)
            }
            Expr::Receive(channel) => {
                let channel = self.eval(channel);
                self.elements(channel).or(Value::UNKNOWN)
            }
            Expr::Binary(operator @ (Operator::And | Operator::Or), operands) => {
                self.logical(*operator, operands)
            }
            Expr::Binary(operator, operands) => {
                let (left, right) = (self.eval(&operands[0]), self.eval(&operands[1]));
                self.binary(*operator, left, right)
            }
            Expr::Failed(error) => match self.eval(error) {
                Value::NO_ERROR => Value::FALSE,
                error => Value::UNKNOWN.tainted(error.taint.only(Taint::DISCOVERY)),
            },
            Expr::Assert(pair) => {
                let subject = self.eval(&pair[0]);
                self.assert(subject, &pair[1]).0
            }
            Expr::Zero(ty) => self.zero_of(ty),
            Expr::Typed(pair) => {
                let (value, ty) = (self.eval(&pair[0]), self.type_in_frame(&pair[1]));
                self.coerce(value, ty)
            }
            Expr::ListType(_) | Expr::MapType(_) | Expr::FuncType => {
                let ty = self.type_in_frame(expr);
                self.values.one(Atom::Type(ty))
            }
        }
    }

    /// The `count` values that `exprs` give: one each, or all from a single one.
    pub(super) fn eval_all(&mut self, exprs: &'a [Expr], count: usize) -> Vec<Value> {
        let mut values = match exprs {
            [Expr::Call(call)] => self.call(call),
            [Expr::Index(base, indexes)] if count == 2 => {
                <[_; 2]>::from(self.index(base, indexes)).to_vec()
            }
            [Expr::Assert(pair)] if count == 2 => {
                let subject = self.eval(&pair[0]);
                <[_; 2]>::from(self.assert(subject, &pair[1])).to_vec()
            }
            _ => exprs.iter().map(|expr| self.eval(expr)).collect(),
        };
        let rest = Value::UNKNOWN.tainted(
            values
                .first()
                .map_or(Taint::NONE, |first| self.values.doubt(*first)),
        );
        values.resize(count, rest);
        values
            .iter_mut()
            .for_each(|value| *value = value.or(Value::UNKNOWN));
        values
    }

    pub(super) fn is_command_line(&self, expr: &'a Expr) -> bool {
        self.world.symbol(expr, self.frame.file)
            == Some(Symbol {
                package: "os",
                name: "Args",
            })
    }

    /// Evaluates `base[indexes]`, and whether the key is present.
    fn index(&mut self, base: &'a Expr, indexes: &'a [Expr]) -> (Value, Value) {
        if let [Expr::Int(position)] = indexes
            && self.is_command_line(base)
        {
            return (self.command_word(*position), Value::UNKNOWN);
        }
        let base = self.eval(base);
        match self.values.atoms(base) {
            [Atom::Function(id)] => {
                let types: Vec<_> = indexes.iter().map(|index| self.type_value(index)).collect();
                let type_arguments = self.values.arena.alloc_slice_copy(&types);
                return (
                    self.closure(Closure {
                        type_arguments,
                        ..self.contexts.closures[id.index()]
                    }),
                    Value::UNKNOWN,
                );
            }
            [Atom::Type(_) | Atom::External(_)] => return (base, Value::UNKNOWN),
            _ => {}
        }
        let key = indexes.first().map_or(Value::UNKNOWN, |key| self.eval(key));
        let found = self.map(base, |this, atom| match atom {
            Atom::Object(id) if let Some(entries) = this.entries(id, key) => entries,
            _ => {
                let container = this.values.one(atom).tainted(base.taint);
                this.elements(container)
            }
        });
        // The key may be absent, so what was found is not the only outcome.
        let is_constant = matches!(
            self.values.atoms(found).last(),
            Some(Atom::Bool(_) | Atom::Int(_) | Atom::Str(_))
        );
        let value = self.values.join(
            found,
            if is_constant || found.is_empty() {
                Value::UNKNOWN
            } else {
                Value::NIL
            },
        );
        let taint = self.values.doubt(key) | self.values.doubt(base) | self.keys(base).taint;
        (
            value.tainted(taint),
            Value::UNKNOWN.tainted(taint | found.taint),
        )
    }

    /// What a map holds under `key`, if that is known well enough to leave the rest out.
    fn entries(&mut self, map: ObjectId, key: Value) -> Option<Value> {
        let keys = self.values.strings(key);
        if keys.is_empty() || !self.read(Place::Contents(map)).is_empty() {
            return None;
        }
        let named: Vec<_> = keys
            .iter()
            .map(|key| self.read(Place::Entry(map, Some(key))))
            .collect();
        let named = self.union(named.into_iter());
        // Programs that share a table of constructors each use the entry that they name.
        let is_own_entry = self.library.invocation.has_siblings
            && matches!(self.values.atoms(named), [Atom::Function(_), ..]);
        let other = self.read(Place::Entry(map, None));
        (keys.len() == self.values.atoms(key).len() || is_own_entry)
            .then(|| self.values.join(named, other))
    }

    /// The type that `expr` writes, with the running function's type parameters filled in.
    pub(super) fn type_in_frame(&mut self, expr: &'a Expr) -> TypeId {
        match expr {
            Expr::Local(local) => {
                let bound = self.local(*local);
                if let [Atom::Type(ty)] = self.values.atoms(bound) {
                    *ty
                } else {
                    TypeId::UNKNOWN
                }
            }
            Expr::Star(target) if matches!(**target, Expr::Local(_)) => {
                let target = self.type_in_frame(target);
                self.world.intern(Type::Pointer(target))
            }
            _ => self.world.resolve(expr, self.frame.file),
        }
    }

    fn type_value(&mut self, expr: &'a Expr) -> Value {
        let ty = self.type_in_frame(expr);
        self.values.one(Atom::Type(ty))
    }

    /// Gives the declared type to the parts of a value that have none.
    pub fn coerce(&mut self, value: Value, ty: TypeId) -> Value {
        const UNTYPED: TypeId = TypeId::UNKNOWN;
        let atoms = self.values.atoms(value.or(Value::UNKNOWN));
        if ty == UNTYPED
            || !atoms
                .iter()
                .any(|atom| matches!(atom, Atom::Unknown(UNTYPED) | Atom::Nil(UNTYPED)))
        {
            return value.or(Value::UNKNOWN);
        }
        let typed = atoms.iter().map(|atom| match atom {
            Atom::Unknown(UNTYPED) => Atom::Unknown(self.world.pointee(ty)),
            Atom::Nil(UNTYPED) => Atom::Nil(ty),
            _ => *atom,
        });
        self.values.of(typed.collect()).tainted(value.taint)
    }

    pub fn zero_constant(&mut self, ty: TypeId) -> Value {
        let underlying = self.world.underlying(ty);
        self.values.one(match self.world.ty(underlying) {
            Type::Bool => Atom::Bool(false),
            Type::Str => Atom::Str(""),
            Type::Int => Atom::Int(0),
            Type::Unknown => Atom::Unknown(TypeId::UNKNOWN),
            _ => Atom::Nil(ty),
        })
    }

    pub(super) fn zero_of(&mut self, expr: &'a Expr) -> Value {
        let ty = self.type_in_frame(expr);
        let underlying = self.world.underlying(ty);
        let Type::Named(symbol) = self.world.ty(underlying) else {
            return self.zero_constant(ty);
        };
        let is_outside = self.world.declaration(underlying).is_none();
        let ends_as_interface = INTERFACE_ENDINGS
            .iter()
            .any(|ending| symbol.name.ends_with(ending));
        if self.world.is_interface(underlying)
            || (is_outside && ends_as_interface && !self.is_api_type(ty))
        {
            return self.zero_constant(ty);
        }
        let object = self.allocate(address(expr), ty);
        let object = self.object(object);
        if is_outside {
            self.values.join(object, Value::NIL)
        } else {
            object
        }
    }

    fn composite(&mut self, literal: &'a Composite, implied: TypeId) -> Value {
        let ty = literal
            .ty
            .as_ref()
            .map_or(implied, |ty| self.type_in_frame(ty));
        let ty = self.world.pointee(ty);
        let id = self.allocate(address(literal), ty);
        if let Some(Expr::Index(_, type_arguments)) = &literal.ty {
            for (position, argument) in type_arguments.iter().enumerate() {
                let argument = self.type_value(argument);
                self.initialize(Place::TypeArgument(id, position), argument);
            }
        }
        let (object, fields, underlying) = (
            self.object(id),
            self.world.fields(ty),
            self.world.underlying(ty),
        );
        let (key_type, element_type) = match self.world.ty(underlying) {
            Type::List(element) => (Some(TypeId::UNKNOWN), element),
            Type::Map(key, element) => (Some(key), element),
            _ => (None, TypeId::UNKNOWN),
        };
        let mut entries = Vec::new();
        for (position, element) in literal.elements.iter().enumerate() {
            let value = self.element(&element.value, element_type);
            let by_position = fields
                .and_then(|fields| fields.0.get(position))
                .map(|field| &field.name);
            match element
                .field
                .as_ref()
                .or(by_position)
                .filter(|_| key_type.is_none())
            {
                Some(name) => self.store(object, name, value, true),
                None => {
                    let key = element
                        .key
                        .as_ref()
                        .map(|key| self.element(key, key_type.unwrap_or_default()));
                    entries.push((key, value));
                }
            }
        }
        // Gathered first, since joining one at a time is quadratic in a long table.
        let elements = self.union(entries.iter().map(|(_, value)| *value));
        let keys = self.union(entries.iter().filter_map(|(key, _)| *key));
        if !elements.is_empty() {
            self.initialize(Place::Elements(id), elements);
            self.initialize(Place::Keys(id), keys);
        }
        for (key, value) in entries
            .iter()
            .filter_map(|(key, value)| Some(((*key)?, *value)))
        {
            self.initialize(Place::Entry(id, self.values.string(key)), value);
        }
        self.library_literal(id, literal, &entries)
            .unwrap_or(object)
    }

    pub fn union(&mut self, values: impl Iterator<Item = Value>) -> Value {
        let mut values: Vec<_> = values.collect();
        values.sort_unstable();
        values.dedup();
        if values.len() <= 3 {
            return values
                .into_iter()
                .fold(Value::EMPTY, |all, value| self.values.join(all, value));
        }
        let atoms: Vec<_> = values
            .iter()
            .flat_map(|value| self.values.atoms(*value))
            .copied()
            .collect();
        self.steps += atoms.len() as u64 / 4;
        self.values.of(atoms).tainted(
            values
                .iter()
                .fold(Taint::NONE, |taint, value| taint | value.taint),
        )
    }

    fn element(&mut self, expr: &'a Expr, ty: TypeId) -> Value {
        if let Expr::Composite(literal) = expr {
            self.composite(literal, ty)
        } else {
            self.eval(expr)
        }
    }
}
