//! Variables, and the other places that can be assigned to or pointed at.

use super::contexts::Closure;
use super::value::{Atom, CellId, Symbol, Taint, TypeId, Value};
use super::world::Member;
use super::{Declared, In, Machine, Place, Type};
use crate::checker::needs::go::syntax::ir::{Expr, Local, Stmt};

impl<'a> Machine<'a> {
    fn shared_cell(&mut self, Local { up, slot }: Local) -> Option<CellId> {
        if up == 0 && !self.frame.function.shared[slot as usize] {
            return None;
        }
        let context = (0..up).try_fold(self.frame.context, |id, _| {
            self.contexts.all[id.index()].parent
        })?;
        Some(self.cell(Place::Variable(context, slot)))
    }

    pub(super) fn local(&mut self, local: Local) -> Value {
        match self.shared_cell(local) {
            Some(cell) => self.read_cell(cell, Value::EMPTY),
            None => self
                .frame
                .locals
                .get(local.slot as usize)
                .copied()
                .unwrap_or_default(),
        }
        .or(Value::UNKNOWN)
    }

    pub fn global(&mut self, symbol: Symbol<'a>) -> Value {
        match self.world.declared(symbol) {
            Some(Declared::Function(function)) => self.closure(Closure {
                function,
                parent: None,
                type_arguments: &[],
                origin: None,
            }),
            Some(Declared::Type(_)) => {
                let ty = self.world.named(symbol.package, symbol.name);
                self.values.one(Atom::Type(ty))
            }
            Some(Declared::Global(..)) => {
                let cell = self.global_cell(symbol);
                cell.map_or(Value::UNKNOWN, |cell| {
                    self.read_cell(cell, Value::EMPTY).or(Value::UNKNOWN)
                })
            }
            None => self.library_constant(symbol).unwrap_or_else(|| {
                let symbol = self.world.keep(symbol, self.values.arena);
                self.values.one(Atom::External(symbol))
            }),
        }
    }

    fn global_cell(&mut self, symbol: Symbol<'a>) -> Option<CellId> {
        let Declared::Global(In(global, file), position) = self.world.declared(symbol)? else {
            return None;
        };
        let initial = match &global.initializer.body[..] {
            [Stmt::Return { values, .. }] if let [Expr::Str(text)] = &values[..] => {
                self.values.one(Atom::Str(text))
            }
            _ => self
                .call_plain(In(&global.initializer, file))
                .get(position)
                .copied()
                .unwrap_or_default(),
        };
        let place = Place::Global(self.world.keep(symbol, self.values.arena));
        self.initialize(place, initial);
        Some(self.cell(place))
    }

    /// The cell of a variable that more than the running function can reach.
    fn variable_cell(&mut self, expr: &'a Expr) -> Option<CellId> {
        match expr {
            Expr::Local(local) => self.shared_cell(*local),
            _ => self
                .world
                .symbol(expr, self.frame.file)
                .and_then(|symbol| self.global_cell(symbol)),
        }
    }

    pub(super) fn assign(&mut self, target: &'a Expr, value: Value) {
        if let Some(cell) = self.variable_cell(target) {
            return self.write_cell(cell, value, true);
        }
        match target {
            Expr::Local(local) => {
                // An unknown value is still of the variable's type.
                let old = self
                    .frame
                    .locals
                    .get(local.slot as usize)
                    .copied()
                    .unwrap_or_default();
                let ty = self
                    .values
                    .atoms(old)
                    .first()
                    .map_or(TypeId::UNKNOWN, |atom| self.type_of(*atom));
                let value = self.coerce(value, ty);
                self.frame
                    .locals
                    .get_mut(local.slot as usize)
                    .into_iter()
                    .for_each(|slot| *slot = value);
            }
            Expr::Select(base, name) => {
                if let Some(config) = self.given_credentials(base, name, value) {
                    return self.assign(config, Value::FOREIGN);
                }
                let base = self.container(base);
                self.store(base, name, value, false);
            }
            Expr::Index(base, indexes) => {
                let base = self.container(base);
                let key = indexes.first().map_or(Value::UNKNOWN, |key| self.eval(key));
                self.store_element(base, key, value);
            }
            Expr::Star(pointer) => {
                let pointer = self.eval(pointer);
                self.store_through(pointer, value);
            }
            _ => {}
        }
    }

