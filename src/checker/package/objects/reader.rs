//! Reads Kubernetes objects, and keeps the parts of each kind that the checks need.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use super::line_map::LineMap;
use super::model::{ApiService, Insertion, Manifests, Object};
use super::olm::{self, InstallMode, Installation};
use super::weight::Weight;
use super::yaml::{self, Invalid, Node};
use super::{crds, pods, secrets};
use crate::checker::rbac::{self, Account, ApiVersion, Binding, Role};
use crate::checker::source::Location;

/// The most verb, group, resource and name combinations that all rules together may hold.
const MAX_COMBINATIONS: usize = 1_000_000;
/// Helm knows fewer hook events than this, and fewer deletion policies.
const MAX_WORDS_IN_ANNOTATION: usize = 20;

type Labels = BTreeMap<String, String>;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ServiceName {
    namespace: String,
    name: String,
}

struct Pod {
    account: Account,
    labels: Labels,
}

/// Collects the objects of several texts.
#[derive(Default)]
pub struct Reader<'a> {
    default_namespace: &'a str,
    olm_mode: Option<InstallMode>,
    manifests: Manifests,
    combinations: usize,
    weight: Weight,
    pods: Vec<Pod>,
    selectors: BTreeMap<ServiceName, Labels>,
    /// The Service behind each of `manifests.api_services`.
    backends: Vec<ServiceName>,
}

/// The text that is being read.
struct Text<'t> {
    lines: Vec<&'t str>,
    path: &'t str,
    map: &'t mut dyn LineMap,
}

impl<'a> Reader<'a> {
    pub fn new(default_namespace: &'a str) -> Self {
        Self {
            default_namespace,
            ..Self::default()
        }
    }

    /// `olm_mode` is the mode in which a ClusterServiceVersion is installed.
    pub fn for_olm(default_namespace: &'a str, olm_mode: Option<InstallMode>) -> Self {
        Self {
            olm_mode,
            ..Self::new(default_namespace)
        }
    }

    pub fn objects(&mut self) -> &mut [Object] {
        &mut self.manifests.objects
    }

    pub fn read(&mut self, text: &str, path: &str, map: &mut dyn LineMap) -> Result<(), Invalid> {
        let text = &*yaml::with_spaced_comments(text);
        let mut source = Text {
            lines: yaml::lines(text)?,
            path,
            map,
        };
        yaml::each_document(text, |document| self.add(&document, &mut source))
    }

    /// Now that all objects are known, finds the accounts behind each APIService.
    pub fn finish(mut self) -> Manifests {
        for (api, backend) in self.manifests.api_services.iter_mut().zip(&self.backends) {
            let Some(selector) = self.selectors.get(backend) else {
                continue;
            };
            for Pod { account, labels } in &self.pods {
                let has_label = |(key, value)| labels.get(key) == Some(value);
                let is_selected = !selector.is_empty() && selector.iter().all(has_label);
                if is_selected && account.namespace == backend.namespace {
                    api.accounts.push(account.clone());
                }
            }
        }
        self.manifests.estimated_bytes = self.weight.bytes;
        self.manifests
    }

    fn add(&mut self, node: &Node<'_>, text: &mut Text<'_>) -> Result<(), Invalid> {
        let kind = node.get("kind").text();
        if node.is_list() {
            return self.add_items(node, text);
        }
        if kind.ends_with("List") && node.key_line("items").is_some() {
            return self.add_items(node.get("items"), text);
        }
        if !node.is_map() {
            return Err(Invalid {
                line: node.line,
                why: "this is not a Kubernetes object".into(),
            });
        }
        // A kustomization describes how to make objects, and is not installed itself.
        let api_version = node.get("apiVersion").text();
        if kind.is_empty() || api_version.starts_with("kustomize.config.k8s.io/") {
            return Ok(());
        }

        self.weight.add_header(node)?;
        let mut object = self.header(node);
        let range = node.line.saturating_sub(1) as usize..node.last_line() as usize;
        let lines = text.lines.get(range).unwrap_or_default();
        text.map.begin_object(&object, lines, node.line);
        let kind_line = node.key_line("kind").unwrap_or(node.line);
        object.origin = Location {
            path: text.path.to_owned(),
            line: text.map.source_line(kind_line),
        };
        self.add_body(node, &mut object, text)?;
        self.manifests.objects.push(object);
        Ok(())
    }

    fn add_items(&mut self, list: &Node<'_>, text: &mut Text<'_>) -> Result<(), Invalid> {
        for item in list.items() {
            if item.is_map() {
                self.add(item, text)?;
            }
        }
        Ok(())
    }

