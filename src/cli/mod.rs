//! The command line: one file for each subcommand, and a few that they share.

mod can_i;
mod check;
#[cfg(feature = "service")]
mod doctor;
mod explain;
mod fix;
mod go_modules;
#[cfg(feature = "service")]
mod import;
#[cfg(feature = "service")]
mod init;
mod installed;
mod needs;
mod objects;
mod paths;
#[cfg(feature = "service")]
mod preview;
mod project;
mod question;
mod released;
#[cfg(feature = "service")]
mod serve;
#[cfg(feature = "service")]
mod setup;
#[cfg(feature = "service")]
mod storage;
mod who_can;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

use crate::checker::output::printable;

/// The exit code when a command could not do its job. The answer "no" is exit code 1.
const COULD_NOT_RUN: u8 = 2;

/// Checks that a Helm chart's RBAC grants what an operator's code needs, and reports builds on
/// pull requests.
#[derive(Parser)]
#[command(name = "bowsprit", version)]
enum Command {
    Check(check::Args),
    Needs(needs::Args),
    CanI(can_i::Args),
    WhoCan(who_can::Args),
    Explain(explain::Args),
    #[cfg(feature = "service")]
    Init(init::Args),
    #[cfg(feature = "service")]
    Setup(setup::Args),
    #[cfg(feature = "service")]
    Doctor(doctor::Args),
    #[cfg(feature = "service")]
    Serve(serve::Args),
    #[cfg(feature = "service")]
    Import(import::Args),
    #[cfg(feature = "service")]
    Preview(preview::Args),
}

/// Runs the `bowsprit` command with this process's arguments.
pub fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Check(args) => check::run(args),
        Command::Needs(args) => needs::run(args),
        Command::CanI(args) => can_i::run(args),
        Command::WhoCan(args) => who_can::run(args),
        Command::Explain(args) => explain::run(args),
        #[cfg(feature = "service")]
        Command::Init(args) => init::run(args),
        #[cfg(feature = "service")]
        Command::Setup(args) => setup::run(args),
        #[cfg(feature = "service")]
        Command::Doctor(args) => doctor::run(args),
        #[cfg(feature = "service")]
        Command::Serve(args) => serve::run(args),
        #[cfg(feature = "service")]
        Command::Import(args) => import::run(args),
        #[cfg(feature = "service")]
        Command::Preview(args) => preview::run(args),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {}", printable(&format!("{error:#}")));
        ExitCode::from(COULD_NOT_RUN)
    })
}

/// Prints to standard output. It is not an error if the reader, such as `head`, has closed the pipe.
fn print(text: &str) -> anyhow::Result<()> {
    match anstream::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
