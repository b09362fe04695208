//! How to install what a build made.

use serde::{Deserialize, Serialize};

/// All of its text is safe to paste into a shell, and to show as Markdown.
///
/// Its JSON is stored in `builds.install`. So never rename a field.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct InstallInstructions {
    /// Checks out the commit that was built.
    pub checkout: Option<String>,
    /// Installs that checkout with the build's images. It has been proved by rendering.
    pub command: Option<String>,
    /// Pulls the build's images.
    pub pull: Option<String>,
    /// Sentences with code spans: why there is no command, or what the command leaves out.
    pub notes: Vec<String>,
}

impl InstallInstructions {
    /// What to run, in order.
    pub fn commands(&self) -> Vec<String> {
        let last = self.command.as_ref().or(self.pull.as_ref());
        self.checkout.iter().chain(last).cloned().collect()
    }
}
