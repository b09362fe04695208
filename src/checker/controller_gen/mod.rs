//! Finds the roles that controller-gen writes from `+kubebuilder:rbac` markers. An edit to such a
//! role would be overwritten, so its fix is a marker.

mod recipes;

use std::sync::LazyLock;

use regex::Regex;

use crate::checker::needs::go::RbacMarker;
use crate::checker::package::{Manifests, Object};
use crate::checker::rbac::{PolicyRule, Role};
use crate::checker::source::Tree;
use crate::checker::source::path::{base_name, directory, join};
use recipes::Recipes;

/// A copy of the generated role may have a few rules of its own.
const MIN_PERCENT_FROM_MARKERS: usize = 80;
/// Only this many of a role's permissions are compared with the markers.
const MAX_COMPARED: usize = 2000;

static FILES_GET: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\.Files\.Get\s+"([^"]+)""#).expect("the pattern is valid"));
static GENERATED_NOTICE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(#|/\*).*(do not edit|auto-?generated|code generated)")
        .expect("the pattern is valid")
});

#[derive(Default)]
pub struct GeneratedRoles {
    roles: Vec<GeneratedRole>,
    pub markers: Vec<RbacMarker>,
}

pub struct GeneratedRole {
    kind: String,
    name: String,
    /// Completes "run ...", as in "`make manifests`".
    pub command: String,
    /// The file is controller-gen's own output, so a Role in it comes from markers with a namespace.
    pub is_original: bool,
}

impl GeneratedRoles {
    /// `markers` are those of the programs that the package runs.
    pub fn find(tree: &Tree, manifests: &Manifests, markers: Vec<RbacMarker>) -> Self {
        let mut found = Self {
            roles: Vec::new(),
            markers,
        };
        let mut objects = manifests.objects.iter();
        let has_usual_file = objects.any(|object| is_usual_file(&object.origin.path));
        if found.markers.is_empty() && !has_usual_file {
            return found;
        }
        let recipes = Recipes::read(tree);
        for role in &manifests.roles {
            let mut objects = manifests.objects.iter();
            if let Some(header) = objects.find(|object| is_header_of(object, role))
                && let Some(generated) = found.recognise(tree, &recipes, role, header)
            {
                found.roles.push(generated);
            }
        }
        found
    }

    pub fn get(&self, header: &Object) -> Option<&GeneratedRole> {
        let mut roles = self.roles.iter();
        roles.find(|role| role.kind == header.kind && role.name == header.name)
    }

    fn recognise(
        &self,
        tree: &Tree,
        recipes: &Recipes,
        role: &Role,
        header: &Object,
    ) -> Option<GeneratedRole> {
        let path = &header.origin.path;
        let generated = |command: String, is_original: bool| GeneratedRole {
            kind: header.kind.clone(),
            name: header.name.clone(),
            command,
            is_original,
        };
        if let Some(command) = recipes.generating(path) {
            return Some(generated(command.to_owned(), true));
        }
        if !self.is_from_markers(role) {
            return None;
        }
        let text = tree.read_text(path).ok()?;
        let mut sources = files_read_by(path, &text);
        sources.push(path.clone());
        if let Some(command) = sources.iter().find_map(|source| recipes.copying_to(source)) {
            return Some(generated(command, false));
        }
        if GENERATED_NOTICE.is_match(&text) {
            let first = recipes.any_generator()?;
            let command = format!("{first}, and then what generates `{path}`");
            return Some(generated(command, false));
        }
        if is_usual_file(path) && !text.contains("{{") && recipes.any_generator().is_none() {
            return Some(generated("controller-gen".to_owned(), true));
        }
        None
    }

    fn is_from_markers(&self, role: &Role) -> bool {
        let (mut all, mut marked) = (0, 0);
        let combinations = role.rules.iter().flat_map(PolicyRule::combinations);
        for combination in combinations.take(MAX_COMPARED) {
            all += 1;
            let mut markers = self.markers.iter();
            if markers.any(|marker| marker.rule.covers(&combination)) {
                marked += 1;
            }
        }
        marked > 0 && marked * 100 >= all * MIN_PERCENT_FROM_MARKERS
    }
}

/// The marker that asks for `rule`, with its newline.
pub fn marker_text(rule: &PolicyRule, namespace: Option<&str>) -> String {
    let groups = match rule.api_groups.join(";") {
        groups if groups.is_empty() => "\"\"".to_owned(),
        groups => groups,
    };
    let mut text = format!("// +kubebuilder:rbac:groups={groups}");
    if let Some(namespace) = namespace {
        text += &format!(",namespace={namespace}");
    }
    text += &format!(",resources={}", rule.resources.join(";"));
    if !rule.resource_names.is_empty() {
        text += &format!(",resourceNames={}", rule.resource_names.join(";"));
    }
    text + &format!(",verbs={}\n", rule.verbs.join(";"))
}

fn is_usual_file(path: &str) -> bool {
    base_name(path) == "role.yaml" && base_name(directory(path)) == "rbac"
}

fn is_header_of(object: &Object, role: &Role) -> bool {
    let kind = match role.namespace() {
        Some(_) => "Role",
        None => "ClusterRole",
    };
    object.kind == kind && object.name == role.name()
}

/// The files of its chart that a template reads with `.Files.Get`.
fn files_read_by(path: &str, template: &str) -> Vec<String> {
    let Some((chart, _)) = path.rsplit_once("templates/") else {
        return Vec::new();
    };
    let reads = FILES_GET.captures_iter(template);
    reads
        .map(|read| join(chart.trim_end_matches('/'), &read[1]))
        .collect()
}
