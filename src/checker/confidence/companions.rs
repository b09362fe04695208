//! Companion charts: those that bind roles and run nothing. An operator often has one that users
//! install in each namespace that it serves.

use std::collections::BTreeSet;
use std::path::Path;

use crate::checker::package::Manifests;
use crate::checker::rbac::Permission;
use crate::checker::source::Tree;

/// The limit for the templates of all the repository's charts together.
const MAX_TEMPLATE_BYTES: u64 = 8 << 20;
const WORKLOAD_KINDS: [&str; 4] = ["Deployment", "StatefulSet", "DaemonSet", "CronJob"];

/// The companion charts of one repository.
#[derive(Default)]
pub struct Companions {
    charts: Vec<CompanionChart>,
}

/// It is not rendered, so only the words in its templates are known.
pub(super) struct CompanionChart {
    pub directory: String,
    role_words: BTreeSet<String>,
}

impl Companions {
    pub fn read(tree: &Tree) -> Self {
        let directories = chart_directories(tree);
        if directories.len() < 2 {
            return Self::default();
        }
        let mut charts = Vec::new();
        let mut bytes_read = 0;
        for directory in directories {
            let templates = read_templates(tree, directory, &mut bytes_read);
            charts.extend(CompanionChart::from_templates(directory, &templates));
        }
        Self { charts }
    }

    /// The charts that none of these objects came from.
    pub(super) fn outside(&self, manifests: &Manifests) -> Vec<&CompanionChart> {
        let is_rendered = |chart: &CompanionChart| {
            let mut objects = manifests.objects.iter();
            objects.any(|object| Path::new(&object.origin.path).starts_with(&chart.directory))
        };
        self.charts
            .iter()
            .filter(|chart| !is_rendered(chart))
            .collect()
    }
}

impl CompanionChart {
    /// `None` if the chart has a workload, or binds no role.
    fn from_templates(directory: &str, templates: &[String]) -> Option<Self> {
        let has_kind = |kind: &str| {
            let line = format!("kind: {kind}");
            templates.iter().any(|text| text.contains(&line))
        };
        if !has_kind("RoleBinding") || WORKLOAD_KINDS.into_iter().any(has_kind) {
            return None;
        }
        let mut role_words = BTreeSet::new();
        for text in templates.iter().filter(|text| text.contains("apiGroups")) {
            let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '/');
            role_words.extend(words.map(String::from));
        }
        Some(Self {
            directory: directory.to_owned(),
            role_words,
        })
    }

    pub fn seems_to_grant(&self, permission: &Permission) -> bool {
        self.role_words.contains(&permission.resource) && self.role_words.contains(&permission.verb)
    }
}

fn chart_directories(tree: &Tree) -> BTreeSet<&str> {
    let mut directories = BTreeSet::new();
    for (path, _) in tree.files() {
        if path == "Chart.yaml" {
            directories.insert("");
        } else if let Some(directory) = path.strip_suffix("/Chart.yaml") {
            directories.insert(directory);
        }
    }
    directories
}

/// Leaves out CRDs, which are large and may mention any kind.
fn read_templates(tree: &Tree, chart: &str, bytes_read: &mut u64) -> Vec<String> {
    let mut templates = Vec::new();
    for (path, entry) in tree.files_under(chart) {
        if !path.contains("templates/") || path.contains("crd") {
            continue;
        }
        *bytes_read += entry.size;
        if *bytes_read > MAX_TEMPLATE_BYTES {
            break;
        }
        if let Ok(text) = tree.read_text(path) {
            templates.push(text);
        }
    }
    templates
}
