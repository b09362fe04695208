//! The requests that helm makes, as recorded in the audit log of a real API server.

use super::Command::{Install, Uninstall, Upgrade};
use super::{Command, HelmObject, Installer, MissingPermission, Purpose, Release, namespace_of};
use crate::checker::package::Object;
use crate::checker::rbac::{Policy, PolicyRule, Request, User};
use crate::checker::source::Location;

/// What helm does with the Secrets in which it records a release.
const RELEASE_SECRET_VERBS: [(Command, &[&str]); 3] = [
    (Install, &["list", "create", "update"]),
    (Upgrade, &["list", "create", "update"]),
    (Uninstall, &["list", "get", "update", "delete"]),
];

/// The requests that the API server would refuse to `user`.
pub fn refused(
    release: &Release<'_>,
    installer: &Installer<'_>,
    user: &User,
) -> Vec<MissingPermission> {
    let installed = release.cluster.with(
        release
            .roles()
            .filter(|(object, _)| !object.is_hook())
            .map(|(_, role)| role.clone()),
        release
            .bindings()
            .filter(|(object, _)| !object.is_hook())
            .map(|(_, binding)| binding.clone()),
    );
    let mut simulation = Simulation {
        release,
        installer,
        user,
        installed,
        missing: Vec::new(),
    };

    let secrets = Request::new("", "", "secrets").in_namespace(release.namespace);
    let records = Target {
        request: secrets,
        label: "helm's record of the release".into(),
        origin: &release.origin,
    };
    for (command, verbs) in RELEASE_SECRET_VERBS {
        simulation.require(command, &records, verbs);
    }
    if installer.create_namespace {
        let request = Request::new("", "", "namespaces")
            .in_namespace(release.namespace)
            .named(release.namespace);
        simulation.create(
            Install,
            &Target {
                request,
                label: "`--create-namespace`".into(),
                origin: &release.origin,
            },
        );
    }
    for object in &release.manifests.objects {
        simulation.object(object);
    }
    simulation.missing
}

/// The object or collection that a series of requests goes to.
struct Target<'a> {
    /// The request, with an empty verb.
    request: Request<'a>,
    label: String,
    origin: &'a Location,
}

impl<'a> Target<'a> {
    /// Its collection, to which a POST, a list or a watch goes.
    fn collection(&self) -> Self {
        let namespace = if self.request.resource == "namespaces" {
            ""
        } else {
            self.request.namespace
        };
        self.with(self.request.in_namespace(namespace).named(""))
    }

    fn in_same_namespace(&self, group: &'a str, resource: &'a str) -> Self {
        self.with(Request::new("", group, resource).in_namespace(self.request.namespace))
    }

    fn with(&self, request: Request<'a>) -> Self {
        Self {
            request,
            label: self.label.clone(),
            origin: self.origin,
        }
    }
}

/// Goes through helm's requests, and collects those that are refused.
struct Simulation<'a> {
    release: &'a Release<'a>,
    installer: &'a Installer<'a>,
    user: &'a User,
    /// During an upgrade, the installer also has whatever the chart gives it.
    installed: Policy,
    missing: Vec<MissingPermission>,
}

