//! What well-known images need, by version and arguments. The table is `images.toml`.

use std::sync::LazyLock;

use semver::{Version, VersionReq};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::flags::Flags;
use super::request::Request;
use crate::checker::needs::{Doubt, Doubts, Scope};
use crate::checker::rbac::Permission;
use crate::checker::source::path::base_name;

static TABLE: LazyLock<Table> =
    LazyLock::new(|| toml::from_str(include_str!("images.toml")).expect("the table is valid"));

#[derive(Deserialize)]
struct Table {
    image: Vec<Image>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Image {
    names: Vec<String>,
    /// The versions that the table describes. `None` if all have the same needs.
    versions: Option<VersionReq>,
    /// Whether it has the CSI sidecars' flags for leader election.
    #[serde(default)]
    election: bool,
    #[serde(default)]
    need: Vec<Row>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Row {
    verbs: Vec<String>,
    group: String,
    resources: Vec<String>,
    /// `own`, or the flag that names it. `None` is all namespaces.
    namespace: Option<String>,
    /// The flag that names the object.
    name: Option<String>,
    versions: Option<VersionReq>,
    /// Settings that must all be turned on.
    when: Vec<String>,
    /// Settings that remove the need if one is turned on.
    unless: Vec<String>,
    /// Settings that are on by default, and remove the need if one is turned off.
    unless_off: Vec<String>,
    #[serde(deserialize_with = "doubt_by_name")]
    doubt: Doubts,
}

fn doubt_by_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Doubts, D::Error> {
    let name = String::deserialize(deserializer)?;
    match Doubt::ALL.iter().find(|doubt| doubt.name() == name) {
        Some(doubt) => Ok((*doubt).into()),
        None => Err(D::Error::custom(format!("there is no doubt `{name}`"))),
    }
}

pub struct KnownImage {
    /// As in `csi-resizer`.
    pub name: &'static str,
    pub requests: Vec<Request>,
    /// If not, `requests` has only what all versions have in common, and with a doubt.
    pub is_known_version: bool,
}

/// `namespace` is the pod's. `None` if the image is not in the table.
pub fn look_up(reference: &str, arguments: &[String], namespace: &str) -> Option<KnownImage> {
    let without_digest = base_name(reference.split('@').next()?);
    let (name, tag) = without_digest
        .split_once(':')
        .unwrap_or((without_digest, ""));
    let image = TABLE.image.iter().find(|image| image.is_called(name))?;
    let flags = Flags::parse(arguments);
    if flags.get("--kubeconfig").is_some() {
        return None;
    }
    let known_versions = image.versions.as_ref();
    let version =
        version_of(tag).filter(|version| known_versions.is_none_or(|known| known.matches(version)));
    let is_known_version = version.is_some() || known_versions.is_none();

    let election = image.election.then(|| election(&flags));
    let mut requests = Vec::new();
    for row in image.need.iter().chain(&election) {
        if row.is_for(version.as_ref()) && row.applies(&flags) {
            requests.extend(row.requests(&flags, namespace));
        }
    }
    for request in &mut requests {
        request.doubts |= Doubts::when(!is_known_version, Doubt::UnknownImageVersion);
    }
    Some(KnownImage {
        name: &image.names[0],
        requests,
        is_known_version,
    })
}

/// Reads `v1.14.0`, `1.14` and `v1.14.0-eks-1-33-3`.
fn version_of(tag: &str) -> Option<Version> {
    let numbers = tag.trim_start_matches('v').split(['-', '_', '+']).next()?;
    let mut parts = numbers.split('.').map(|part| part.parse().ok());
    let (major, minor) = (parts.next()??, parts.next()??);
    Some(Version::new(
        major,
        minor,
        parts.next().flatten().unwrap_or(0),
    ))
}

fn election(flags: &Flags<'_>) -> Row {
    let words = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect();
    let namespace = match flags.get("--leader-election-namespace") {
        Some(namespace) if !namespace.is_empty() => "--leader-election-namespace",
        _ => "own",
    };
    Row {
        verbs: words(&["get", "create", "update"]),
        group: "coordination.k8s.io".to_owned(),
        resources: words(&["leases"]),
        namespace: Some(namespace.to_owned()),
        when: words(&["--leader-election"]),
        ..Row::default()
    }
}

impl Image {
    /// A mirror may put the original's path before its name, as in `sig-storage-csi-resizer`.
    fn is_called(&self, name: &str) -> bool {
        const PREFIXES: [&str; 5] = [
            "mirrored-",
            "sig-storage-",
            "ingress-nginx-",
            "brancz-",
            "ose-",
        ];
        let mut name = name;
        for prefix in PREFIXES {
            name = name.strip_prefix(prefix).unwrap_or(name);
        }
        self.names.iter().any(|own| own == name)
    }
}

impl Row {
    fn is_for(&self, version: Option<&Version>) -> bool {
        match &self.versions {
            Some(versions) => version.is_some_and(|version| versions.matches(version)),
            None => true,
        }
    }

    fn applies(&self, flags: &Flags<'_>) -> bool {
        let is_off = |setting: &String| flags.get(setting) == Some("false");
        let is_on = |setting: &String| !matches!(flags.get(setting), None | Some("false" | ""));
        self.when.iter().all(is_on)
            && !self.unless.iter().any(is_on)
            && !self.unless_off.iter().any(is_off)
    }

    fn requests(&self, flags: &Flags<'_>, own_namespace: &str) -> Vec<Request> {
        let known_value = |flag: &str| match flags.get(flag) {
            Some(value) if !flags.is_unknown(flag) => Some(value.to_owned()),
            _ => None,
        };
        let scope = match self.namespace.as_deref() {
            None => Scope::Cluster,
            Some("own") => Scope::Namespace(own_namespace.to_owned()),
            Some(flag) => known_value(flag).map_or(Scope::Unknown, Scope::Namespace),
        };
        let mut settings = self.when.iter().chain(&self.unless_off);
        let is_unsure = settings.any(|setting| flags.is_unknown(setting));
        let mut requests = Vec::new();
        for resource in &self.resources {
            for verb in &self.verbs {
                requests.push(Request {
                    permission: Permission::new(verb, &self.group, resource),
                    scope: scope.clone(),
                    name: self.name.as_deref().and_then(known_value),
                    doubts: self.doubt | Doubts::when(is_unsure, Doubt::UnknownSetting),
                    cause: None,
                });
            }
        }
        requests
    }
}
