//! The user and the request that the authorizer decides on.

use std::fmt;

use super::{Account, Permission};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct User {
    pub name: String,
    /// Every group of the user. The authorizer adds none.
    pub groups: Vec<String>,
}

impl User {
    /// This user with the groups that authentication gives it.
    pub fn named(name: &str) -> Self {
        Self::impersonated(name, &[])
    }

    /// The user of kubectl's `--as` and `--as-group`. Naming any group drops a service account's
    /// default groups.
    pub fn impersonated(name: &str, groups: &[String]) -> Self {
        let mut groups = groups.to_vec();
        if groups.is_empty()
            && let Some(account) = Account::from_user_name(name)
        {
            groups.push("system:serviceaccounts".into());
            groups.push(format!("system:serviceaccounts:{}", account.namespace));
        }
        let implied = if name == "system:anonymous" {
            "system:unauthenticated"
        } else {
            "system:authenticated"
        };
        if !groups
            .iter()
            .any(|group| group == implied || group == "system:unauthenticated")
        {
            groups.push(implied.into());
        }
        Self {
            name: name.into(),
            groups,
        }
    }

    /// Members of `system:masters` are allowed before RBAC is asked.
    pub fn is_superuser(&self) -> bool {
        self.groups.iter().any(|group| group == "system:masters")
    }
}

impl From<&Account> for User {
    fn from(account: &Account) -> Self {
        Self::named(&account.user_name())
    }
}

/// Every field is literal, and empty where it is unset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Request<'a> {
    pub verb: &'a str,
    pub group: &'a str,
    pub resource: &'a str,
    pub subresource: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
    /// The URL of a non-resource request. If it is set, all other fields but `verb` are ignored.
    pub path: Option<&'a str>,
}

impl<'a> Request<'a> {
    /// A request across the cluster. `resource` may have a subresource, as in `pods/log`.
    pub fn new(verb: &'a str, group: &'a str, resource: &'a str) -> Self {
        let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
        Self {
            verb,
            group,
            resource,
            subresource,
            ..Self::default()
        }
    }

    pub fn of(permission: &'a Permission) -> Self {
        Self::new(&permission.verb, &permission.group, &permission.resource)
    }

    pub fn url(verb: &'a str, path: &'a str) -> Self {
        Self {
            verb,
            path: Some(path),
            ..Self::default()
        }
    }

    pub fn in_namespace(self, namespace: &'a str) -> Self {
        Self { namespace, ..self }
    }

    pub fn named(self, name: &'a str) -> Self {
        Self { name, ..self }
    }

    /// The resource as a rule names it, with its subresource.
    pub fn full_resource(&self) -> String {
        match self.subresource {
            "" => self.resource.into(),
            subresource => format!("{}/{subresource}", self.resource),
        }
    }

    /// The namespace whose RoleBindings apply, or the empty string.
    pub(super) fn scope(&self) -> &'a str {
        if self.path.is_some() {
            ""
        } else {
            self.namespace
        }
    }
}

/// As in `update fleets/status (agones.dev) "main" in namespace games`.
impl fmt::Display for Request<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = self.path {
            return write!(f, "{} {path}", self.verb);
        }
        write!(f, "{} {}", self.verb, self.full_resource())?;
        if !self.group.is_empty() {
            write!(f, " ({})", self.group)?;
        }
        if !self.name.is_empty() {
            write!(f, " {:?}", self.name)?;
        }
        match self.namespace {
            "" => f.write_str(" cluster-wide"),
            namespace => write!(f, " in namespace {namespace}"),
        }
    }
}
