//! A chart's object, as helm sees it.

use super::Command;
use crate::checker::package::Object;
use crate::checker::rbac::Resources;

/// What the installer's rules ask of an object's header.
pub trait HelmObject {
    fn group(&self) -> &str;
    fn is(&self, group: &str, kind: &str) -> bool;
    fn is_hook(&self) -> bool;
    /// Each event at which this hook runs, with its command. Tests and rollbacks are left out.
    fn occasions(&self) -> impl Iterator<Item = (&str, Command)>;
    /// As in "Deployment `web`".
    fn label(&self) -> String;
}

impl HelmObject for Object {
    fn group(&self) -> &str {
        Resources::group_and_version(&self.api_version).0
    }

    fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group() == group
    }

    fn is_hook(&self) -> bool {
        !self.hooks.is_empty() && !self.from_crds
    }

    fn occasions(&self) -> impl Iterator<Item = (&str, Command)> {
        self.hooks.iter().filter_map(|event| match event.as_str() {
            "pre-install" | "post-install" => Some((event.as_str(), Command::Install)),
            "pre-upgrade" | "post-upgrade" => Some((event.as_str(), Command::Upgrade)),
            "pre-delete" | "post-delete" => Some((event.as_str(), Command::Uninstall)),
            _ => None,
        })
    }

    fn label(&self) -> String {
        format!(
            "{}{} `{}`",
            if self.is_hook() { "the hook " } else { "" },
            self.kind,
            self.name
        )
    }
}
