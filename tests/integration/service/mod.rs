//! `bowsprit serve`, with real Postgres, git and helm against the simulator.

mod action;
mod actions;
mod builds;
mod checks;
mod clients;
mod cloud_run;
mod dashboard;
mod forms;
mod go_modules;
pub mod harness;
mod heads;
pub mod history;
mod intake;
mod interfaces;
mod main_job;
mod mirrors;
mod operations;
mod packages;
mod queries;
mod review;
mod setup;
mod upgrade;
