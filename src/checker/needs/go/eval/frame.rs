//! The state of the function that is being evaluated.

use rustc_hash::FxHashSet;

use super::guard::Guard;
use super::symbols::InFile;
use super::taint::Taint;
use super::value::{CellId, ContextId, FileId, Value};
use crate::checker::needs::go::syntax::ir::Function;

/// Where control goes after a statement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    /// To the next statement.
    Next,
    /// Elsewhere, by `return`, `break`, `continue` or a successful exit.
    Left,
    /// Elsewhere, with an error. An error check puts no doubt on the code after it.
    Failed,
}

/// The conditions around a point in a function.
#[derive(Clone, Copy)]
pub(super) struct Conditions {
    pub guard: Guard,
    /// What the conditions depend on. Values that are assigned under them depend on it too.
    pub taint: Taint,
}

/// The value of each of a function's variables, by slot.
pub(super) type Locals = Vec<Value>;

pub(super) struct Frame<'a> {
    pub context: ContextId,
    pub file: FileId,
    pub function: &'a Function,
    /// The line of the latest call or literal.
    pub line: u32,
    pub locals: Locals,
    pub conditions: Conditions,
    pub results: Vec<Value>,
    /// The locals at the `break` statements of the innermost loop or switch, merged.
    pub breaks: Option<Locals>,
    /// The same for `continue`.
    pub continues: Option<Locals>,
    /// How the last call ends the process, if it does.
    pub exit: Option<Flow>,
    /// The cells whose initial value this call has replaced with a setting so far.
    pub overridden: FxHashSet<CellId>,
    /// A setting whose value is known has decided a branch in this call.
    pub has_tested_setting: bool,
}

impl<'a> Frame<'a> {
    pub fn new(context: ContextId, function: InFile<'a, Function>) -> Self {
        Self {
            context,
            file: function.file,
            function: function.node,
            line: 1,
            locals: vec![Value::EMPTY; function.node.shared.len()],
            conditions: Conditions {
                guard: Guard::ALWAYS,
                taint: Taint::NONE,
            },
            results: vec![Value::EMPTY; function.node.results.len()],
            breaks: None,
            continues: None,
            exit: None,
            overridden: FxHashSet::default(),
            has_tested_setting: false,
        }
    }

    pub fn local(&self, slot: u32) -> Value {
        self.locals.get(slot as usize).copied().unwrap_or_default()
    }

    /// Whether a closure or a pointer can reach the variable, which then lives on the heap.
    pub fn is_shared(&self, slot: u32) -> bool {
        self.function.shared[slot as usize]
    }
}
