//! Tells what is wrong with a package from what is wrong with this machine.

use serde::{Deserialize, Serialize};

use crate::checker::source::Location;

/// Why a package could not be rendered.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Package(#[from] Failure),
    /// The package may be sound, but rendering it takes something that is never allowed, such as a
    /// remote base or a plugin. It is listed as unchecked.
    #[error(transparent)]
    Refused(Failure),
    /// Helm is missing, the disk is full, or the like. Another try may succeed.
    #[error(transparent)]
    Machine(#[from] anyhow::Error),
}

/// A fault in the checked repository that prevents a verdict. Trying again will not help.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub message: String,
    pub location: Option<Location>,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            location: None,
        }
    }

    pub fn at(location: Location, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            location: Some(location),
        }
    }

    /// Adds a sentence that names the flag or setting which would help.
    pub fn with_advice(mut self, advice: &str) -> Self {
        self.message += &format!(". {advice}");
        self
    }

    pub fn in_file(path: &str, message: impl Into<String>) -> Self {
        Self::at(
            Location {
                path: path.to_owned(),
                line: None,
            },
            message,
        )
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.location {
            Some(location) => write!(f, "{location}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Failure {}
