//! Moves each object's place from kustomize's output to the file and line where it is written.

use std::collections::HashMap;

use super::copy::Sources;
use crate::checker::package::objects::{Document, Manifests, Object, parse, yaml};
use crate::checker::rbac::{Binding, Role};
use crate::checker::source::Location;
use crate::checker::source::path::join;

/// Kustomize names each object's file in this annotation, because the copy asks it to.
const ORIGIN: &str = "config.kubernetes.io/origin";
/// A larger file is not parsed just to find the line of a CRD.
const MAX_CRD_FILE_BYTES: usize = 32 << 10;

/// `manifests` was parsed from `output`.
pub fn point_at_sources(manifests: &mut Manifests, output: &str, sources: &Sources) {
    let files = files_by_line(output, sources);
    let rendered = manifests.clone();
    let mut finder = Finder {
        sources,
        parsed: HashMap::new(),
    };
    let mut places = HashMap::new();
    for object in &mut manifests.objects {
        let line = object.origin.line.unwrap_or_default();
        let file = files.get(&line).unwrap_or(&sources.main_file);
        finder.relocate(object, file, &rendered);
        places.insert(Some(line), object.origin.clone());
    }
    let workloads = manifests
        .workloads
        .iter_mut()
        .map(|workload| &mut workload.origin);
    let apis = manifests.api_services.iter_mut().map(|api| &mut api.origin);
    for origin in workloads.chain(apis) {
        *origin = match places.get(&origin.line) {
            Some(place) => place.clone(),
            None => whole_file(&sources.main_file),
        };
    }
}

/// The file of each object that comes from one, by the output's line that has the object's `kind`.
fn files_by_line(output: &str, sources: &Sources) -> HashMap<u32, String> {
    let mut files = HashMap::new();
    // The output has been parsed before, so this cannot fail.
    let _ = yaml::each_document(output, |object| {
        let origin = yaml::document(object.at("metadata.annotations").get(ORIGIN).text());
        if let (Ok(origin), Some(line)) = (origin, object.key_line("kind")) {
            let path = without_dots(&join(&sources.directory, origin.get("path").text()));
            if sources.files.contains_key(&path) {
                files.insert(line, path);
            }
        }
        Ok(())
    });
    files
}

fn without_dots(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            name => parts.push(name),
        }
    }
    parts.join("/")
}

fn whole_file(path: &str) -> Location {
    Location {
        path: path.to_owned(),
        line: None,
    }
}

struct Finder<'a> {
    sources: &'a Sources,
    /// The objects as they are written, by file.
    parsed: HashMap<String, Manifests>,
}

impl Finder<'_> {
    fn relocate(&mut self, object: &mut Object, file: &str, rendered: &Manifests) {
        object.origin = whole_file(file);
        object.item_lines.clear();
        object.insertion = None;
        let size = self.sources.files.get(file).map_or(0, String::len);
        if object.kind == "CustomResourceDefinition" && size > MAX_CRD_FILE_BYTES {
            return;
        }
        let objects = self.objects_in(file);
        if let Some(written) = written_form(object, objects) {
            object.origin = written.origin.clone();
            if binding_of(written, objects).map(|binding| binding.subjects.len())
                == binding_of(object, rendered).map(|binding| binding.subjects.len())
            {
                object.item_lines.clone_from(&written.item_lines);
            }
        }
        if let Some(role) = role_of(object, rendered) {
            self.locate_rules(object, role, file);
        }
    }

    /// A strategic merge patch replaces a role's rules, so a fix then belongs in the patch.
    fn locate_rules(&mut self, object: &mut Object, role: &Role, own_file: &str) {
        object.item_lines.clear();
        let sources = self.sources;
        let patches = sources
            .files
            .keys()
            .filter(|path| !sources.resources.contains(*path));
        let mut best: Option<(Object, Role)> = None;
        for file in [own_file].into_iter().chain(patches.map(String::as_str)) {
            let objects = self.objects_in(file);
            if let Some(header) = written_form(object, objects)
                && let Some(written) = role_of(header, objects)
                && written.rules.iter().all(|rule| role.rules.contains(rule))
                && best
                    .as_ref()
                    .is_none_or(|(_, known)| written.rules.len() > known.rules.len())
            {
                best = Some((header.clone(), written.clone()));
            }
        }
        let Some((header, written)) = best else {
            return;
        };
        for rule in &role.rules {
            // A rule that a JSON patch adds is shown at its role.
            let index = written.rules.iter().position(|own| own == rule);
            let place = index.map_or(header.origin.clone(), |index| header.item_origin(index));
            object.item_lines.extend(place.line);
        }
        object.insertion = header.insertion;
        object.origin = header.origin;
    }

    fn objects_in(&mut self, file: &str) -> &Manifests {
        let text = self.sources.files.get(file);
        self.parsed.entry(file.to_owned()).or_insert_with(|| {
            let document = Document {
                name: file.to_owned(),
                text: text.cloned().unwrap_or_default(),
            };
            parse(&[document], "").unwrap_or_default()
        })
    }
}

/// The object of a file that `rendered` was made from. Kustomize may have added to its name, and a
/// patch may have turned a ClusterRole into a Role.
fn written_form<'a>(rendered: &Object, file: &'a Manifests) -> Option<&'a Object> {
    let family = |kind: &str| kind.trim_start_matches("Cluster").to_owned();
    let objects = file.objects.iter();
    objects
        .filter(|object| family(&object.kind) == family(&rendered.kind))
        .filter(|object| rendered.name.contains(&object.name))
        .max_by_key(|object| {
            let has_same_namespace = object.namespace == rendered.namespace;
            (
                object.name.len(),
                object.kind == rendered.kind,
                has_same_namespace,
            )
        })
}

fn role_of<'a>(object: &Object, manifests: &'a Manifests) -> Option<&'a Role> {
    manifests.roles.iter().find(|role| {
        let is_same_kind = object.kind == format!("{:?}", role.kind);
        is_same_kind && role.name() == object.name && role.metadata.namespace == object.namespace
    })
}

fn binding_of<'a>(object: &Object, manifests: &'a Manifests) -> Option<&'a Binding> {
    manifests.bindings.iter().find(|binding| {
        let is_same_kind = object.kind == format!("{:?}", binding.kind);
        is_same_kind
            && binding.name() == object.name
            && binding.metadata.namespace == object.namespace
    })
}
