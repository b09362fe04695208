//! Calls: of functions, methods and built-ins, and by libraries back into the program.

use super::contexts::Closure;
use super::statements::Flow;
use super::value::{Atom, Symbol, Taint, TypeId, Value};
use super::world::Member;
use super::{In, Machine, Origin, Place, Type};
use crate::checker::needs::go::syntax::ir::{Call, Expr, Field, Function};
use crate::checker::needs::{Doubt, Doubts};

/// One call, with its arguments evaluated.
#[derive(Clone, Default)]
pub struct Site {
    /// Tells it from the other calls in its function.
    pub id: usize,
    pub line: u32,
    pub arguments: Vec<Value>,
    pub spread: bool,
    /// A library makes the call later, with arguments of its own.
    pub deferred: bool,
}

impl Site {
    pub fn callback(id: usize) -> Self {
        Self {
            id,
            deferred: true,
            ..Self::default()
        }
    }

    pub fn argument(&self, position: usize) -> Value {
        self.arguments.get(position).copied().unwrap_or_default()
    }
}

impl<'a> Machine<'a> {
    pub(super) fn call(&mut self, call: &'a Call) -> Vec<Value> {
        let symbol = self.world.symbol(&call.function, self.frame.file);
        let (target, method) = match (&call.function, symbol) {
            (_, Some(Symbol { package: "", name })) => return self.built_in(name, call),
            (Expr::Select(receiver, name), None) => (self.eval(receiver), Some(&**name)),
            (function, _) => (self.eval(function), None),
        };
        let arguments = match &call.arguments[..] {
            [Expr::Call(inner)] => {
                let results = self.call(inner);
                if results.is_empty() {
                    vec![Value::UNKNOWN]
                } else {
                    results
                }
            }
            all => all.iter().map(|argument| self.eval(argument)).collect(),
        };
        let id = std::ptr::from_ref(call).addr();
        let site = Site {
            id,
            line: call.line,
            arguments,
            spread: call.spread,
            deferred: false,
        };
        self.frame.exit = None;
        let name = method
            .or(symbol.map(|symbol| symbol.name))
            .unwrap_or_default();
        if let Some(known) =
            self.feature_gate(symbol.map_or("", |symbol| symbol.package), name, &site)
        {
            return vec![known];
        }
        match method {
            Some(name) => self.call_method(target, name, &site),
            None => self.invoke(target, &site),
        }
    }