impl Simulation<'_> {
    fn object(&mut self, object: &Object) {
        let resources = self.release.resources;
        let plural = resources.plural_of(object.group(), &object.kind);
        let is_namespaced = match resources.by_kind(object.group(), &object.kind) {
            Some(resource) => resource.namespaced,
            None => !object.kind.starts_with("Cluster"),
        };
        let namespace = if is_namespaced {
            object.namespace.as_str()
        } else if object.is("", "Namespace") {
            // The API server treats a request for one namespace as made inside that namespace.
            &object.name
        } else {
            ""
        };
        let request = Request::new("", object.group(), &plural)
            .in_namespace(namespace)
            .named(&object.name);
        let target = Target {
            request,
            label: object.label(),
            origin: &object.origin,
        };

        if object.from_crds {
            self.create(Install, &target);
            if !self.is_helm_4() || self.installer.wait {
                self.wait_for(Install, &target);
            }
        } else if object.is_hook() {
            for run in object.hook_runs() {
                self.hook(run.command, object, &target);
            }
        } else {
            self.regular_object(object, &target);
        }
    }

    fn regular_object(&mut self, object: &Object, target: &Target<'_>) {
        let kept = object.resource_policy.as_deref() == Some("keep");
        self.require(Install, target, &["get"]);
        self.create(Install, target);
        self.require(Upgrade, target, &["get", "patch"]);
        if !kept {
            self.require(Uninstall, target, &["delete"]);
        }
        if !self.installer.wait {
            return;
        }
        for command in [Install, Upgrade] {
            self.wait_for(command, target);
            if object.is("apps", "Deployment") {
                self.require(
                    command,
                    &target.in_same_namespace("apps", "replicasets"),
                    &["list"],
                );
            }
            let counts_pods = match object.kind.as_str() {
                "Deployment" | "StatefulSet" => self.is_helm_4(),
                "ReplicaSet" => true,
                "ReplicationController" => !self.is_helm_4(),
                _ => false,
            };
            if counts_pods && matches!(object.group(), "apps" | "") {
                // Helm 4 reads pods only to describe them.
                let purpose = if self.is_helm_4() {
                    Purpose::Tolerated
                } else {
                    Purpose::Request
                };
                self.require_as(
                    purpose,
                    command,
                    &target.in_same_namespace("", "pods"),
                    &["list"],
                );
            }
        }
        if !kept {
            self.wait_for(Uninstall, target);
        }
    }

    fn hook(&mut self, command: Command, object: &Object, target: &Target<'_>) {
        // By default, helm deletes a hook's old copy before it creates the hook. It never deletes a CRD.
        if !object.is("apiextensions.k8s.io", "CustomResourceDefinition") {
            let on_failure_only = object.hook_delete_policies == ["hook-failed"];
            let purpose = if on_failure_only {
                Purpose::Tolerated
            } else {
                Purpose::Request
            };
            self.require_as(purpose, command, target, &["delete"]);
            if !self.is_helm_4() {
                self.require_as(purpose, command, target, &["get"]);
            }
        }
        self.create(command, target);
        let is_waited_for = matches!(object.kind.as_str(), "Job" | "Pod");
        if self.is_helm_4() {
            // Other hooks are ready at the first `list`, so helm may stop waiting before its watch fails.
            let purpose = if is_waited_for {
                Purpose::Request
            } else {
                Purpose::Tolerated
            };
            self.require(command, &target.collection(), &["list"]);
            self.require_as(purpose, command, &target.collection(), &["watch"]);
        } else if is_waited_for {
            // These requests have a name, through a field selector. If the watch is refused, helm polls.
            self.require(command, target, &["list"]);
            self.require_as(Purpose::Tolerated, command, target, &["watch"]);
        }
    }

    fn is_helm_4(&self) -> bool {
        self.installer.uses_server_side_apply()
    }

    fn create(&mut self, command: Command, target: &Target<'_>) {
        if self.is_helm_4() {
            self.require(command, target, &["patch", "create"]);
        } else {
            self.require(command, &target.collection(), &["create"]);
        }
    }

    /// Waits until the object is ready, or gone.
    fn wait_for(&mut self, command: Command, target: &Target<'_>) {
        if self.is_helm_4() {
            self.require(command, &target.collection(), &["list", "watch"]);
        } else {
            self.require(command, target, &["get"]);
        }
    }

    fn require(&mut self, command: Command, target: &Target<'_>, verbs: &[&str]) {
        self.require_as(Purpose::Request, command, target, verbs);
    }

    fn require_as(
        &mut self,
        purpose: Purpose,
        command: Command,
        target: &Target<'_>,
        verbs: &[&str],
    ) {
        let policy = if command == Upgrade {
            &self.installed
        } else {
            self.release.cluster
        };
        for &verb in verbs {
            let request = Request {
                verb,
                ..target.request
            };
            if !policy.allows(self.user, &request) {
                let namespace = if request.resource == "namespaces" {
                    None
                } else {
                    namespace_of(&request)
                };
                self.missing.push(MissingPermission {
                    rule: PolicyRule::allowing(&request.named("")),
                    namespace,
                    purpose,
                    command,
                    object: target.label.clone(),
                    origin: target.origin.clone(),
                });
            }
        }
    }
}