    /// The variable with a client's configuration that `base.name = value` turns into another identity's.
    fn given_credentials(&mut self, base: &'a Expr, name: &str, value: Value) -> Option<&'a Expr> {
        let (config, field) = match base {
            Expr::Select(config, field)
                if matches!(&**field, "Impersonate" | "TLSClientConfig") =>
            {
                (
                    &**config,
                    if &**field == "Impersonate" {
                        &**field
                    } else {
                        name
                    },
                )
            }
            _ => (base, name),
        };
        let Expr::Local(local) = config else {
            return None;
        };
        let current = self.local(*local);
        self.replaces_credentials(current, field, value)
            .then_some(config)
    }

    /// Evaluates `*pointer = value`.
    pub fn store_through(&mut self, pointer: Value, value: Value) {
        for atom in self.values.atoms(pointer) {
            match *atom {
                Atom::Pointer(cell) => self.write_cell(cell, value, true),
                Atom::Object(id) => self.write(Place::Contents(id), value),
                _ => {}
            }
        }
    }

    /// Evaluates something that is about to be written into, making the nested structs that
    /// nothing has written yet.
    fn container(&mut self, expr: &'a Expr) -> Value {
        let (Expr::Select(base, name), None) = (expr, self.world.symbol(expr, self.frame.file))
        else {
            return self.eval(expr);
        };
        let base = self.container(base);
        let value = self.select(base, name);
        if !self.objects(value).is_empty() {
            return value;
        }
        let ty = self
            .values
            .atoms(value)
            .first()
            .map_or(TypeId::UNKNOWN, |atom| self.type_of(*atom));
        self.objects(base).into_iter().fold(value, |all, owner| {
            let part = self.part(owner, name, ty);
            self.initialize(Place::Field(owner, name), part);
            self.values.join(all, part)
        })
    }

    pub(super) fn address_of(&mut self, target: &'a Expr) -> Value {
        let is_struct = |this: &mut Self, atom: Atom<'a>| {
            let ty = this.world.underlying(this.type_of(atom));
            match atom {
                Atom::Object(_) | Atom::Unknown(_) => matches!(this.world.ty(ty), Type::Named(_)),
                _ => matches!(atom, Atom::Api(_) | Atom::Foreign),
            }
        };
        let (value, cells) = match (self.variable_cell(target), target) {
            (Some(cell), _) => (self.read_cell(cell, Value::EMPTY), vec![cell]),
            (None, Expr::Select(base, name))
                if self.world.symbol(target, self.frame.file).is_none() =>
            {
                let base = self.container(base);
                (self.select(base, name), self.field_cells(base, name))
            }
            _ => return self.eval(target),
        };
        if cells.is_empty()
            || self
                .values
                .atoms(value)
                .iter()
                .any(|atom| is_struct(self, *atom))
        {
            return value;
        }
        self.values
            .of(cells.into_iter().map(Atom::Pointer).collect())
    }

    fn field_cells(&mut self, base: Value, name: &'a str) -> Vec<CellId> {
        let mut cells = Vec::new();
        for id in self.objects(base) {
            let object = self.object(id);
            if let Member::Promoted(field) = self.world.member(self.type_of_object(id), name) {
                let embedded = self.load(Atom::Object(id), field, Taint::NONE);
                cells.extend(self.visit(Atom::Object(id), name, |this| {
                    this.field_cells(embedded, name)
                }));
            } else {
                let cell = self.cell(Place::Field(id, name));
                if self.read_cell(cell, Value::EMPTY).is_empty() {
                    let current = self.select(object, name);
                    self.initialize(Place::Field(id, name), current);
                }
                cells.push(cell);
            }
        }
        cells
    }
}