    /// Joins the results of calling each thing that `target` can be. Where configuration picks among
    /// several, or one is another cluster's, none is certain.
    fn dispatch(
        &mut self,
        target: Value,
        mut each: impl FnMut(&mut Self, Atom<'a>) -> Vec<Value>,
    ) -> Vec<Value> {
        let atoms = self.values.atoms(target);
        let doubts = if atoms.len() > 1 {
            target.taint.doubts()
                | Doubts::when(atoms.contains(&Atom::Foreign), Doubt::MaybeOtherCredentials)
        } else {
            Doubts::NONE
        };
        let mut all: Vec<Value> = Vec::new();
        for atom in atoms {
            self.steps += 4;

            let results = self.at_most(doubts, |this| each(this, *atom));
            self.join_results(&mut all, &results);
        }
        all
    }

    fn join_results(&mut self, all: &mut Vec<Value>, more: &[Value]) {
        all.resize(all.len().max(more.len()), Value::EMPTY);
        all.iter_mut()
            .zip(more)
            .for_each(|(all, more)| *all = self.values.join(*all, *more));
    }

    pub fn invoke(&mut self, function: Value, site: &Site) -> Vec<Value> {
        let function = self.dereference(function);
        self.dispatch(function, |this, atom| match atom {
            Atom::Function(id) => {
                this.call_function(this.contexts.closures[id.index()], None, site)
            }
            Atom::Method(receiver, name) => {
                this.visit(atom, name, |this| this.call_method(receiver, name, site))
            }
            Atom::Type(ty) => vec![this.convert(site.argument(0), ty)],
            Atom::External(symbol) => this.library_function(*symbol, site),
            Atom::Foreign => vec![Value::FOREIGN],
            _ => {
                site.arguments
                    .iter()
                    .for_each(|argument| this.release(*argument, site.id));
                vec![Value::UNKNOWN.tainted(function.taint)]
            }
        })
    }

    pub fn call_method(&mut self, receiver: Value, name: &'a str, site: &Site) -> Vec<Value> {
        let receiver = self.dereference(receiver);
        let is_known =
            |atom: &Atom<'_>| matches!(atom, Atom::Object(_) | Atom::Api(_) | Atom::Foreign);
        let has_known = self.values.atoms(receiver).iter().any(is_known);
        // Beside what may be another cluster's client, one that is known only by its type is most likely the same.
        let is_beside_foreign = self.values.atoms(receiver).contains(&Atom::Foreign)
            || (has_known && self.has_foreign_clients());
        let by_type = Doubts::when(is_beside_foreign, Doubt::ProbablyOtherCredentials);
        self.dispatch(receiver, |this, atom| {
            let ty = this.type_of(atom);
            match this.world.member(ty, name) {
                Member::Method(method) => {
                    this.call_on(atom, receiver.taint, method, this.origin(atom), site)
                }
                Member::Field(field) => {
                    let function = this.load(atom, field, receiver.taint);
                    this.invoke(function, site)
                }
                Member::Promoted(field) => this.call_embedded(atom, &[field], name, site),
                Member::Inherited(fields) if !this.is_api_type(ty) => {
                    this.call_embedded(atom, &fields, name, site)
                }
                Member::Abstract(In(results, file)) => {
                    let mut found = if has_known {
                        Vec::new()
                    } else {
                        this.call_implementations(ty, name, site)
                    };
                    if found.is_empty() && !has_known {
                        found = this.library_method(atom, receiver.taint, name, site);
                    }
                    found.resize(results.len(), Value::EMPTY);
                    for (value, result) in found.iter_mut().zip(results).filter(|_| !has_known) {
                        let ty = this.world.resolve(result, file);
                        *value = this.coerce(*value, ty);
                    }
                    found
                }
                Member::Outside(outside) if outside != ty && !matches!(atom, Atom::Object(_)) => {
                    this.at_most(by_type, |this| {
                        this.library_method(Atom::Unknown(outside), receiver.taint, name, site)
                    })
                }
                Member::None
                    if let Some(results) = this.call_untyped(atom, receiver.taint, name, site) =>
                {
                    results
                }
                _ if matches!(atom, Atom::Unknown(_)) => this.at_most(by_type, |this| {
                    this.library_method(atom, receiver.taint, name, site)
                }),
                _ => this.library_method(atom, receiver.taint, name, site),
            }
        })
    }

    pub fn origin(&self, atom: Atom<'a>) -> Option<Origin> {
        if let Atom::Object(id) = atom {
            Some(self.origin_of(id))
        } else {
            None
        }
    }

    fn call_embedded(
        &mut self,
        atom: Atom<'a>,
        fields: &[In<'a, Field>],
        name: &'a str,
        site: &Site,
    ) -> Vec<Value> {
        // Of many embedded clients, `Pods` belongs to `PodsGetter` alone.
        let own_getter = fields
            .iter()
            .find(|field| field.0.name.strip_suffix("Getter") == Some(name));
        let others = fields
            .iter()
            .filter(|field| fields.len() == 1 || !field.0.name.ends_with("Getter"));
        let mut all = Vec::new();
        for field in own_getter.map_or_else(|| others.collect(), |getter| vec![getter]) {
            let embedded = self.load(atom, *field, Taint::NONE);
            let results = self.visit(atom, name, |this| this.call_method(embedded, name, site));
            if all.first().is_none_or(|first| *first == Value::UNKNOWN) {
                all = results;
            }
        }
        all
    }

    /// Calls a method on an interface whose value was lost: on each type that the program makes.
    fn call_implementations(
        &mut self,
        interface: TypeId,
        name: &'a str,
        site: &Site,
    ) -> Vec<Value> {
        let mut all = Vec::new();
        for (owner, method) in self.world.methods_named(name) {
            let ty = self.world.named(owner.package, owner.name);
            if !self.world.implements(ty, interface) {
                continue;
            }
            let instance = self.read(Place::FirstInstance(ty));
            let instance = self.values.atoms(instance).first();
            // Parts of API objects are made by a decoder.
            if instance.is_some() || (self.world.fields(ty).is_some() && self.is_plain(ty)) {
                let origin = instance.and_then(|instance| self.origin(*instance));
                let call = |this: &mut Self| {
                    this.call_on(Atom::Unknown(ty), Taint::NONE, method, origin, site)
                };
                let results = self.at_most(Doubt::UnknownImplementation.into(), call);
                self.join_results(&mut all, &results);
            }
        }
        all
    }

    /// Calls a method on a value that carries no type: a constant or function of a named type, or an
    /// unknown one whose method only this package can have.
    fn call_untyped(
        &mut self,
        atom: Atom<'a>,
        taint: Taint,
        name: &'a str,
        site: &Site,
    ) -> Option<Vec<Value>> {
        let package = self.world.source(self.frame.file).package;
        let mut methods = self.world.methods_named(name);
        methods.retain(|(owner, _)| {
            let ty = self.world.named(owner.package, owner.name);
            let ty = self.world.underlying(ty);
            match (atom, self.world.ty(ty)) {
                (Atom::Unknown(TypeId::UNKNOWN), _) => {
                    owner.package == package && name.starts_with(char::is_lowercase)
                }
                (Atom::Str(_), Type::Str) | (Atom::Int(_), Type::Int) => true,
                (Atom::Function(_) | Atom::Method(..), Type::Function) => true,
                (Atom::Object(id), Type::List(_) | Type::Map(..)) => self.type_of_object(id) == ty,
                _ => false,
            }
        });
        let doubts = Doubts::when(methods.len() > 1, Doubt::UnknownImplementation);
        let mut all = None;
        for (owner, method) in methods {
            let ty = self.world.named(owner.package, owner.name);
            let atom = if let Atom::Unknown(_) = atom {
                Atom::Unknown(ty)
            } else {
                atom
            };
            let results =
                self.at_most(doubts, |this| this.call_on(atom, taint, method, None, site));
            self.join_results(all.get_or_insert_default(), &results);
        }
        all
    }

    fn call_on(
        &mut self,
        receiver: Atom<'a>,
        taint: Taint,
        function: In<'a, Function>,
        origin: Option<Origin>,
        site: &Site,
    ) -> Vec<Value> {
        let (mut type_arguments, mut taint) = (&[][..], taint);
        if let Atom::Object(id) = receiver {
            let positions = 0..function.0.type_parameters.len();
            let bound: Vec<_> = positions
                .map(|position| self.read(Place::TypeArgument(id, position)))
                .collect();
            (type_arguments, taint) = (self.values.arena.alloc_slice_copy(&bound), Taint::NONE);
        }
        self.call_function(
            Closure {
                function,
                parent: None,
                type_arguments,
                origin,
            },
            Some((receiver, taint)),
            site,
        )
    }

    fn call_function(
        &mut self,
        closure: Closure<'a>,
        receiver: Option<(Atom<'a>, Taint)>,
        site: &Site,
    ) -> Vec<Value> {
        let In(function, file) = closure.function;
        let receiver_value = receiver.map(|(atom, taint)| self.values.one(atom).tainted(taint));
        let mut arguments: Vec<_> = receiver_value
            .into_iter()
            .chain(site.arguments.iter().copied())
            .collect();
        let fixed = function.parameters.len().saturating_sub(1);
        if function.variadic && !site.spread && !site.deferred && arguments.len() >= fixed {
            let rest = self.union(arguments.split_off(fixed).into_iter());
            let list = function
                .parameters
                .last()
                .map(|last| self.world.resolve(&last.ty, file));
            let element = if let Some(Type::List(element)) = list.map(|ty| self.world.ty(ty)) {
                element
            } else {
                TypeId::UNKNOWN
            };
            arguments.push(if rest.is_empty() {
                Value::NIL
            } else {
                self.list(site.id, element, rest)
            });
        }
        arguments.resize(function.parameters.len(), Value::UNKNOWN);
        let mut types = closure.type_arguments.to_vec();
        types.resize(function.type_parameters.len(), Value::EMPTY);
        for (argument, parameter) in arguments.iter_mut().zip(&function.parameters) {
            let ty = self.world.resolve(&parameter.ty, file);
            let is_inert = self
                .world
                .name_of(ty)
                .is_some_and(|name| matches!(name.name, "Context" | "Logger"))
                && self.world.declaration(ty).is_none();
            *argument = self.coerce(if is_inert { Value::UNKNOWN } else { *argument }, ty);
            // A type parameter that is not written out is that of the argument.
            let written = if let Expr::Star(target) = &parameter.ty {
                &**target
            } else {
                &parameter.ty
            };
            if let Expr::Local(local) = written
                && let Some(position) = function
                    .type_parameters
                    .iter()
                    .position(|slot| *slot == local.slot)
                && let ([atom], true) = (self.values.atoms(*argument), types[position].is_empty())
            {
                types[position] = self.values.one(Atom::Type(self.type_of(*atom)));
            }
        }
        let unbound = self.values.one(Atom::Type(TypeId::UNKNOWN));
        arguments.extend(types.into_iter().map(|ty| ty.or(unbound)));
        let mut results = self.enter(closure, receiver.map(|(atom, _)| atom), &arguments, site);
        for (value, result) in results
            .iter_mut()
            .zip(&function.results)
            .filter(|(value, _)| value.is_empty())
        {
            // Not known yet. Nil adds nothing to what it turns out to be.
            let ty = self.world.resolve(&result.ty, file);
            *value = if self.world.name_of(ty).is_some() {
                self.values.one(Atom::Nil(ty))
            } else {
                self.unknown(ty)
            };
        }
        results
    }

    /// The arguments from `first` on, as one value.
    pub fn rest(&mut self, site: &Site, first: usize) -> Value {
        let rest = self.union(site.arguments.iter().skip(first).copied());
        if site.spread {
            self.elements(rest)
        } else {
            rest
        }
    }

    fn built_in(&mut self, name: &'a str, call: &'a Call) -> Vec<Value> {
        let id = std::ptr::from_ref(call).addr();
        if let ("new" | "make", Some(first)) = (name, call.arguments.first()) {
            let made = self.make(name, first, id);
            // A slice that starts with a length has elements before anything is stored in it.
            if !matches!(call.arguments.get(1), None | Some(Expr::Int(0)))
                && !matches!(first, Expr::MapType(_))
            {
                self.objects(made)
                    .into_iter()
                    .for_each(|id| self.initialize(Place::Elements(id), Value::NIL));
            }
            return vec![made];
        }
        let arguments = call
            .arguments
            .iter()
            .map(|argument| self.eval(argument))
            .collect();
        let site = Site {
            id,
            line: call.line,
            arguments,
            spread: call.spread,
            deferred: false,
        };
        self.frame.exit = (name == "panic").then_some(Flow::Failed);
        vec![match name {
            "len"
                if call
                    .arguments
                    .first()
                    .is_some_and(|list| self.is_command_line(list)) =>
            {
                self.command_length()
            }
            "len" => self.length(site.argument(0)),
            "append" => {
                let (old, new) = (self.elements(site.argument(0)), self.rest(&site, 1));
                let ty = self
                    .values
                    .atoms(site.argument(0))
                    .iter()
                    .map(|atom| self.type_of(*atom))
                    .max();
                let ty = ty.filter(|ty| *ty != TypeId::UNKNOWN);
                let ty = ty.unwrap_or_else(|| self.world.intern(Type::List(TypeId::UNKNOWN)));
                let list = self.allocate(id, ty);
                self.initialize(Place::Elements(list), old);
                self.write(Place::Elements(list), new);
                self.object(list)
            }
            "copy" => {
                let elements = self.elements(site.argument(1));
                self.store_element(site.argument(0), Value::UNKNOWN, elements);
                Value::UNKNOWN
            }
            "string" | "bool" | "any" | "int" | "int32" | "int64" => site.argument(0),
            _ => Value::UNKNOWN,
        }]
    }

    fn make(&mut self, name: &str, argument: &'a Expr, site: usize) -> Value {
        let value = self.eval(argument);
        if !matches!(
            self.values.atoms(value),
            [Atom::Type(_) | Atom::External(_)]
        ) {
            return if name == "new" { value } else { Value::UNKNOWN };
        }
        let ty = self.type_in_frame(argument);
        let underlying = self.world.underlying(ty);
        if matches!(
            self.world.ty(underlying),
            Type::Unknown | Type::Bool | Type::Str | Type::Int
        ) {
            return Value::UNKNOWN;
        }
        let object = self.allocate(site, self.world.pointee(ty));
        self.object(object)
    }

    /// Whether the program's own code gives `ty` a method of this name.
    pub fn has_method(&mut self, ty: TypeId, name: &'a str) -> bool {
        matches!(
            self.world.member(ty, name),
            Member::Method(_) | Member::Promoted(_)
        )
    }
}
