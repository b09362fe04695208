//! Needs that a project states itself, for code in any language.

use std::str::FromStr;

use serde::Deserialize;

use super::{Cause, Doubts, Need, Scope};
use crate::checker::rbac::{Account, Permission};
use crate::checker::source::Location;

/// `NAMESPACE/NAME`, a full user name, or `NAME` for an account in the release's namespace.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct AccountName {
    namespace: Option<String>,
    name: String,
}

impl AccountName {
    /// The account, given the release's namespace.
    pub fn in_release(&self, namespace: &str) -> Account {
        Account::new(self.namespace.as_deref().unwrap_or(namespace), &self.name)
    }

    pub fn matches(&self, account: &Account) -> bool {
        *account == self.in_release(&account.namespace)
    }
}

impl FromStr for AccountName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some(Account { namespace, name }) = Account::from_user_name(text) {
            return Ok(Self {
                namespace: Some(namespace),
                name,
            });
        }
        let (namespace, name) = match text.split_once('/') {
            Some((namespace, name)) => (Some(namespace), name),
            None => (None, text),
        };
        if namespace == Some("") || name.is_empty() || name.contains(['/', ':']) {
            return Err(format!(
                "`{text}` is not a service account; write NAMESPACE/NAME"
            ));
        }
        Ok(Self {
            namespace: namespace.map(str::to_owned),
            name: name.to_owned(),
        })
    }
}

impl TryFrom<String> for AccountName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// Something that an account must be able to do, or must never be able to.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Declaration {
    pub account: AccountName,
    pub verbs: Vec<String>,
    #[serde(default)]
    pub group: String,
    pub resources: Vec<String>,
    /// `*` means all namespaces at once. If it is left out, any one namespace will do.
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub reason: Option<String>,
    #[serde(skip)]
    pub origin: Option<Location>,
}

impl Declaration {
    /// One need for each verb and resource. `file` is their location if the declaration's line is unknown.
    pub fn needs(&self, release_namespace: &str, file: &Location) -> Vec<Need> {
        let scope = match self.namespace.as_deref() {
            Some("*") => Scope::Cluster,
            None | Some("") => Scope::Unknown,
            Some(namespace) => Scope::Namespace(namespace.to_owned()),
        };
        let mut needs = Vec::new();
        for resource in &self.resources {
            for verb in &self.verbs {
                needs.push(Need {
                    account: self.account.in_release(release_namespace),
                    permission: Permission::new(verb, &self.group, resource),
                    scope: scope.clone(),
                    name: self.name.clone().filter(|name| !name.is_empty()),
                    cause: Cause::Declared {
                        reason: self.reason.clone(),
                    },
                    doubts: Doubts::NONE,
                    location: self.origin.as_ref().unwrap_or(file).clone(),
                    call_path: Vec::new(),
                });
            }
        }
        needs
    }
}
