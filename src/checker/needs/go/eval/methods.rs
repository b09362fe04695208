//! Method calls.

use super::closures::Closure;
use super::contexts::Origin;
use super::evaluator::Evaluator;
use super::functions::Receiver;
use super::heap::Place;
use super::hooks::Models;
use super::limits::MAX_ATOMS;
use super::members::Member;
use super::site::CallSite;
use super::symbols::{InFile, Method};
use super::taint::Taint;
use super::types::Type;
use super::value::{Atom, TypeId, Value};
use crate::checker::needs::go::syntax::ir::{Expr, Field, Function};
use crate::checker::needs::{Doubt, Doubts};

/// A method call, with what holds for all the atoms of its receiver.
struct MethodCall<'a, 's> {
    name: &'a str,
    site: &'s CallSite,
    taint: Taint,
    /// One of the atoms is an object or handle, rather than only a type.
    has_traced_receiver: bool,
    /// The receiver can be more things than fit in a value, and its unknown atom stands for the rest.
    has_overflowed: bool,
    /// The doubts about an atom that is known only by its type.
    untraced_doubts: Doubts,
}

impl<'a, M: Models<'a>> Evaluator<'a, M> {
    pub fn call_method(&mut self, receiver: Value, name: &'a str, site: &CallSite) -> Vec<Value> {
        let receiver = self.dereference(receiver);
        let has_traced_receiver = self.values.any(receiver, |atom| {
            matches!(atom, Atom::Object(_) | Atom::Handle(_) | Atom::Foreign)
        });
        // If the traced atoms may be a foreign client, an untraced one is probably that client too.
        let may_be_foreign = self.values.can_be(receiver, Atom::Foreign)
            || (has_traced_receiver && M::has_foreign_clients(self));
        let call = MethodCall {
            name,
            site,
            taint: receiver.taint,
            has_traced_receiver,
            has_overflowed: self.values.atoms(receiver).len() >= MAX_ATOMS,
            untraced_doubts: Doubts::when(may_be_foreign, Doubt::ProbablyOtherCredentials),
        };
        self.dispatch(receiver, |eval, atom| eval.call_method_on(atom, &call))
    }

    fn call_method_on(&mut self, atom: Atom<'a>, call: &MethodCall<'a, '_>) -> Vec<Value> {
        let ty = self.type_of(atom);
        match self.symbols.member(ty, call.name) {
            Member::Method(method) => {
                let receiver = Receiver {
                    atom,
                    taint: call.taint,
                };
                self.call_declared(method, receiver, self.origin(atom), call.site)
            }
            Member::Field(field) => {
                let function = self.load_field(atom, field, call.taint);
                self.call_value(function, call.site)
            }
            Member::Promoted(field) => self.call_embedded(atom, &[field], call),
            Member::MaybePromoted(fields) if !M::is_api_type(self, ty) => {
                self.call_embedded(atom, &fields, call)
            }
            Member::InterfaceMethod(results) => self.call_interface_method(atom, results, call),
            Member::OfLibrary(library_type) if library_type != ty && atom.as_object().is_none() => {
                self.call_library_method(Atom::Unknown(library_type), call)
            }
            Member::None if let Some(results) = self.call_by_name(atom, call) => results,
            _ => self.call_library_method(atom, call),
        }
    }

    fn call_library_method(&mut self, atom: Atom<'a>, call: &MethodCall<'a, '_>) -> Vec<Value> {
        let doubts = if atom.is_unknown() {
            call.untraced_doubts
        } else {
            Doubts::NONE
        };
        vec![self.with_doubts(doubts, |eval| {
            M::call_method(eval, atom, call.taint, call.name, call.site)
        })]
    }

    fn call_declared(
        &mut self,
        function: InFile<'a, Function>,
        mut receiver: Receiver<'a>,
        origin: Option<Origin>,
        site: &CallSite,
    ) -> Vec<Value> {
        let mut closure = Closure {
            origin,
            ..Closure::top_level(function)
        };
        if let Atom::Object(id) = receiver.atom {
            let positions = 0..function.node.type_parameters.len();
            let types: Vec<_> = positions
                .map(|position| self.read(Place::TypeArgument(id, position)))
                .collect();
            closure.type_arguments = self.values.arena.alloc_slice_copy(&types);
            // Whatever chose the object, its own fields say what it does.
            receiver.taint = Taint::NONE;
        }
        self.call_closure(closure, Some(receiver), site)
    }

    /// Calls the method on each embedded field that may have it, and returns the first known results.
    fn call_embedded(
        &mut self,
        atom: Atom<'a>,
        fields: &[InFile<'a, Field>],
        call: &MethodCall<'a, '_>,
    ) -> Vec<Value> {
        let mut chosen: Vec<Value> = Vec::new();
        let fields = fields_that_may_have(fields, call.name);
        let mut site = call.site.clone();
        site.may_have_other_receiver |= fields.len() > 1;
        for field in fields {
            let embedded = self.load_field(atom, field, Taint::NONE);
            let results = self.unless_visiting(atom, call.name, |eval| {
                eval.call_method(embedded, call.name, &site)
            });
            if chosen.first().is_none_or(|first| *first == Value::UNKNOWN) {
                chosen = results;
            }
        }
        chosen
    }

    /// Calls a method on a value of which only the interface type is known.
    fn call_interface_method(
        &mut self,
        atom: Atom<'a>,
        result_types: InFile<'a, [Expr]>,
        call: &MethodCall<'a, '_>,
    ) -> Vec<Value> {
        if call.has_traced_receiver && !call.has_overflowed {
            return vec![Value::EMPTY; result_types.node.len()];
        }
        let mut results = self.call_implementations(self.type_of(atom), call);
        if results.is_empty() {
            results.push(M::call_method(self, atom, call.taint, call.name, call.site));
        }
        results.resize(result_types.node.len(), Value::EMPTY);
        for (value, declared) in results.iter_mut().zip(result_types.node) {
            let ty = self.symbols.resolve(declared, result_types.file);
            *value = self.with_type(*value, ty);
        }
        results
    }

    /// Calls the method of each type that implements `interface` and that the program makes.
    fn call_implementations(&mut self, interface: TypeId, call: &MethodCall<'a, '_>) -> Vec<Value> {
        let mut joined = Vec::new();
        for method in self.symbols.methods_named(call.name) {
            let ty = self.receiver_type(method);
            if !self.symbols.implements(ty, interface) {
                continue;
            }
            let instance = self.read(Place::FirstInstance(ty));
            let origin = match self.values.atoms(instance).first() {
                Some(instance) => self.origin(*instance),
                // A struct of plain data can be made by a decoder, which the evaluator does not see.
                None if self.symbols.fields(ty).is_some() && M::is_plain_data(self, ty) => None,
                None => continue,
            };
            let receiver = Receiver {
                atom: Atom::Unknown(ty),
                taint: Taint::NONE,
            };
            let results = self.with_doubts(Doubt::UnknownImplementation, |eval| {
                eval.call_declared(method.function, receiver, origin, call.site)
            });
            self.join_results(&mut joined, &results);
        }
        joined
    }

    /// Calls a method on an atom that does not carry its named type, such as a constant or a
    /// function, by looking for methods with that name. Returns `None` if none fits.
    fn call_by_name(&mut self, atom: Atom<'a>, call: &MethodCall<'a, '_>) -> Option<Vec<Value>> {
        let mut methods = self.symbols.methods_named(call.name);
        methods.retain(|method| self.may_be_receiver(atom, *method));
        if methods.is_empty() {
            return None;
        }
        let doubts = Doubts::when(methods.len() > 1, Doubt::UnknownImplementation);
        let mut joined = Vec::new();
        for method in methods {
            let mut receiver = Receiver {
                atom,
                taint: call.taint,
            };
            if atom.is_unknown() {
                receiver.atom = Atom::Unknown(self.receiver_type(method));
            }
            let results = self.with_doubts(doubts, |eval| {
                eval.call_declared(method.function, receiver, None, call.site)
            });
            self.join_results(&mut joined, &results);
        }
        Some(joined)
    }

    fn may_be_receiver(&mut self, atom: Atom<'a>, method: Method<'a>) -> bool {
        let named = self.receiver_type(method);
        let underlying = self.symbols.underlying(named);
        match (atom, self.symbols.ty(underlying)) {
            // An unexported method can only belong to a type of the caller's package.
            (Atom::Unknown(TypeId::UNKNOWN), _) => {
                method.receiver.package == self.symbols.source(self.frame.file).package
                    && method.function.node.name.starts_with(char::is_lowercase)
            }
            (Atom::Str(_), Type::Str) | (Atom::Int(_), Type::Int) => true,
            (Atom::Function(_) | Atom::Method(..), Type::Function) => true,
            (Atom::Object(id), Type::List(_) | Type::Map(..)) => {
                self.type_of_object(id) == underlying
            }
            _ => false,
        }
    }

    fn receiver_type(&mut self, method: Method<'a>) -> TypeId {
        self.symbols
            .named_type(method.receiver.package, method.receiver.name)
    }
}

/// By convention, an embedded `PodsGetter` has the method `Pods` and no other.
fn fields_that_may_have<'a>(fields: &[InFile<'a, Field>], method: &str) -> Vec<InFile<'a, Field>> {
    let mut others = Vec::new();
    for &field in fields {
        match field.node.name.strip_suffix("Getter") {
            Some(getter) if getter == method => return vec![field],
            Some(_) if fields.len() > 1 => {}
            _ => others.push(field),
        }
    }
    others
}
