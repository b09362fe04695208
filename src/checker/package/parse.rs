//! Turns YAML or JSON into `Manifests`.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde::de::{DeserializeOwned, IgnoredAny};

use super::yaml::{self, Invalid, Node};
use super::{ApiService, Crd, Failure, Insertion, Manifests, Object, workload};
use crate::checker::rbac::{self, Account, Binding, Resources, Role};
use crate::checker::source::Location;

/// The most verb, group, resource and name combinations that all rules together may hold.
const MAX_COMBINATIONS: usize = 1_000_000;

/// A file's text, and what messages call it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Document {
    pub name: String,
    pub text: String,
}

/// Reads ready manifests. Objects that name no namespace are in `namespace`.
pub fn parse(documents: &[Document], namespace: &str) -> Result<Manifests, Failure> {
    let mut reader = Reader::new(namespace);
    for Document { name, text } in documents {
        let text = &separate_json(text);
        reader
            .read(text, name, &mut Verbatim)
            .map_err(|Invalid { line, why }| {
                Failure::at(
                    Location::new(name, line),
                    format!("cannot read this manifest: {why}"),
                )
            })?;
    }
    Ok(reader.finish())
}

/// JSON objects that follow each other, as `jq` writes them, become one array on the same lines.
fn separate_json(text: &str) -> Cow<'_, str> {
    if !text.trim_start().starts_with('{') {
        return text.into();
    }
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let (mut objects, mut start) = (Vec::new(), 0);
    while let Some(object) = stream.next() {
        if object.is_err() {
            return text.into();
        }
        objects.push(&text[start..stream.byte_offset()]);
        start = stream.byte_offset();
    }
    format!("[{}]", objects.join(",")).into()
}

/// Relates the text that is being read to the file that it came from.
pub trait Lines {
    /// Prepares for questions about `object`, which is written on these lines.
    fn begin(&mut self, _object: &Object, _lines: &[&str], _first_line: u32) {}
    /// The file's line that gave `line`, or the nearest before it.
    fn source_of(&self, line: u32) -> Option<u32>;
    /// The same, only if the file has that very text.
    fn verbatim(&self, line: u32) -> Option<u32>;
}

pub struct Verbatim;

impl Lines for Verbatim {
    fn source_of(&self, line: u32) -> Option<u32> {
        Some(line)
    }

    fn verbatim(&self, line: u32) -> Option<u32> {
        Some(line)
    }
}

type Labels = BTreeMap<String, String>;

pub struct Reader<'a> {
    namespace: &'a str,
    manifests: Manifests,
    combinations: usize,
    pods: Vec<(Account, Labels)>,
    selectors: BTreeMap<(String, String), Labels>,
    /// The namespace and name of the Service behind each of `manifests.api_services`.
    backends: Vec<(String, String)>,
}

struct Text<'t> {
    lines: Vec<&'t str>,
    path: &'t str,
    map: &'t mut dyn Lines,
}

impl<'a> Reader<'a> {
    pub fn new(namespace: &'a str) -> Self {
        let (manifests, pods, selectors, backends) = Default::default();
        Self {
            namespace,
            manifests,
            combinations: 0,
            pods,
            selectors,
            backends,
        }
    }

    pub fn objects(&mut self) -> &mut [Object] {
        &mut self.manifests.objects
    }

    pub fn read(&mut self, text: &str, path: &str, map: &mut dyn Lines) -> Result<(), Invalid> {
        let mut source = Text {
            lines: text.lines().collect(),
            path,
            map,
        };
        yaml::each_document(text, |document| self.add(&document, &mut source))
    }

    pub fn finish(mut self) -> Manifests {
        for (api, backend) in self.manifests.api_services.iter_mut().zip(&self.backends) {
            let Some(selector) = self
                .selectors
                .get(backend)
                .filter(|selector| !selector.is_empty())
            else {
                continue;
            };
            let selected = self.pods.iter().filter(|(account, labels)| {
                account.namespace == backend.0
                    && selector
                        .iter()
                        .all(|(key, value)| labels.get(key) == Some(value))
            });
            api.accounts = selected.map(|(account, _)| account.clone()).collect();
        }
        self.manifests
    }

