//! Variables, assignment, and the `&` operator.

use super::closures::Closure;
use super::evaluator::Evaluator;
use super::heap::Place;
use super::hooks::Models;
use super::members::Member;
use super::symbols::{Declared, InFile};
use super::taint::Taint;
use super::types::Type;
use super::value::{Atom, CellId, FileId, Symbol, TypeId, Value};
use crate::checker::needs::go::syntax::ir::{Expr, Local, Stmt};

impl<'a, M: Models<'a>> Evaluator<'a, M> {
    pub(super) fn declare(&mut self, slot: u32, value: Value) {
        if self.frame.is_shared(slot) {
            self.initialize(Place::Variable(self.frame.context, slot), value);
        } else {
            self.frame.locals[slot as usize] = value;
        }
    }

    pub(super) fn local(&mut self, local: Local) -> Value {
        let value = match self.cell_of_local(local) {
            Some(cell) => self.read_cell(cell),
            None => self.frame.local(local.slot),
        };
        value.or(Value::UNKNOWN)
    }

    /// The cell of a local variable, if it lives on the heap.
    fn cell_of_local(&mut self, local: Local) -> Option<CellId> {
        if local.up == 0 && !self.frame.is_shared(local.slot) {
            return None;
        }
        let mut context = self.frame.context;
        for _ in 0..local.up {
            context = self.contexts[context].parent?;
        }
        Some(self.heap.cell(Place::Variable(context, local.slot)))
    }

    /// The value of a package-level name.
    pub fn global(&mut self, symbol: Symbol<'a>) -> Value {
        match self.symbols.declared(symbol) {
            Some(Declared::Function(function)) => self.function_value(Closure::top_level(function)),
            Some(Declared::Type(_)) => {
                let ty = self.symbols.named_type(symbol.package, symbol.name);
                self.values.one(Atom::Type(ty))
            }
            Some(Declared::Global { .. }) => match self.cell_of_global(symbol) {
                Some(cell) => self.read_cell(cell).or(Value::UNKNOWN),
                None => Value::UNKNOWN,
            },
            None => {
                if let Some(value) = M::constant(self, symbol) {
                    return value;
                }
                let symbol = self.symbols.intern_symbol(symbol, self.values.arena);
                self.values.one(Atom::External(symbol))
            }
        }
    }

    /// The cell of a package-level variable or constant, with its initial value evaluated.
    fn cell_of_global(&mut self, symbol: Symbol<'a>) -> Option<CellId> {
        let Declared::Global { global, position } = self.symbols.declared(symbol)? else {
            return None;
        };
        let initializer = &global.node.initializer;
        let initial = if self.is_set_by_linker(symbol, global.file) {
            Value::UNKNOWN_SETTING
        } else if let [Stmt::Return { values, .. }] = &initializer.body[..]
            && let [Expr::Str(text)] = &values[..]
        {
            // Most are string constants, which need no context of their own.
            self.values.of_str(text)
        } else {
            let results = self.call_without_arguments(InFile::new(initializer, global.file));
            results.get(position).copied().unwrap_or_default()
        };
        let place = Place::Global(self.symbols.intern_symbol(symbol, self.values.arena));
        self.initialize(place, initial);
        Some(self.heap.cell(place))
    }

    fn is_set_by_linker(&self, symbol: Symbol<'a>, file: FileId) -> bool {
        let package = &*self.symbols.source(file).file.package;
        let variables = self.invocation.linked_variables.get(package);
        variables.is_some_and(|names| names.contains(symbol.name))
    }

    /// The cell of `expr`, if it is a variable that lives on the heap.
    fn cell_of_variable(&mut self, expr: &'a Expr) -> Option<CellId> {
        if let Expr::Local(local) = expr {
            return self.cell_of_local(*local);
        }
        let symbol = self.symbols.symbol(expr, self.frame.file)?;
        self.cell_of_global(symbol)
    }

    pub(super) fn assign(&mut self, target: &'a Expr, value: Value) {
        if let Some(cell) = self.cell_of_variable(target) {
            self.assign_cell(cell, value);
            return;
        }
        match target {
            Expr::Local(local) => self.assign_local(local.slot, value),
            Expr::Select(base, name) => {
                if let Some(config) = self.config_given_credentials(base, name, value) {
                    self.assign(config, Value::FOREIGN);
                } else {
                    let base = self.eval_for_writing(base);
                    self.store_field(base, name, value);
                }
            }
            Expr::Index(base, indexes) => {
                let base = self.eval_for_writing(base);
                let key = self.eval_key(indexes);
                self.store_element(base, key, value);
            }
            Expr::Star(pointer) => {
                let pointer = self.eval(pointer);
                self.store_through(pointer, value);
            }
            _ => {}
        }
    }

    fn assign_local(&mut self, slot: u32, value: Value) {
        // An unknown value still has the variable's type.
        let ty = self.type_of_first_atom(self.frame.local(slot));
        let value = self.with_type(value, ty);
        if let Some(local) = self.frame.locals.get_mut(slot as usize) {
            *local = value;
        }
    }

    /// The variable with a client's configuration that `base.name = value` gives other credentials.
    fn config_given_credentials(
        &mut self,
        base: &'a Expr,
        name: &str,
        value: Value,
    ) -> Option<&'a Expr> {
        let (config, field) = match base {
            Expr::Select(config, field) if &**field == "Impersonate" => match name {
                "UserName" => (&**config, "Impersonate.UserName"),
                _ => (&**config, "Impersonate"),
            },
            Expr::Select(config, field) if &**field == "TLSClientConfig" => (&**config, name),
            _ => (base, name),
        };
        let Expr::Local(local) = config else {
            return None;
        };
        let current = self.local(*local);
        M::replaces_credentials(self, current, field, value).then_some(config)
    }

    /// Evaluates the `a.b` of `a.b.c = value`, and makes the nested structs that do not exist yet.
    fn eval_for_writing(&mut self, expr: &'a Expr) -> Value {
        let Some((base, name)) = self.as_field_selector(expr) else {
            return self.eval(expr);
        };
        let base = self.eval_for_writing(base);
        let mut value = self.select(base, name);
        if !self.objects(value).is_empty() {
            return value;
        }
        let ty = self.type_of_first_atom(value);
        for owner in self.objects(base) {
            let nested = self.nested_struct(owner, name, ty);
            self.initialize(Place::Field(owner, name), nested);
            value = self.values.join(value, nested);
        }
        value
    }

    /// The two sides of `base.name`, unless `base` is a package.
    fn as_field_selector(&self, expr: &'a Expr) -> Option<(&'a Expr, &'a str)> {
        match expr {
            Expr::Select(base, name) if self.symbols.symbol(expr, self.frame.file).is_none() => {
                Some((base, name))
            }
            _ => None,
        }
    }

    fn type_of_first_atom(&self, value: Value) -> TypeId {
        match self.values.atoms(value).first() {
            Some(atom) => self.type_of(*atom),
            None => TypeId::UNKNOWN,
        }
    }

    /// Evaluates `&target`.
    pub(super) fn address_of(&mut self, target: &'a Expr) -> Value {
        if let Some(cell) = self.cell_of_variable(target) {
            let value = self.read_cell(cell);
            return self.pointer_to_cells(&[cell], value);
        }
        let Some((base, name)) = self.as_field_selector(target) else {
            return self.eval(target);
        };
        let base = self.eval_for_writing(base);
        let value = self.select(base, name);
        let cells = self.cells_of_field(base, name);
        self.pointer_to_cells(&cells, value)
    }

    /// A pointer to `cells`, which hold `value`. A pointer to a struct is the struct itself.
    fn pointer_to_cells(&mut self, cells: &[CellId], value: Value) -> Value {
        let atoms = self.values.atoms(value);
        if cells.is_empty() || atoms.iter().any(|atom| self.is_struct(*atom)) {
            return value;
        }
        self.values
            .of(cells.iter().copied().map(Atom::Pointer).collect())
    }

    fn is_struct(&mut self, atom: Atom<'a>) -> bool {
        match atom {
            Atom::Object(_) | Atom::Unknown(_) => matches!(
                self.symbols.underlying_type(self.type_of(atom)),
                Type::Named(_)
            ),
            Atom::Handle(_) | Atom::Foreign => true,
            _ => false,
        }
    }

    fn cells_of_field(&mut self, base: Value, name: &'a str) -> Vec<CellId> {
        let mut cells = Vec::new();
        for id in self.objects(base) {
            let owner = Atom::Object(id);
            if let Member::Promoted(field) = self.symbols.member(self.type_of_object(id), name) {
                let embedded = self.load_field(owner, field, Taint::NONE);
                cells.extend(
                    self.unless_visiting(owner, name, |eval| eval.cells_of_field(embedded, name)),
                );
                continue;
            }
            let cell = self.heap.cell(Place::Field(id, name));
            if self.read_cell(cell).is_empty() {
                // A read through the pointer must see the field's default.
                let object = self.values.one(owner);
                let default = self.select(object, name);
                self.initialize(Place::Field(id, name), default);
            }
            cells.push(cell);
        }
        cells
    }
}
