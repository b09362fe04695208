//! People, bots and what they may do.

use serde::Deserialize;

use super::error::optional;
use super::{Repo, Result, escape};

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
    /// The only sound ground for trust: a payload's `author_association` hides private members.
    pub async fn permission(&self, login: &str) -> Result<Permission> {
        #[derive(Deserialize)]
        struct Reply {
            permission: String,
        }
        let path = format!("collaborators/{}/permission", escape(login));
        let reply: Option<Reply> = optional(self.get(&path).await)?;
        Ok(
            match reply.as_ref().map(|reply| reply.permission.as_str()) {
                Some("admin") => Permission::Admin,
                Some("write" | "maintain") => Permission::Write,
                Some("read" | "triage") => Permission::Read,
                _ => Permission::None,
            },
        )
    }
}
