//! Runs a program on abstract values, from its `main`, to see which requests it can make.
//!
//! A function is evaluated once for each set of arguments (a context), up to a limit. Locals follow
//! the flow of control; the heap only grows, and a context runs again when something that it read
//! has grown. Branches that the workload's flags and environment rule out are not entered.

mod callbacks;
mod calls;
mod containers;
mod contexts;
mod expressions;
mod fields;
mod guard;
mod heap;
mod operators;
mod places;
mod reach;
mod statements;
mod value;
mod world;

use crate::checker::needs::Doubts;
use bumpalo::Bump;

pub use calls::Site;
pub use contexts::Origin;
pub use guard::{Guard, Reach};
pub use heap::Place;
pub use reach::{Outcome, Reached};
pub use value::{Atom, ObjectId, Symbol, Taint, TypeId, Value};
pub use world::{Declared, In, Type, World};

use super::library::Library;
use super::syntax::ir::Function;
use statements::Flow;
use value::{ContextId, FileId};

const MIN_EXTRA_STEPS: u64 = 200_000;

pub struct Machine<'a> {
    pub world: World<'a>,
    pub values: value::Values<'a>,
    pub library: Library<'a>,
    heap: heap::Heap<'a>,
    contexts: contexts::Contexts<'a>,
    frame: Frame<'a>,
    /// The embedded fields and containers being looked through, which can form a cycle.
    visiting: Vec<(Atom<'a>, &'a str)>,
    steps: u64,
    max_steps: u64,
    /// How many expressions and blocks are being evaluated, one inside the other.
    nesting: u32,
}

/// The state of the context that is running.
struct Frame<'a> {
    context: ContextId,
    file: FileId,
    function: &'a Function,
    locals: Vec<Value>,
    /// How sure it is, given the conditions around it in this function, that this point is reached.
    guard: Guard,
    /// What those conditions depend on.
    doubt: Taint,
    results: Vec<Value>,
    /// The locals at each `break`, and at each `continue`, that has not landed yet.
    breaks: Option<Vec<Value>>,
    continues: Option<Vec<Value>>,
    /// How the last call ends the process, if it does.
    exit: Option<Flow>,
}

impl<'a> Frame<'a> {
    fn new(context: ContextId, In(function, file): In<'a, Function>) -> Self {
        Self {
            context,
            file,
            function,
            locals: vec![Value::EMPTY; function.shared.len()],
            guard: Guard::ALWAYS,
            doubt: Taint::NONE,
            results: vec![Value::EMPTY; function.results.len()],
            breaks: None,
            continues: None,
            exit: None,
        }
    }
}

impl<'a> Machine<'a> {
    /// Runs the initialisers of all packages, and then the `main` of the first.
    pub fn run(
        arena: &'a Bump,
        world: World<'a>,
        library: Library<'a>,
        max_steps: u64,
    ) -> Option<Outcome> {
        let package = world.sources.first()?.package;
        let Declared::Function(main) = world.declared(Symbol {
            package,
            name: "main",
        })?
        else {
            return None;
        };
        let mut machine = Self {
            world,
            values: value::Values::new(arena),
            library,
            heap: heap::Heap::default(),
            contexts: contexts::Contexts::new(main),
            frame: Frame::new(ContextId(0), main),
            visiting: Vec::new(),
            steps: 0,
            max_steps,
            nesting: 0,
        };
        for index in (0..machine.world.sources.len()).rev() {
            let file = machine.world.sources[index].file;
            let globals = file
                .globals
                .iter()
                .filter(|global| global.has_effects)
                .map(|global| &global.initializer);
            let inits = file
                .functions
                .iter()
                .filter(|f| &*f.name == "init" && f.receiver.is_none());
            for function in globals.chain(inits) {
                machine.call_plain(In(function, FileId(index as u32)));
            }
        }
        machine.call_plain(main);
        machine.settle(u64::MAX);
        // Functions that were lost can lead to ever more of them, so they get no more than the rest took.
        let limit = 2 * machine.steps + MIN_EXTRA_STEPS;
        while machine.steps < limit && machine.release_dropped() {
            machine.settle(limit);
        }
        Some(machine.outcome())
    }

    /// Runs `body` as if under a condition that has these doubts.
    pub fn at_most<T>(&mut self, doubts: Doubts, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.frame.guard;
        self.frame.guard = outer.and(doubts);
        let result = body(self);
        self.frame.guard = outer;
        result
    }

    /// Joins what `each` gives for every atom of `value`.
    pub fn map(
        &mut self,
        value: Value,
        mut each: impl FnMut(&mut Self, Atom<'a>) -> Value,
    ) -> Value {
        let atoms = self.values.atoms(value);
        self.steps += atoms.len() as u64;
        if let [atom] = atoms {
            return each(self, *atom);
        }
        let all: Vec<_> = atoms.iter().map(|atom| each(self, *atom)).collect();
        self.union(all.into_iter())
    }

    /// Runs `body` unless it is already running for this atom and name.
    pub fn visit<T: Default>(
        &mut self,
        atom: Atom<'a>,
        name: &'a str,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        const MAX_NESTING: usize = 6;
        if self.visiting.len() >= MAX_NESTING
            || self.visiting.contains(&(atom, name))
            || self.is_exhausted()
        {
            return T::default();
        }
        self.steps += 1;
        self.visiting.push((atom, name));
        let result = body(self);
        self.visiting.pop();
        result
    }

    /// Notes that the call being made does not return.
    pub fn exit(&mut self, is_failure: bool) {
        self.frame.exit = Some(if is_failure { Flow::Failed } else { Flow::Left });
    }

    /// The file of the running function.
    pub fn path(&self) -> &'a str {
        self.world.source(self.frame.file).path
    }

    pub fn alloc(&self, text: &str) -> &'a str {
        self.values.arena.alloc_str(text)
    }
}
