//! A request that a tool makes, before it is known which account makes it.

use crate::checker::needs::{Cause, Doubts, Scope};
use crate::checker::rbac::Permission;

#[derive(Clone, Debug)]
pub struct Request {
    pub permission: Permission,
    pub scope: Scope,
    pub name: Option<String>,
    pub doubts: Doubts,
    /// Set where the cause is more specific than that the tool is run.
    pub cause: Option<Cause>,
}
