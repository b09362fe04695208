//! What is wrong with a chart or a manifest, as opposed to this machine.

use serde::{Deserialize, Serialize};

use crate::checker::source::Location;

/// A fault in the checked tree that prevents a verdict. Trying again will not help.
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
