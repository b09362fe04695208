//! A chart's object, as helm sees it.

use super::Command;
use crate::checker::package::Object;
use crate::checker::rbac::ApiVersion;

/// One occasion on which helm runs a hook.
pub struct HookRun<'a> {
    /// As in `pre-install`.
    pub event: &'a str,
    pub command: Command,
}

/// The facts about an object that decide which requests helm makes for it.
pub trait HelmObject {
    fn group(&self) -> &str;
    fn is(&self, group: &str, kind: &str) -> bool;
    fn is_hook(&self) -> bool;
    /// When this hook runs. Tests and rollbacks are left out.
    fn hook_runs(&self) -> impl Iterator<Item = HookRun<'_>>;
    /// As in "Deployment `web`".
    fn label(&self) -> String;
}

impl HelmObject for Object {
    fn group(&self) -> &str {
        ApiVersion::parse(&self.api_version).group
    }

    fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group() == group
    }

    fn is_hook(&self) -> bool {
        !self.hooks.is_empty() && !self.from_crds
    }

    fn hook_runs(&self) -> impl Iterator<Item = HookRun<'_>> {
        self.hooks.iter().filter_map(|event| {
            let command = match event.as_str() {
                "pre-install" | "post-install" => Command::Install,
                "pre-upgrade" | "post-upgrade" => Command::Upgrade,
                "pre-delete" | "post-delete" => Command::Uninstall,
                _ => return None,
            };
            Some(HookRun { event, command })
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