    fn add(&mut self, node: &Node<'_>, text: &mut Text<'_>) -> Result<(), Invalid> {
        let kind = node.get("kind").text();
        if node.is_list() || kind.ends_with("List") && node.key_line("items").is_some() {
            let items = if node.is_list() {
                node
            } else {
                node.get("items")
            };
            return items
                .items()
                .iter()
                .filter(|item| item.is_map())
                .try_for_each(|item| self.add(item, text));
        }
        if !node.is_map() {
            return Err(Invalid {
                line: node.line,
                why: "this is not a Kubernetes object".into(),
            });
        }
        // A kustomization is a recipe for manifests, and none itself.
        if kind.is_empty()
            || node
                .get("apiVersion")
                .text()
                .starts_with("kustomize.config.k8s.io/")
        {
            return Ok(());
        }
        let mut object = self.header(node);
        let lines = text
            .lines
            .get(node.line.saturating_sub(1) as usize..node.last_line() as usize);
        text.map
            .begin(&object, lines.unwrap_or_default(), node.line);
        let line = text
            .map
            .source_of(node.key_line("kind").unwrap_or(node.line));
        object.origin = Location {
            path: text.path.to_owned(),
            line,
        };
        self.add_body(node, &mut object, text)?;
        self.manifests.objects.push(object);
        Ok(())
    }

    fn header(&self, node: &Node<'_>) -> Object {
        let (kind, metadata) = (node.get("kind").string(), node.get("metadata"));
        let annotation = |key: &str| metadata.get("annotations").get(key).text().trim();
        let list = |key: &str| {
            annotation(key)
                .split([',', ' '])
                .filter(|it| !it.is_empty())
                .map(str::to_owned)
                .collect()
        };
        let namespace = match kind.as_str() {
            "ClusterRole" | "ClusterRoleBinding" => "",
            _ => metadata
                .get("namespace")
                .non_empty()
                .unwrap_or(self.namespace),
        };
        let api_version = match (node.get("apiVersion").text(), kind.as_str()) {
            // An item of a typed list, such as a RoleList, may leave its version out.
            ("", "Role" | "ClusterRole" | "RoleBinding" | "ClusterRoleBinding") => {
                format!("{}/v1", rbac::GROUP)
            }
            (written, _) => written.to_owned(),
        };
        Object {
            api_version,
            namespace: namespace.to_owned(),
            name: metadata.get("name").string(),
            kind,
            hooks: list("helm.sh/hook"),
            hook_weight: annotation("helm.sh/hook-weight").parse().unwrap_or(0),
            hook_delete_policies: list("helm.sh/hook-delete-policy"),
            resource_policy: Some(annotation("helm.sh/resource-policy").to_owned())
                .filter(|it| !it.is_empty()),
            ..Object::default()
        }
    }

