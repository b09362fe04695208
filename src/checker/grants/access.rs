//! Who may do what, and where: the subject of a grant, of a change and of most findings.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::checker::needs::{Need, Scope};
use crate::checker::rbac::{Account, Permission, Request, Subject};

/// One verb on one resource or URL, for one holder.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "AccessJson", from = "AccessJson")]
pub struct Access {
    pub holder: Holder,
    pub action: Action,
    pub scope: Scope,
    /// The name of the one object that it is limited to.
    pub name: Option<String>,
}

impl Access {
    /// `namespace` is that of the binding, and `None` for a ClusterRoleBinding.
    pub fn of_request(holder: Holder, namespace: Option<&str>, request: &Request<'_>) -> Self {
        let action = match request.path {
            Some(path) => Action::Url {
                verb: request.verb.to_owned(),
                path: path.to_owned(),
            },
            None => Action::Resource(Permission::new(
                request.verb,
                request.group,
                request.full_resource(),
            )),
        };
        let name = match request.name {
            "" => None,
            name => Some(name.to_owned()),
        };
        Self {
            holder,
            action,
            scope: scope_of(namespace.map(str::to_owned)),
            name,
        }
    }

    pub fn of_need(need: &Need) -> Self {
        Self {
            holder: Holder::Account(need.account.clone()),
            action: Action::Resource(need.permission.clone()),
            scope: need.scope.clone(),
            name: need.name.clone(),
        }
    }

    /// `None` if it is cluster-wide, or if the namespace is unknown.
    pub fn namespace(&self) -> Option<&str> {
        match &self.scope {
            Scope::Namespace(namespace) => Some(namespace),
            Scope::Cluster | Scope::Unknown => None,
        }
    }

    /// Whether having this access includes having `other`.
    #[cfg(feature = "service")]
    pub fn covers(&self, other: &Self) -> bool {
        let applies_there = self.scope == Scope::Cluster || self.scope == other.scope;
        self.holder == other.holder && applies_there && self.allows(&other.request())
    }

    /// Whether a rule that grants only this matches `request`, whatever its user and namespace.
    #[cfg(feature = "service")]
    pub fn allows(&self, request: &Request<'_>) -> bool {
        crate::checker::rbac::PolicyRule::allowing(&self.request()).allows(request)
    }

    #[cfg(feature = "service")]
    fn request(&self) -> Request<'_> {
        match &self.action {
            Action::Resource(permission) => {
                Request::of(permission).named(self.name.as_deref().unwrap_or_default())
            }
            Action::Url { verb, path } => Request::url(verb, path),
        }
    }

    /// Everything but the verb. Reports show the accesses to one target together.
    pub fn target(&self) -> Target<'_> {
        Target {
            holder: &self.holder,
            group: self.action.group(),
            resource: self.action.resource(),
            scope: &self.scope,
            name: self.name.as_deref(),
        }
    }

    /// As in "`update` on `fleets/status` (agones.dev) in namespace `games`".
    pub fn describe(&self) -> String {
        format!("`{}` on {}", self.action.verb(), self.target().describe())
    }
}

/// Keeps the verbs of one target together.
impl Ord for Access {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_target = self.target().cmp(&other.target());
        by_target.then_with(|| self.action.verb().cmp(other.action.verb()))
    }
}

impl PartialOrd for Access {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// An [`Access`] without its verb.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target<'a> {
    pub holder: &'a Holder,
    /// Empty for the core group, and `None` for a URL.
    pub group: Option<&'a str>,
    pub resource: &'a str,
    pub scope: &'a Scope,
    pub name: Option<&'a str>,
}

impl Target<'_> {
    /// As in "`fleets/status` (agones.dev) in namespace `games`".
    pub fn describe(&self) -> String {
        let mut text = format!("`{}`", self.resource);
        if let Some(group) = self.group
            && !group.is_empty()
        {
            text += &format!(" ({group})");
        }
        if let Some(name) = self.name {
            text += &format!(" named `{name}`");
        }
        match self.scope {
            Scope::Cluster => text += " cluster-wide",
            Scope::Namespace(namespace) => text += &format!(" in namespace `{namespace}`"),
            Scope::Unknown => {}
        }
        text
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Resource(Permission),
    /// A request for one of a rule's `nonResourceURLs`.
    Url {
        verb: String,
        path: String,
    },
}

