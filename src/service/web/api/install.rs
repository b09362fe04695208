//! The commands that install a passing build's version.

use crate::service::build_comment::install::{self, Origin};
use crate::service::config::Config;
use crate::service::model::{InstallInstructions, State};
use crate::service::store::history::builds::Stored;

/// What was stored with the build. One that has nothing stored gets a checkout and a pull.
pub fn instructions(stored: &Stored, config: &Config) -> InstallInstructions {
    if stored.build.status != State::Passed {
        return InstallInstructions::default();
    }
    if let Some(instructions) = &stored.install {
        return instructions.clone();
    }
    let origin = Origin {
        repository_url: &config.github.web_link(&stored.build.repository),
        pull_request: stored.build.pull_request,
    };
    install::instructions(&stored.details, &origin, None)
}