    fn add_body(
        &mut self,
        node: &Node<'_>,
        object: &mut Object,
        text: &Text<'_>,
    ) -> Result<(), Invalid> {
        let Object {
            namespace,
            name,
            origin,
            ..
        } = &*object;
        let group = Resources::group_and_version(&object.api_version).0;
        let item_lines = |key| {
            node.get(key)
                .items()
                .iter()
                .map_while(|it| text.map.source_of(it.line))
                .collect()
        };
        match (group, object.kind.as_str()) {
            (rbac::GROUP, "Role" | "ClusterRole") => {
                let mut role: Role = convert(node, object)?;
                role.metadata.namespace.clone_from(namespace);
                self.count(&role, node.line)?;
                self.manifests.roles.push(role);
                object.item_lines = item_lines("rules");
                object.insertion = insertion(node, text);
            }
            (rbac::GROUP, "RoleBinding" | "ClusterRoleBinding") => {
                let mut binding: Binding = convert(node, object)?;
                binding.metadata.namespace.clone_from(namespace);
                self.manifests.bindings.push(binding);
                object.item_lines = item_lines("subjects");
            }
            ("", "ServiceAccount") => self.manifests.accounts.push(Account::new(namespace, name)),
            ("", "ConfigMap") => self
                .manifests
                .config_maps
                .push(workload::config_map(name, namespace, node)),
            ("", "Service") => {
                self.selectors.insert(
                    (namespace.clone(), name.clone()),
                    labels(node.at("spec.selector")),
                );
            }
            ("apiextensions.k8s.io", "CustomResourceDefinition") => {
                self.manifests.crds.push(crd(node.get("spec")))
            }
            ("apiregistration.k8s.io", "APIService") => {
                let (group, service) = (node.at("spec.group").string(), node.at("spec.service"));
                self.manifests.api_services.push(ApiService {
                    group,
                    accounts: vec![],
                    origin: origin.clone(),
                });
                self.backends.push((
                    service.get("namespace").string(),
                    service.get("name").string(),
                ));
            }
            (_, kind) => {
                if let Some(pod) = workload::pod_of(group, node) {
                    let workload =
                        workload::workload(kind, name, namespace, pod.get("spec"), origin.clone());
                    self.pods
                        .push((workload.account.clone(), labels(pod.at("metadata.labels"))));
                    self.manifests.workloads.push(workload);
                }
            }
        }
        Ok(())
    }

    fn count(&mut self, role: &Role, line: u32) -> Result<(), Invalid> {
        for rule in &role.rules {
            self.combinations += rule.combinations().take(MAX_COMBINATIONS + 1).count();
            if self.combinations > MAX_COMBINATIONS {
                let why = format!(
                    "the roles hold more than {MAX_COMBINATIONS} combinations of verb and resource"
                );
                return Err(Invalid { line, why });
            }
        }
        Ok(())
    }
}

fn convert<T: DeserializeOwned>(node: &Node<'_>, object: &Object) -> Result<T, Invalid> {
    serde_path_to_error::deserialize(node.to_json()).map_err(|error| Invalid {
        line: node.line,
        why: format!(
            "in {} `{}`, `{}`: {}",
            object.kind,
            object.name,
            error.path(),
            error.inner()
        ),
    })
}

/// Only a block list under a `rules:` that the file itself spells out can be added to.
fn insertion(role: &Node<'_>, text: &Text<'_>) -> Option<Insertion> {
    let line_text = |line: u32| text.lines.get(line.checked_sub(1)? as usize);
    let key = role.key_line("rules")?;
    let first = role.get("rules").items().first();
    let indented = line_text(first.map_or(key, |rule| rule.line))?;
    let is_block = line_text(key)?.trim() == "rules:"
        && (first.is_none() || indented.trim_start().starts_with('-'));
    let indent = indented.len() - indented.trim_start().len();
    is_block.then_some(Insertion {
        after_line: text.map.verbatim(key)?,
        indent,
    })
}

fn labels(node: &Node<'_>) -> Labels {
    node.entries()
        .map(|(key, value)| (key.to_owned(), value.string()))
        .collect()
}

fn crd(spec: &Node<'_>) -> Crd {
    // `v1beta1` has the version and subresources at the top; `v1` has them for each version.
    let levels = || spec.get("versions").items().iter().chain([spec]);
    let versions = spec
        .get("versions")
        .items()
        .iter()
        .map(|version| version.get("name"))
        .chain([spec.get("version")]);
    let subresources: BTreeSet<&str> = levels()
        .flat_map(|it| it.get("subresources").entries())
        .map(|it| it.0)
        .collect();
    Crd {
        group: spec.get("group").string(),
        kind: spec.at("names.kind").string(),
        plural: spec.at("names.plural").string(),
        short_names: spec
            .at("names.shortNames")
            .items()
            .iter()
            .map(Node::string)
            .collect(),
        versions: versions
            .filter_map(|version| Some(version.non_empty()?.to_owned()))
            .collect(),
        namespaced: spec.get("scope").text() != "Cluster",
        subresources: subresources.into_iter().map(str::to_owned).collect(),
    }
}
