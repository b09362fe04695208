//! Matches each container of a package to the program of the repository that it runs.
//!
//! There are two questions. `images` decides whether the container's image is this project's, and
//! `strategies` decides which `main` package such a container runs. Every match records both answers,
//! and `confirmation` says whether they are more than a guess.

mod binaries;
mod build_commands;
mod build_files;
mod builds;
mod command;
mod confirmation;
mod container;
mod csi;
mod images;
mod limits;
mod links;
mod matching;
mod names;
mod programs;
mod project;
mod strategies;
mod tags;
#[cfg(test)]
mod tests;

pub use build_files::expanded;
pub use confirmation::Confirmation;
pub use csi::CsiService;
pub use images::{ImageEvidence, path_of, tag_of};
pub use links::LinkedVariables;
pub use matching::{
    Match, Matches, Runs, UnmatchedReason, containers_outside_tests, describe_container,
    match_containers,
};
pub use programs::{GoModule, Programs};
pub use project::Project;
pub use strategies::Strategy;
