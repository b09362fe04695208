//! What a project says that it needs: its `+kubebuilder:rbac` markers, or the role that is generated
//! from them. They are often broader than the code, so each such need carries a doubt.

use std::collections::BTreeSet;

use super::following::Followed;
use super::repository::{Closure, Repository};
use super::syntax::ir::Marker;
use crate::checker::needs::{Cause, CauseKind, Doubt, Need, Scope};
use crate::checker::rbac::{Account, Permission, PolicyRule, Role};
use crate::checker::source::Location;
use crate::checker::source::path::{join, shown};
use crate::checker::unchecked::{Unchecked, UncheckedKind};

const MAX_PERMISSIONS: usize = 5000;
const GENERATED_ROLE: &str = "config/rbac/role.yaml";

/// A permission that a marker or the generated role asks for.
struct Claim {
    permission: Permission,
    cause: Cause,
    location: Location,
}

pub struct Marked {
    pub needs: Vec<Need>,
    /// The markers ask for more permissions than were read.
    pub is_truncated: bool,
}

pub fn unread(main: &str) -> Unchecked {
    let what = format!("some of the RBAC markers of the program in {}", shown(main));
    let why = format!("only their first {MAX_PERMISSIONS} permissions are read");
    Unchecked::new(UncheckedKind::Limit, what, why)
}

/// The needs that are claimed beside code that runs, and that the code itself did not show.
pub fn needs(
    followed: &Followed,
    account: &Account,
    repository: &Repository<'_>,
    program: &Closure<'_>,
    main: &str,
) -> Marked {
    let outcome = &followed.outcome;
    let open_needs = outcome.open_needs.iter().map(|open| &open.need);
    let from_code: Vec<&Need> = outcome.needs.iter().chain(open_needs).collect();

    let mut claims = Vec::new();
    let mut has_markers = false;
    for (path, file) in program.packages.iter().flat_map(|package| &package.files) {
        has_markers |= !file.markers.is_empty();
        if outcome.running_files.contains(*path) {
            for marker in &file.markers {
                add_claims(&mut claims, marker, &Cause::Marker, path);
            }
        }
    }
    // The generated role describes the repository's controller, and not its other programs.
    let is_controller = from_code
        .iter()
        .any(|need| need.cause.kind() == CauseKind::Informer);
    if is_controller && !has_markers {
        claims = claims_of_generated_role(repository, main).unwrap_or_default();
    }

    let is_truncated = claims.len() > MAX_PERMISSIONS;
    claims.truncate(MAX_PERMISSIONS);
    let in_code: BTreeSet<_> = from_code.iter().map(|need| &need.permission).collect();
    claims.retain(|claim| !in_code.contains(&claim.permission));
    // A framework may run all the controllers. Their markers then show best what it watches.
    let has_unread_controllers = !is_controller && !followed.unread.is_empty();
    let mut needs = Vec::new();
    for claim in claims {
        let doubt = if has_unread_controllers && is_watch_of_custom_resource(&claim.permission) {
            Doubt::LibraryRequest
        } else {
            Doubt::MarkerOnly
        };
        needs.push(Need {
            account: account.clone(),
            permission: claim.permission,
            scope: Scope::Unknown,
            name: None,
            cause: claim.cause,
            doubts: doubt.into(),
            location: claim.location,
            call_path: Vec::new(),
        });
    }
    Marked {
        needs,
        is_truncated,
    }
}

fn is_watch_of_custom_resource(permission: &Permission) -> bool {
    matches!(permission.verb.as_str(), "list" | "watch") && permission.has_third_party_group()
}

fn claims_of_generated_role(repository: &Repository<'_>, main: &str) -> Option<Vec<Claim>> {
    let path = join(&repository.module_of(main)?.directory, GENERATED_ROLE);
    let text = repository.tree.read_text(&path).ok()?;
    let roles: Vec<Role> = serde_saphyr::from_multiple(&text).ok()?;
    let mut claims = Vec::new();
    for rule in roles.into_iter().flat_map(|role| role.rules) {
        let marker = Marker {
            groups: rule.api_groups,
            resources: rule.resources,
            verbs: rule.verbs,
            line: 1,
            ..Marker::default()
        };
        add_claims(&mut claims, &marker, &Cause::GeneratedRole, &path);
    }
    Some(claims)
}

fn add_claims(claims: &mut Vec<Claim>, marker: &Marker, cause: &Cause, path: &str) {
    for group in &marker.groups {
        for resource in &marker.resources {
            for verb in &marker.verbs {
                if claims.len() > MAX_PERMISSIONS {
                    return;
                }
                claims.push(Claim {
                    permission: Permission::new(verb, group, resource),
                    cause: cause.clone(),
                    location: Location::new(path, marker.line),
                });
            }
        }
    }
}

/// A `+kubebuilder:rbac` comment, as controller-gen reads it.
#[derive(Debug)]
pub struct RbacMarker {
    pub rule: PolicyRule,
    /// With one, the rule goes in a Role instead of the ClusterRole.
    pub namespace: Option<String>,
    pub location: Location,
}

pub fn all_in(program: &Closure<'_>) -> Vec<RbacMarker> {
    let mut all = Vec::new();
    for (path, file) in program.packages.iter().flat_map(|package| &package.files) {
        for marker in &file.markers {
            all.push(RbacMarker {
                rule: PolicyRule {
                    api_groups: marker.groups.clone(),
                    resources: marker.resources.clone(),
                    resource_names: marker.resource_names.clone(),
                    verbs: marker.verbs.clone(),
                    ..PolicyRule::default()
                },
                namespace: marker.namespace.clone(),
                location: Location::new(*path, marker.line),
            });
        }
    }
    all.truncate(MAX_PERMISSIONS);
    all
}
