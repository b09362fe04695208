//! Slash commands. To add one, write its file and list it in `all.rs`.

mod all;
mod approve;
mod cancel;
mod command;
mod gcbrun;
mod help;
mod hold;
mod label;
mod lgtm;
mod message;
pub mod ok_to_test;
pub mod parse;
mod rbac;
mod retest;
mod review_state;
mod run;

pub use all::ALL;
use command::{Command, Guard, Invocation, Outcome};
pub use message::{Message, Source};
pub use run::run;
