//! The requests that each of kubectl's subcommands makes. `conformance/kubectl.py` compares them with
//! what the real kubectl asks of a real API server.

mod arguments;
mod call;
mod subcommands;
mod targets;

pub use call::{Data, Surroundings, Unknown};

use super::request::Request;
use arguments::Arguments;
use targets::Finder;

const CREDENTIAL_FLAGS: &[&str] = &[
    "--kubeconfig",
    "--context",
    "--token",
    "--server",
    "--user",
    "--as",
];

pub struct Outcome {
    /// Such as `delete`.
    pub subcommand: String,
    pub requests: Vec<Request>,
    pub output: Data,
}

/// `words` are the arguments after `kubectl`.
pub fn run(
    words: &[String],
    input: &Data,
    surroundings: &Surroundings<'_>,
) -> Result<Outcome, Unknown> {
    let arguments = Arguments::parse(words);
    if CREDENTIAL_FLAGS.iter().any(|flag| arguments.has(flag)) {
        return Err(Unknown::Credentials);
    }
    let (subcommand, operands) = arguments
        .positional
        .split_first()
        .ok_or(Unknown::Subcommand)?;
    let finder = Finder {
        arguments: &arguments,
        surroundings,
        input,
    };
    let mut requests = subcommands::requests(&finder, subcommand, operands)?;
    if arguments.has("--local") {
        requests.clear();
    } else if matches!(arguments.value("--dry-run"), Some("client" | "true")) {
        requests.retain(|request| matches!(request.permission.verb.as_str(), "get" | "list"));
    }
    let printed = match *subcommand {
        "get" => finder.find(operands),
        "create" => subcommands::created(&finder, operands),
        _ => Err(Unknown::Objects),
    };
    Ok(Outcome {
        subcommand: (*subcommand).to_owned(),
        requests,
        output: printed.map_or(Data::Unknown, Data::Objects),
    })
}
