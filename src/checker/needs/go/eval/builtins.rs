//! Go's built-in functions, and `os.Args`.

use super::evaluator::Evaluator;
use super::frame::Flow;
use super::heap::Place;
use super::hooks::Models;
use super::site::{CallSite, SiteId};
use super::taint::Taint;
use super::types::Type;
use super::value::{Atom, Symbol, TypeId, Value};
use crate::checker::needs::go::syntax::ir::{Call, Expr};
use crate::checker::package::placeholder;

impl<'a, M: Models<'a>> Evaluator<'a, M> {
    pub(super) fn call_builtin(&mut self, name: &'a str, call: &'a Call) -> Value {
        let first = call.arguments.first();
        if let ("new" | "make", Some(ty)) = (name, first) {
            return self.call_new_or_make(name, ty, call);
        }
        let arguments = call
            .arguments
            .iter()
            .map(|argument| self.eval(argument))
            .collect();
        let site = CallSite::of(call, arguments);
        self.frame.exit = None;
        match name {
            "len" if first.is_some_and(|list| self.is_os_args(list)) => self.os_args_length(),
            "len" => self.length(site.argument(0)),
            "append" => self.append(&site),
            "copy" => {
                let elements = self.elements(site.argument(1));
                self.store_element(site.argument(0), Value::UNKNOWN, elements);
                Value::UNKNOWN
            }
            "panic" => {
                self.exit(Flow::Failed);
                Value::UNKNOWN
            }
            "string" | "bool" | "any" | "int" | "int32" | "int64" => site.argument(0),
            _ => Value::UNKNOWN,
        }
    }

    fn call_new_or_make(&mut self, name: &str, ty: &'a Expr, call: &'a Call) -> Value {
        let argument = self.eval(ty);
        let is_type = matches!(
            self.values.atoms(argument),
            [Atom::Type(_) | Atom::External(_)]
        );
        let made = if is_type {
            self.allocate_unless_scalar(ty, SiteId::of(call))
        } else if name == "new" {
            // `new` also takes an expression.
            argument
        } else {
            Value::UNKNOWN
        };
        // A slice that is made with a length has elements before anything is stored in it.
        let has_length = !matches!(call.arguments.get(1), None | Some(Expr::Int(0)));
        if has_length && !matches!(ty, Expr::MapType(_)) {
            for id in self.objects(made) {
                self.initialize(Place::Elements(id), Value::NIL);
            }
        }
        made
    }

    fn allocate_unless_scalar(&mut self, ty: &'a Expr, site: SiteId) -> Value {
        let ty = self.eval_type(ty);
        match self.symbols.underlying_type(ty) {
            Type::Unknown | Type::Bool | Type::Str | Type::Int => Value::UNKNOWN,
            _ => self.new_object(site, self.symbols.without_pointers(ty)),
        }
    }

    fn append(&mut self, site: &CallSite) -> Value {
        let old = self.elements(site.argument(0));
        let new = self.variadic_arguments(site, 1);
        let mut ty = self.any_known_type(site.argument(0));
        if ty == TypeId::UNKNOWN {
            ty = self.symbols.type_id(Type::List(TypeId::UNKNOWN));
        }
        // A value can hold only a few lists, and a registry is appended to many times. So reuse its list.
        let mut lists = self.objects(site.argument(0)).into_iter();
        let list = match lists.find(|list| self.heap.site_of(*list) == Some(site.id)) {
            Some(made_here) => made_here,
            None => self.allocate(site.id, ty),
        };
        self.initialize(Place::Elements(list), old);
        self.write(Place::Elements(list), new);
        self.values.of_object(list)
    }

    fn length(&mut self, value: Value) -> Value {
        let mut taint = value.taint;
        let length = self.map_atoms(value, |eval, atom| match atom {
            Atom::Str(text) => eval.values.one(Atom::Int(text.len() as i64)),
            Atom::Nil(_) => eval.values.one(Atom::Int(0)),
            Atom::Object(id) => {
                let container = eval.values.of_object(id);
                let elements = eval.elements(container);
                taint |= eval.values.undecided_taint(elements);
                match eval.values.atoms(elements) {
                    [] => eval.values.one(Atom::Int(0)),
                    // A list that comes from a setting holds just what the chart gives.
                    [Atom::Str(_)] if value.taint.any() => eval.values.one(Atom::Int(1)),
                    _ => Value::UNKNOWN,
                }
            }
            _ => Value::UNKNOWN,
        });
        length.tainted(taint)
    }

    pub(super) fn is_os_args(&self, expr: &'a Expr) -> bool {
        self.symbols.symbol(expr, self.frame.file)
            == Some(Symbol {
                package: "os",
                name: "Args",
            })
    }

    /// Evaluates `os.Args[position]`.
    pub(super) fn os_argument(&mut self, position: i64) -> Value {
        let invocation = self.invocation;
        if invocation.is_assumed {
            return Value::UNKNOWN_SETTING;
        }
        if position < 1 {
            // An entry point or a script may start the program under any name.
            let program = &invocation.program;
            let is_named = !program.is_empty() && !program.ends_with(".sh");
            let taint = if is_named {
                Taint::CONFIG
            } else {
                Taint::UNSET
            };
            return self.values.of_str(program).tainted(taint);
        }
        let word = invocation.words.get(position as usize - 1);
        if word.is_some_and(|word| placeholder::is_in(word)) {
            return Value::UNKNOWN_SETTING;
        }
        self.values
            .of_str(word.map_or("", String::as_str))
            .tainted(Taint::CONFIG)
    }

    fn os_args_length(&mut self) -> Value {
        if self.invocation.is_assumed {
            return Value::UNKNOWN_SETTING;
        }
        let length = self.invocation.words.len() as i64 + 1;
        self.values.one(Atom::Int(length)).tainted(Taint::CONFIG)
    }
}
