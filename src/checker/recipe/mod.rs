//! Works out the command that installs a package with a build's images.
//!
//! `derive` renders a package with stand-in images, and keeps what it has proved as a recipe. Once
//! a build's real images are known, `apply` makes the command from the recipe without rendering.

mod apply;
mod derive;
mod helm;
mod images;
mod kustomize;
mod model;
mod pairing;
mod proof;
mod reference;
mod shell;
mod words;

pub use derive::Deriver;
pub use model::Recipes;
pub use reference::Reference;
pub use shell::is_plain_word;