    fn header(&self, node: &Node<'_>) -> Object {
        let (kind, metadata) = (node.get("kind").string(), node.get("metadata"));
        let annotation = |key: &str| metadata.get("annotations").get(key).text().trim();
        let list = |key: &str| {
            annotation(key)
                .split([',', ' '])
                .filter(|word| !word.is_empty())
                .take(MAX_WORDS_IN_ANNOTATION)
                .map(str::to_owned)
                .collect()
        };
        let namespace = match kind.as_str() {
            "ClusterRole" | "ClusterRoleBinding" => "",
            _ => metadata
                .get("namespace")
                .non_empty()
                .unwrap_or(self.default_namespace),
        };
        let api_version = match (node.get("apiVersion").text(), kind.as_str()) {
            // An item of a typed list, such as a RoleList, may leave its version out.
            ("", "Role" | "ClusterRole" | "RoleBinding" | "ClusterRoleBinding") => {
                format!("{}/v1", rbac::GROUP)
            }
            (written, _) => written.to_owned(),
        };
        let resource_policy = match annotation("helm.sh/resource-policy") {
            "" => None,
            policy => Some(policy.to_owned()),
        };
        Object {
            settings_digest: pods::settings_digest(&api_version, node),
            api_version,
            namespace: namespace.to_owned(),
            name: metadata.get("name").string(),
            kind,
            hooks: list("helm.sh/hook"),
            hook_weight: annotation("helm.sh/hook-weight").parse().unwrap_or(0),
            hook_delete_policies: list("helm.sh/hook-delete-policy"),
            resource_policy,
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
        let group = ApiVersion::parse(&object.api_version).group;
        let item_lines = |key| {
            node.get(key)
                .items()
                .iter()
                .map_while(|item| text.map.source_line(item.line))
                .collect()
        };
        match (group, object.kind.as_str()) {
            (rbac::GROUP, "Role" | "ClusterRole") => {
                self.weight.add_content(node)?;
                let mut role: Role = deserialize(node, object)?;
                role.metadata.namespace.clone_from(namespace);
                self.count_combinations(&role, node.line)?;
                self.manifests.roles.push(role);
                object.item_lines = item_lines("rules");
                object.insertion = insertion(node, text);
            }
            (rbac::GROUP, "RoleBinding" | "ClusterRoleBinding") => {
                self.weight.add_content(node)?;
                let mut binding: Binding = deserialize(node, object)?;
                binding.metadata.namespace.clone_from(namespace);
                self.manifests.bindings.push(binding);
                object.item_lines = item_lines("subjects");
            }
            (olm::GROUP, olm::KIND) => self.add_csv(node, text)?,
            ("", "ServiceAccount") => self.manifests.accounts.push(Account::new(namespace, name)),
            ("", "ConfigMap") => {
                self.weight.add_content(node)?;
                let config_map = pods::config_map(object, node);
                self.manifests.config_maps.push(config_map);
            }
            ("", "Secret") => {
                self.weight.add_content(node)?;
                let settings = secrets::settings(object, node);
                self.manifests.secret_settings.push(settings);
            }
            ("", "Service") => {
                self.weight.add_content(node.at("spec.selector"))?;
                let service = ServiceName {
                    namespace: namespace.clone(),
                    name: name.clone(),
                };
                self.selectors
                    .insert(service, labels(node.at("spec.selector")));
            }
            ("apiextensions.k8s.io", "CustomResourceDefinition") => {
                let crd = crds::crd(node.get("spec"));
                let names = crd.short_names.len() + crd.versions.len() + crd.subresources.len();
                self.weight.add_values(names, node)?;
                self.manifests.crds.push(crd);
            }
            ("apiregistration.k8s.io", "APIService") => {
                let (group, service) = (node.at("spec.group").string(), node.at("spec.service"));
                self.manifests.api_services.push(ApiService {
                    group,
                    accounts: vec![],
                    origin: origin.clone(),
                });
                self.backends.push(ServiceName {
                    namespace: service.get("namespace").string(),
                    name: service.get("name").string(),
                });
            }
            _ => {
                if let Some(pod) = pods::pod_template(group, node) {
                    self.weight.add_content(pod)?;
                    let workload = pods::workload(object, pod.get("spec"));
                    self.pods.push(Pod {
                        account: workload.account.clone(),
                        labels: labels(pod.at("metadata.labels")),
                    });
                    self.manifests.workloads.push(workload);
                }
            }
        }
        Ok(())
    }

    fn add_csv(&mut self, csv: &Node<'_>, text: &Text<'_>) -> Result<(), Invalid> {
        self.weight.add_content(csv.at("spec.install"))?;
        let installation = Installation {
            csv,
            namespace: self.default_namespace,
            mode: self.olm_mode,
            locate: &|line| Location {
                path: text.path.to_owned(),
                line: text.map.source_line(line),
            },
            insertion: &|entry| insertion(entry, text),
        };
        let made = installation.objects()?;
        for role in &made.roles {
            self.count_combinations(role, csv.line)?;
        }
        self.manifests.extend(made);
        Ok(())
    }

    fn count_combinations(&mut self, role: &Role, line: u32) -> Result<(), Invalid> {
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

fn deserialize<T: DeserializeOwned>(node: &Node<'_>, object: &Object) -> Result<T, Invalid> {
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

/// A fix can only add to a block-style list, under a `rules:` line that is written out in the file.
fn insertion(role: &Node<'_>, text: &Text<'_>) -> Option<Insertion> {
    let text_of = |line: u32| text.lines.get(line.checked_sub(1)? as usize);
    let indent_of = |line: &str| line.len() - line.trim_start().len();
    let key_line = role.key_line("rules")?;
    let key = text_of(key_line)?;
    // In a ClusterServiceVersion, the key may be the first of a list's item.
    let indent_and_dash = key.trim_end().strip_suffix("rules:")?;
    if !matches!(indent_and_dash.trim(), "" | "-") {
        return None;
    }
    let mut indent = indent_and_dash.len();
    if let Some(first_rule) = role.get("rules").items().first() {
        let first_rule = text_of(first_rule.line)?;
        if !first_rule.trim_start().starts_with('-') {
            return None;
        }
        indent = indent_of(first_rule);
    }
    Some(Insertion {
        after_line: text.map.identical_source_line(key_line)?,
        indent,
    })
}

fn labels(node: &Node<'_>) -> Labels {
    node.entries()
        .map(|(key, value)| (key.to_owned(), value.string()))
        .collect()
}
