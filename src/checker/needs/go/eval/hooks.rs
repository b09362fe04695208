//! What the evaluator asks about code that is not in the repository.

use super::evaluator::Evaluator;
use super::site::{CallSite, SiteId};
use super::taint::Taint;
use super::value::{Atom, ObjectId, Symbol, TypeId, Value};
use crate::checker::needs::go::syntax::ir::Field;

/// An element of a composite literal that has no field name.
#[derive(Clone, Copy)]
pub struct LiteralEntry {
    pub key: Option<Value>,
    pub value: Value,
}

/// Stands in for libraries. Each function takes the evaluator, whose `models` field is `self`,
/// because a library can call back into the program.
pub trait Models<'a>: Sized {
    /// What the models report with [`Evaluator::record`].
    type Request;

    /// The results of calling a function that has no source.
    fn call_function(
        eval: &mut Evaluator<'a, Self>,
        function: Symbol<'a>,
        site: &CallSite,
    ) -> Vec<Value>;

    /// The result of calling a method that has no source.
    fn call_method(
        eval: &mut Evaluator<'a, Self>,
        receiver: Atom<'a>,
        taint: Taint,
        name: &'a str,
        site: &CallSite,
    ) -> Value;

    /// The result of a call that need not be followed, even if it has source. `package` is empty
    /// for a method.
    fn intercept_call(
        eval: &mut Evaluator<'a, Self>,
        package: &str,
        name: &str,
        site: &CallSite,
    ) -> Option<Value>;

    /// The value of a library's constant or variable, if it is known.
    fn constant(eval: &mut Evaluator<'a, Self>, symbol: Symbol<'a>) -> Option<Value>;

    /// Sees each composite literal, and may return a value to use in its place.
    fn literal(
        eval: &mut Evaluator<'a, Self>,
        object: ObjectId,
        entries: &[LiteralEntry],
        site: &CallSite,
    ) -> Option<Value>;

    /// The value of a field of a library's type that the program has not set.
    fn read_field(
        eval: &mut Evaluator<'a, Self>,
        owner: Atom<'a>,
        name: &'a str,
        taint: Taint,
    ) -> Value;

    /// Sees each value that the program stores in a field of a library's type.
    fn write_field(eval: &mut Evaluator<'a, Self>, owner: Atom<'a>, name: &'a str, value: Value);

    /// Sees each value that a function returns, with the type that the function declares for it.
    fn returned(eval: &mut Evaluator<'a, Self>, value: Value, ty: TypeId, site: SiteId);

    /// The value of a field that held `before`, after a decoder has filled in its struct.
    fn decoded_field(
        eval: &mut Evaluator<'a, Self>,
        field: &'a Field,
        ty: TypeId,
        taint: Taint,
        before: Value,
    ) -> Value;

    /// Whether `config.field = value` turns `config` into [`Value::FOREIGN`].
    fn replaces_credentials(
        eval: &mut Evaluator<'a, Self>,
        config: Value,
        field: &str,
        value: Value,
    ) -> bool;

    /// Whether the program makes a client with credentials other than the pod's.
    fn has_foreign_clients(eval: &mut Evaluator<'a, Self>) -> bool;

    /// Whether `ty` is a struct that the API server stores, or a library's part of one.
    fn is_api_type(eval: &mut Evaluator<'a, Self>, ty: TypeId) -> bool;

    /// Whether objects of this type are only data, so that little is lost by merging them.
    fn is_plain_data(eval: &mut Evaluator<'a, Self>, ty: TypeId) -> bool;

    /// The methods of one of the program's types that libraries are known to call.
    fn callback_methods(eval: &mut Evaluator<'a, Self>, ty: TypeId) -> Vec<&'a str>;
}
