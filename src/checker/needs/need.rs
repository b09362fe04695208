//! One account's need for one permission.

use super::cause::Cause;
use super::doubt::Doubts;
use super::scope::Scope;
use crate::checker::rbac::{Account, Permission};
use crate::checker::source::Location;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Need {
    pub account: Account,
    pub permission: Permission,
    pub scope: Scope,
    /// The object's name, where it is known.
    pub name: Option<String>,
    pub cause: Cause,
    /// What the analyser could not establish about this need.
    pub doubts: Doubts,
    pub location: Location,
    /// The functions from `main` to `location`.
    pub call_path: Vec<String>,
}
