//! What helm did in a build: the command that failed, and the changes to a release.

use std::sync::LazyLock;

use regex::Regex;

use super::explanation::{HelmFailure, ReleaseChange};
use super::mask::mask_and_shorten;
use super::text::regex;

const MAX_MESSAGE_BYTES: usize = 300;

/// Helm's words for an uninstall, whether it worked or not.
const UNINSTALLED: &str = r#"release "[^"]+" uninstalled|failed to delete release|uninstallation completed with|has been uninstalled due to"#;
const UPGRADED: &str = "has been upgraded\\. Happy Helming|UPGRADE FAILED|Rollback was a success";
/// Part of what a first install prints when it has worked.
const INSTALLED: &str = "REVISION: 1$";

static RELEASE_EVENT: LazyLock<Regex> =
    LazyLock::new(|| regex(&format!("({UNINSTALLED})|({UPGRADED})|{INSTALLED}")));

/// Something that helm did to a release.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReleaseEvent {
    Installed,
    Changed(ReleaseChange),
}

impl ReleaseEvent {
    /// A test may have put its own text before helm's.
    pub fn parse(line: &str) -> Option<Self> {
        let event = RELEASE_EVENT.captures(line.trim_end())?;
        Some(if event.get(1).is_some() {
            Self::Changed(ReleaseChange::Uninstall)
        } else if event.get(2).is_some() {
            Self::Changed(ReleaseChange::Upgrade)
        } else {
            Self::Installed
        })
    }
}

#[derive(Default)]
pub struct Helm {
    failure: Option<HelmFailure>,
    /// `helm upgrade --install` says that it installs, and then does not label its error.
    is_installing: bool,
    /// Whether the next line completes the failure's message.
    has_open_message: bool,
}

impl Helm {
    pub fn feed(&mut self, line: &str) {
        if std::mem::take(&mut self.has_open_message)
            && let Some(failure) = &mut self.failure
        {
            failure.message += line.trim_start().trim_start_matches('*');
        } else if let Some(error) = line.strip_prefix("Error: ") {
            self.feed_error(error);
        } else if line == "STATUS: deployed" {
            // A script tried again, and it worked.
            *self = Self::default();
        } else if line.ends_with("does not exist. Installing it now.") {
            self.is_installing = true;
        }
    }

    fn feed_error(&mut self, error: &str) {
        let is_installing = std::mem::take(&mut self.is_installing);
        let is_uninstall = error.starts_with("failed to delete release")
            || error.starts_with("uninstallation completed with");
        let (command, message) = if let Some(why) = error.strip_prefix("INSTALLATION FAILED: ") {
            ("install", why)
        } else if let Some(why) = error.strip_prefix("UPGRADE FAILED: ") {
            ("upgrade", why)
        } else if is_uninstall {
            ("uninstall", error)
        } else if is_installing {
            ("install", error)
        } else {
            return;
        };
        // A script that cleans up after a failure may fail again, and the first failure is the cause.
        if self.failure.is_none() {
            self.has_open_message = message.ends_with(':');
            self.failure = Some(HelmFailure {
                command: command.to_owned(),
                message: message.to_owned(),
            });
        }
    }

    pub fn finish(self) -> Option<HelmFailure> {
        let mut failure = self.failure?;
        failure.message = mask_and_shorten(&failure.message, MAX_MESSAGE_BYTES);
        Some(failure)
    }
}
