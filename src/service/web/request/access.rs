//! Authorization: what a visitor may see of one repository.

use super::Dashboard;
use super::identity::{Identity, Person};
use crate::service::config::{Access, ApiToken};
use crate::service::github::users::Permission;
use crate::service::store::history::repositories::Repository;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The repository appears not to exist.
    None,
    Reader,
    /// May also see the repository's jobs and deliveries.
    Admin,
}

pub struct Standing {
    pub role: Role,
    /// Whether GitHub failed to say, so that `role` is only what anyone who signs in has.
    pub is_unconfirmed: bool,
}

pub async fn standing(
    dashboard: &Dashboard,
    identity: &Identity,
    repository: &Repository,
) -> Standing {
    let mut is_unconfirmed = false;
    let role = match identity {
        Identity::Anonymous => anonymous_role(dashboard, repository),
        Identity::Token(token) => token_role(dashboard, token, repository),
        Identity::Person(person) => {
            let cache = &dashboard.permissions;
            let answer = cache
                .get(&dashboard.github, repository, &person.login)
                .await;
            is_unconfirmed = answer.is_none();
            let permission = answer.unwrap_or(Permission::None);
            person_role(dashboard, person, repository, permission)
        }
    };
    Standing {
        role,
        is_unconfirmed,
    }
}

/// The permission on GitHub that a visitor needs in order to see `repository`.
fn required_permission(dashboard: &Dashboard, repository: &Repository) -> Permission {
    match dashboard.config.dashboard_access() {
        Access::Everyone if !repository.private => Permission::None,
        Access::Everyone | Access::Readers => Permission::Read,
        Access::Writers => Permission::Write,
    }
}

fn anonymous_role(dashboard: &Dashboard, repository: &Repository) -> Role {
    if required_permission(dashboard, repository) == Permission::None {
        Role::Reader
    } else {
        Role::None
    }
}

fn token_role(dashboard: &Dashboard, token: &ApiToken, repository: &Repository) -> Role {
    let settings = dashboard.served.settings(repository.id);
    if !settings.is_some_and(|settings| token.opens(settings)) {
        return anonymous_role(dashboard, repository);
    }
    if token.admin {
        Role::Admin
    } else {
        Role::Reader
    }
}

fn person_role(
    dashboard: &Dashboard,
    person: &Person,
    repository: &Repository,
    mut permission: Permission,
) -> Role {
    if !repository.private {
        permission = permission.max(Permission::Read);
    }
    if permission < required_permission(dashboard, repository) {
        return Role::None;
    }
    let admins = &dashboard.config.dashboard.admins;
    let is_configured_admin = admins
        .iter()
        .any(|admin| admin.eq_ignore_ascii_case(&person.login));
    if is_configured_admin || permission == Permission::Admin {
        Role::Admin
    } else {
        Role::Reader
    }
}
