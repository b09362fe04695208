//! What a project says that it needs: `+kubebuilder:rbac` markers, and the role generated from them.
//! They are often broader than the code, so alone they make a need only possible.

use crate::checker::needs::{Cause, CauseKind, Doubt, Need, Scope};
use std::collections::BTreeSet;

use super::library::Found;
use super::repository::{Closure, Repository, join};
use super::syntax::ir::Marker;
use crate::checker::rbac::{Account, Permission, Role};
use crate::checker::source::Location;

const MAX_PERMISSIONS: usize = 5000;

fn permissions(marker: &Marker) -> impl Iterator<Item = Permission> {
    let pairs = marker.groups.iter().flat_map(|group| {
        marker
            .resources
            .iter()
            .map(move |resource| (group, resource))
    });
    pairs.flat_map(|(group, resource)| {
        marker
            .verbs
            .iter()
            .map(move |verb| Permission::new(verb, group, resource))
    })
}

fn generated_role(repository: &Repository<'_>, main: &str) -> Option<(String, Vec<Marker>)> {
    let path = join(
        &repository.module_of(main)?.directory,
        "config/rbac/role.yaml",
    );
    let roles: Vec<Role> =
        serde_saphyr::from_multiple(&repository.tree.read_text(&path).ok()?).ok()?;
    let rules = roles.into_iter().flat_map(|role| role.rules);
    let markers = rules.map(|rule| Marker {
        groups: rule.api_groups,
        resources: rule.resources,
        verbs: rule.verbs,
        line: 1,
    });
    Some((path, markers.collect()))
}

/// Adds the needs that are declared beside code that runs, and that the code did not show.
pub fn weigh(
    found: &mut Found,
    account: &Account,
    repository: &Repository<'_>,
    closure: &Closure<'_>,
    main: &str,
) {
    let files = || closure.packages.iter().flat_map(|package| &package.files);
    let running = files().filter(|(path, _)| found.running_files.contains(*path));
    let mut markers: Vec<_> = running
        .flat_map(|(path, file)| file.markers.iter().map(|marker| (*path, marker)))
        .collect();
    let is_controller = found
        .needs
        .iter()
        .any(|need| need.cause.kind() == CauseKind::Informer);
    let role = (is_controller && files().all(|(_, file)| file.markers.is_empty()))
        .then(|| generated_role(repository, main))
        .flatten();
    markers.extend(
        role.iter()
            .flat_map(|(path, rules)| rules.iter().map(move |rule| (path.as_str(), rule))),
    );

    let seen: BTreeSet<_> = found
        .needs
        .iter()
        .map(|need| need.permission.clone())
        .collect();
    let declared = markers
        .into_iter()
        .flat_map(|(path, marker)| permissions(marker).map(move |one| (one, path, marker.line)));
    for (permission, path, line) in declared
        .take(MAX_PERMISSIONS)
        .filter(|(one, ..)| !seen.contains(one))
    {
        found.needs.push(Need {
            account: account.clone(),
            permission,
            scope: Scope::Unknown,
            name: None,
            cause: if role.is_some() {
                Cause::GeneratedRole
            } else {
                Cause::Marker
            },
            doubts: Doubt::MarkerOnly.into(),
            location: Location::new(path, line),
            call_path: Vec::new(),
        });
    }
}