impl Action {
    /// From the JSON's fields, where a URL is a `resource` with no `group`.
    pub fn from_fields(verb: String, group: Option<String>, resource: String) -> Self {
        match group {
            Some(group) => Self::Resource(Permission::new(verb, group, resource)),
            None => Self::Url {
                verb,
                path: resource,
            },
        }
    }

    pub fn verb(&self) -> &str {
        match self {
            Self::Resource(permission) => &permission.verb,
            Self::Url { verb, .. } => verb,
        }
    }

    /// Empty for the core group, and `None` for a URL.
    pub fn group(&self) -> Option<&str> {
        match self {
            Self::Resource(permission) => Some(&permission.group),
            Self::Url { .. } => None,
        }
    }

    /// The resource with its subresource, or the URL's path.
    pub fn resource(&self) -> &str {
        match self {
            Self::Resource(permission) => &permission.resource,
            Self::Url { path, .. } => path,
        }
    }
}

/// Whoever has or lacks a permission.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Holder {
    Group(String),
    /// Everyone who is bound to this built-in role, to which the package adds rules by aggregation.
    BuiltInRole(String),
    Account(Account),
    User(String),
}

impl Holder {
    pub fn of_subject(subject: &Subject, binding_namespace: Option<&str>) -> Self {
        if let Some(account) = subject.account(binding_namespace) {
            return Self::Account(account);
        }
        if subject.kind == "Group" {
            return Self::Group(subject.name.clone());
        }
        Self::User(subject.name.clone())
    }

    /// A service account if the name is one's, and otherwise a user.
    pub fn of_user_name(name: &str) -> Self {
        match Account::from_user_name(name) {
            Some(account) => Self::Account(account),
            None => Self::User(name.to_owned()),
        }
    }

    /// The reverse of [`Self::full_name`].
    pub fn from_full_name(name: &str) -> Self {
        if let Some(group) = name.strip_prefix("group:") {
            return Self::Group(group.to_owned());
        }
        if let Some(role) = name.strip_prefix("role:") {
            return Self::BuiltInRole(role.to_owned());
        }
        Self::of_user_name(name)
    }

    /// The name in JSON, where an account is `system:serviceaccount:NAMESPACE:NAME`.
    pub fn full_name(&self) -> String {
        match self {
            Self::Account(account) => account.user_name(),
            other => other.to_string(),
        }
    }

    pub fn is_account(&self, account: &Account) -> bool {
        matches!(self, Self::Account(own) if own == account)
    }
}

/// The name for people, where an account is `NAMESPACE/NAME`.
impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Group(group) => write!(f, "group:{group}"),
            Self::BuiltInRole(role) => write!(f, "role:{role}"),
            Self::Account(account) => account.fmt(f),
            Self::User(name) => f.write_str(name),
        }
    }
}

/// One verb on one resource or URL, for one account, user or group.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(utoipa::ToSchema))]
pub struct AccessJson {
    account: String,
    verb: String,
    /// Empty for the core group, and null for a URL.
    group: Option<String>,
    resource: String,
    /// Null for all namespaces.
    namespace: Option<String>,
    /// Null for all objects.
    name: Option<String>,
}

impl From<Access> for AccessJson {
    fn from(access: Access) -> Self {
        Self {
            account: access.holder.full_name(),
            verb: access.action.verb().to_owned(),
            group: access.action.group().map(str::to_owned),
            resource: access.action.resource().to_owned(),
            namespace: access.namespace().map(str::to_owned),
            name: access.name,
        }
    }
}

impl From<AccessJson> for Access {
    fn from(json: AccessJson) -> Self {
        Self {
            holder: Holder::from_full_name(&json.account),
            action: Action::from_fields(json.verb, json.group, json.resource),
            scope: scope_of(json.namespace),
            name: json.name,
        }
    }
}

fn scope_of(binding_namespace: Option<String>) -> Scope {
    match binding_namespace {
        Some(namespace) => Scope::Namespace(namespace),
        None => Scope::Cluster,
    }
}
