//! People, bots and what they may do.

use serde::Deserialize;

use super::error::{Error, Result};
use super::repo::Repo;
use super::text::escape;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct User {
    pub id: i64,
    pub login: String,
    #[serde(rename = "type")]
    kind: String,
}

impl User {
    pub fn is_bot(&self) -> bool {
        self.kind == "Bot" || self.login.ends_with("[bot]")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Permission {
    None,
    Read,
    Write,
    Admin,
}

impl Repo {
    /// Base trust on this alone. A payload's `author_association` hides private members.
    pub async fn permission(&self, login: &str) -> Result<Permission> {
        #[derive(Deserialize)]
        struct Reply {
            permission: String,
        }
        let path = format!("collaborators/{}/permission", escape(login));
        let reply: Reply = match self.get(&path).await {
            Err(Error::NotFound { .. }) => return Ok(Permission::None),
            reply => reply?,
        };
        Ok(match reply.permission.as_str() {
            "admin" => Permission::Admin,
            "write" | "maintain" => Permission::Write,
            "read" | "triage" => Permission::Read,
            _ => Permission::None,
        })
    }
}
