//! From a clone to a running service: `init`, `setup`, `doctor` and shadow mode.

mod doctor;
mod init;
pub mod register;
mod shadow;
mod walkthrough;
