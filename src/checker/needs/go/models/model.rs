//! What a model of a library consists of.

use super::handle::Handle;
use super::state::Eval;
use crate::checker::needs::go::eval::{Atom, CallSite, LiteralEntry, Symbol, Taint, Value};

/// The hooks of one library. Each returns `None` for what it does not know, and the next model is
/// then asked. A hook may also record a request and still return `None`.
pub struct Model {
    /// A call of a function. The results after the first are unknown.
    pub function: Option<FunctionHook<Value>>,
    /// A call of a function whose second result matters too.
    pub function_with_two_results: Option<FunctionHook<[Value; 2]>>,
    /// A call of a method on a handle, or on a value whose type `handle_of_type` knows.
    pub handle_method: Option<HandleMethodHook>,
    /// Any call of a method that no `handle_method` knew.
    pub method: Option<MethodHook>,
    /// The handle to assume for a value of which only the type is known.
    pub handle_of_type: Option<TypeHook>,
    /// A literal of a library's type. The value that is returned replaces the object.
    pub literal: Option<LiteralHook>,
    /// A library's constant or variable.
    pub constant: Option<ConstantHook>,
}

type FunctionHook<T> = for<'a> fn(&mut Eval<'a>, &Function<'a>, &CallSite) -> Option<T>;
type HandleMethodHook = for<'a> fn(&mut Eval<'a>, Handle<'a>, &'a str, &CallSite) -> Option<Value>;
type MethodHook = for<'a> fn(&mut Eval<'a>, &Method<'a>, &CallSite) -> Option<Value>;
type TypeHook = for<'a> fn(&mut Eval<'a>, Symbol<'a>) -> Option<Handle<'a>>;
type LiteralHook = for<'a> fn(&mut Eval<'a>, &Literal<'a, '_>, &CallSite) -> Option<Value>;
type ConstantHook = for<'a> fn(&mut Eval<'a>, Symbol<'a>) -> Option<Value>;

impl Model {
    pub const EMPTY: Self = Self {
        function: None,
        function_with_two_results: None,
        handle_method: None,
        method: None,
        handle_of_type: None,
        literal: None,
        constant: None,
    };
}

/// The function that is called.
pub struct Function<'a> {
    /// The import path.
    pub package: &'a str,
    /// The name by which the package is known, such as `pflag`.
    pub package_name: &'a str,
    pub name: &'a str,
}

/// The method that is called, and its receiver.
pub struct Method<'a> {
    pub receiver: Atom<'a>,
    pub taint: Taint,
    /// The receiver, if a model made it.
    pub handle: Option<Handle<'a>>,
    /// The receiver's type, if it is a named one.
    pub ty: Option<Symbol<'a>>,
    /// The name of that type's package, or else empty.
    pub package_name: &'a str,
    pub name: &'a str,
}

pub struct Literal<'a, 'e> {
    pub ty: Symbol<'a>,
    pub object: Value,
    /// The elements that are given without a field name.
    pub entries: &'e [LiteralEntry],
}
