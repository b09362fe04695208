//! The limits that bound the time and memory of an evaluation.

use std::fmt;

// Reaching one of these ends the evaluation, which is then reported as incomplete.

pub const MAX_CONTEXTS: usize = 250_000;
pub const MAX_CELLS: usize = 1_000_000;
pub const MAX_ARENA_BYTES: usize = 96 << 20;

// Past one of these a value is unknown. No code is left out for that: both arms of a branch on the
// value are followed, and a call whose resource depends on it is reported.

pub const MAX_CONSTANTS: usize = 40;
/// A value holds this many objects of one plain type. The rest become an unknown value of that type.
pub const MAX_PLAIN_OBJECTS: usize = 2;
/// An operator whose operands have more pairs of atoms than this gives an unknown value.
pub const MAX_COMBINATIONS: usize = 64;
/// A longer string names no resource, flag or namespace, and a loop that doubles one must end.
pub const MAX_STRING_BYTES: usize = 400;

// Past one of these a request may be missed, so each is reported as a `Limit`.

/// A value holds this many objects of one type. The rest become an unknown value of that type.
pub const MAX_OBJECTS: usize = 24;
pub const MAX_ATOMS: usize = 160;
/// How many levels of subcommands are followed.
pub const MAX_SUBCOMMAND_DEPTH: u32 = 4;
/// How many embedded fields and containers are looked through, one inside the other.
pub const MAX_VISITS: usize = 6;
/// How far aliases and embedded types are followed. Only a cycle goes further.
pub const MAX_TYPE_DEPTH: u32 = 8;
/// How often a loop's body is evaluated.
pub const MAX_LOOP_PASSES: usize = 2;

// These limit how often a function is evaluated.

/// How often one context is evaluated.
pub const MAX_RUNS: u32 = 12;
/// A function gets contexts with exact arguments until they hold about this many variables.
pub const EXACT_CONTEXT_VARIABLES: usize = 300;
pub const MIN_EXACT_CONTEXTS: usize = 6;
/// How many further contexts it gets that only tell types apart. After them, calls share one.
pub const WIDENED_CONTEXTS: usize = 80;
/// Once a program has taken this many steps, its expensive functions are skipped.
pub const LARGE_PROGRAM_STEPS: u64 = 200_000;
/// A function is expensive if it has taken this many steps without making a request.
pub const EXPENSIVE_FUNCTION_STEPS: u64 = 8_000;
/// The functions that did not fit in a value get as many steps as the rest took, and this many more.
pub const DROPPED_FUNCTION_STEPS: u64 = 200_000;

/// A call that is nested deeper waits in the queue, which bounds the stack.
pub const MAX_NESTING: u32 = 500;
/// The steps that recording a request costs, which bounds the number of requests.
pub const REQUEST_STEPS: u64 = 80;
/// A longer call path loses its beginning.
pub const MAX_CALL_PATH: usize = 64;

/// A limit at which the evaluation left something out, and went on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    Atoms,
    Objects,
    Depth,
    Subcommands,
    LoopPasses,
    Runs,
    ExpensiveFunction,
}

/// Names what was left out.
impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Atoms => write!(f, "a variable's values after the first {MAX_ATOMS}"),
            Self::Objects => write!(f, "a variable's objects after {MAX_OBJECTS} of one type"),
            Self::Depth => f.write_str("deeply nested wrappers"),
            Self::Subcommands => write!(f, "subcommands below level {MAX_SUBCOMMAND_DEPTH}"),
            Self::LoopPasses => write!(f, "a loop's passes after the first {MAX_LOOP_PASSES}"),
            Self::Runs => write!(f, "values that reach a function after {MAX_RUNS} passes"),
            Self::ExpensiveFunction => f.write_str("further calls of costly functions"),
        }
    }
}

/// The work that an evaluation has done, and may do.
pub struct Budget {
    pub steps: u64,
    pub max_steps: u64,
    /// How many expressions and blocks are being evaluated, one inside the other.
    pub nesting: u32,
}

impl Budget {
    pub fn new(max_steps: u64) -> Self {
        Self {
            steps: 0,
            max_steps,
            nesting: 0,
        }
    }

    pub fn spend(&mut self, steps: u64) {
        self.steps += steps;
    }

    pub fn is_spent(&self) -> bool {
        self.steps > self.max_steps
    }
}
