//! What the API server asks of whoever writes a role, a binding or a route.

use super::demand::Within;
use super::{Demand, Target};
use crate::checker::needs::go::eval::{Machine, Place, Site, Value};
use crate::checker::needs::{Cause, Doubt, RbacWrite, Scope};
use crate::checker::rbac::{self, Policy};

impl<'a> Machine<'a> {
    /// Whoever writes a role or a binding must hold what it grants.
    pub(super) fn written_object(
        &mut self,
        verb: &str,
        target: Target<'a>,
        object: Value,
        namespace: Value,
        site: &Site,
    ) {
        if (target.group, target.resource) == ("route.openshift.io", "routes") {
            self.written_route(target, object, site);
        }
        if target.group != rbac::GROUP {
            return;
        }
        let within = if target.namespaced {
            Within::Unknown
        } else {
            Within::Cluster
        };
        let name = self.written(object, &["Name"]);
        let scope = match self.values.string(namespace) {
            _ if !target.namespaced => Scope::Cluster,
            Some(name) if !name.is_empty() => Scope::Namespace(name.into()),
            _ => Scope::Unknown,
        };
        let write = RbacWrite {
            verb: verb.into(),
            resource: target.resource.into(),
            scope,
            name: self.values.string(name).map(String::from),
        };
        let grant = |this: &mut Self, cause: &Cause, verb, group, resource: &'a str| {
            let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
            // Holding a rule in one namespace is enough to grant it there, whatever the resource.
            let target = Some(Target {
                group,
                resource,
                namespaced: true,
            });
            let demand = Demand::new(verb, target, cause.clone(), site);
            this.record(
                Demand {
                    subresource,
                    ..demand
                }
                .within(within)
                .at_most(Doubt::RoleContents.into()),
            );
        };
        let rules = self.written(object, &["Rules"]);
        let rules = self.elements(rules);
        for rule in self.objects(rules) {
            let rule = self.object(rule);
            let [verbs, groups, resources] = ["Verbs", "APIGroups", "Resources"].map(|field| {
                let list = self.written(rule, &[field]);
                let items = self.elements(list);
                if self.objects(list).len() == 1 {
                    self.values.strings(items)
                } else {
                    Vec::new()
                }
            });
            for (group, resource) in groups
                .iter()
                .flat_map(|group| resources.iter().map(move |r| (*group, *r)))
            {
                verbs.iter().for_each(|verb| {
                    grant(
                        self,
                        &Cause::CreatesRole {
                            write: write.clone(),
                        },
                        verb,
                        group,
                        resource,
                    )
                });
            }
        }
        let bound = self.written(object, &["RoleRef", "Name"]);
        let bound_kind = self.written(object, &["RoleRef", "Kind"]);
        let binds_namespaced_role = self.values.string(bound_kind) == Some("Role");
        for name in self.values.strings(bound) {
            self.library.bound_roles.insert(name.into());
            // A Role that is called `admin` is not the built-in ClusterRole.
            if binds_namespaced_role {
                continue;
            }
            let cause = Cause::Binds {
                role: name.into(),
                write: write.clone(),
            };
            let built_in = Policy::new([], []);
            for rule in built_in
                .roles()
                .filter(|role| role.name() == name && role.namespace().is_none())
                .flat_map(|role| &role.rules)
            {
                for (group, resource) in rule
                    .api_groups
                    .iter()
                    .flat_map(|group| rule.resources.iter().map(move |r| (group, r)))
                {
                    let (verbs, group, resource) = (
                        self.alloc(&rule.verbs.join(" ")),
                        self.alloc(group),
                        self.alloc(resource),
                    );
                    grant(self, &cause, verbs, group, resource);
                }
            }
        }
    }

    /// OpenShift has a permission of its own for choosing a route's host.
    fn written_route(&mut self, target: Target<'a>, route: Value, site: &Site) {
        let spec = self.written(route, &["Spec"]);
        if self
            .objects(spec)
            .into_iter()
            .any(|id| !self.read(Place::Field(id, "Host")).is_empty())
        {
            let demand = Demand::new("create", Some(target), Cause::RouteHost, site);
            self.record(
                Demand {
                    subresource: "custom-host",
                    ..demand
                }
                .at_most(Doubt::RouteHostMayBeEmpty.into()),
            );
        }
    }
}
