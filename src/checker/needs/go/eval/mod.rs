//! Runs a Go program on abstract values, from its `main`, to see which calls it can make.
//!
//! A function is evaluated once for each set of arguments (a context), up to a limit. Local
//! variables follow the flow of control. The heap only grows, and a context runs again when
//! something that it read has grown. Branches that the workload's flags and environment rule out
//! are not entered.
//!
//! The evaluator knows no library's API. When it meets code that is not in the repository, it asks
//! its [`Models`]. They in turn use what is `pub` here, and nothing else:
//!
//! | To | Use |
//! |---|---|
//! | make and inspect values | [`Value`], `Evaluator::values`, `map_atoms`, `map_pairs`, `union` |
//! | look up names and types | `Evaluator::symbols`, `global`, `type_of` |
//! | read and write objects | `select`, `assigned`, `store_field`, `elements`, `allocate`, [`Place`] |
//! | call back into the program | `call_method`, `escape` |
//! | report a request | `record`, `with_doubts` |

mod branches;
mod builtins;
mod calls;
mod closures;
mod containers;
mod contexts;
mod conversions;
mod copies;
mod costs;
mod escapes;
mod evaluator;
mod expressions;
mod fields;
mod frame;
mod functions;
mod guard;
mod heap;
mod hooks;
mod interner;
mod invocation;
mod limits;
mod literals;
mod loops;
mod members;
mod memory;
mod methods;
mod omissions;
mod operators;
mod reach;
mod site;
mod statements;
mod symbols;
mod taint;
mod types;
mod value;
mod values;
mod variables;

pub use contexts::Origin;
pub use evaluator::Evaluator;
pub use frame::Flow;
pub use guard::{Guard, Reach};
pub use heap::Place;
pub use hooks::{LiteralEntry, Models};
pub use interner::Interner;
pub use invocation::{Invocation, Setting, is_true};
pub use limits::{Limit, MAX_SUBCOMMAND_DEPTH};
pub use reach::Reached;
pub use site::{CallSite, SiteId};
pub use taint::Taint;
pub use types::Type;
pub use value::{Atom, HandleId, ObjectId, Symbol, TypeId, Value};
