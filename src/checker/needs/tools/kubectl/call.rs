//! What a kubectl command is given, and what it comes to.

use super::targets::Target;
use crate::checker::needs::tools::budget::Budget;
use crate::checker::needs::tools::launch::Files;
use crate::checker::rbac::Resources;

pub struct Surroundings<'a> {
    /// The pod's namespace, which is kubectl's default.
    pub namespace: &'a str,
    pub resources: &'a Resources,
    pub files: Files<'a>,
    pub budget: &'a Budget,
}

/// What goes through a pipe.
#[derive(Clone, Default)]
pub enum Data {
    #[default]
    Unknown,
    Text(String),
    /// What an earlier kubectl command printed.
    Objects(Vec<Target>),
}

/// Why a command's requests are not known.
#[derive(Clone, Copy, Debug)]
pub enum Unknown {
    Subcommand,
    Objects,
    Resource,
    Credentials,
}

impl Unknown {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Subcommand => "it runs a kubectl subcommand whose requests are not known",
            Self::Objects => "the package does not show which objects its kubectl command is for",
            Self::Resource => {
                "it runs kubectl on a resource that is neither built in nor in the package"
            }
            Self::Credentials => "it runs kubectl with credentials that may not be the pod's",
        }
    }
}
