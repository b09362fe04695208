//! A quick look at which kinds of object a file holds, without parsing it.

use std::ops::BitOrAssign;
use std::sync::LazyLock;

use regex::Regex;

/// An object's own `kind`, which is not indented. A pattern that starts with plain text is quick to find.
static KIND: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\nkind:[ \t]+["']?([A-Za-z]+)"#).expect("the pattern is valid"));

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kinds {
    pub has_object: bool,
    pub has_workload: bool,
    pub has_binding: bool,
    /// A ClusterServiceVersion.
    pub has_csv: bool,
}

impl Kinds {
    pub fn in_text(text: &str) -> Self {
        let first_line = format!("\n{}", text.lines().next().unwrap_or_default());
        let mut kinds = Self::default();
        for found in KIND
            .captures_iter(&first_line)
            .chain(KIND.captures_iter(text))
        {
            kinds.has_object = true;
            match &found[1] {
                "Deployment" | "StatefulSet" | "DaemonSet" | "CronJob" | "Job" => {
                    kinds.has_workload = true;
                }
                "RoleBinding" | "ClusterRoleBinding" => kinds.has_binding = true,
                "ClusterServiceVersion" => kinds.has_csv = true,
                _ => {}
            }
        }
        kinds
    }

    /// Whether the objects could install an operator.
    pub fn is_install(self) -> bool {
        self.has_workload && self.has_binding && !self.has_csv
    }
}

impl BitOrAssign for Kinds {
    fn bitor_assign(&mut self, other: Self) {
        self.has_object |= other.has_object;
        self.has_workload |= other.has_workload;
        self.has_binding |= other.has_binding;
        self.has_csv |= other.has_csv;
    }
}
