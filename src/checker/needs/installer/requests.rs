//! The requests that helm makes, as its audit trail on a real API server shows them.

use super::Command::{Install, Uninstall, Upgrade};
use super::{Command, HelmObject, Installer, Lack, Purpose, Release, namespace_of};
use crate::checker::package::Object;
use crate::checker::rbac::{Policy, PolicyRule, Request, Resources, User};
use crate::checker::source::Location;

/// What helm does with the Secrets in which it records a release.
const RECORD_KEEPING: [(Command, &[&str]); 3] = [
    (Install, &["list", "create", "update"]),
    (Upgrade, &["list", "create", "update"]),
    (Uninstall, &["list", "get", "update", "delete"]),
];

pub fn refused(release: &Release<'_>, installer: &Installer<'_>, user: &User) -> Vec<Lack> {
    let installed = release.cluster.with(
        release
            .roles()
            .filter(|(header, _)| !header.is_hook())
            .map(|(_, role)| role.clone()),
        release
            .bindings()
            .filter(|(header, _)| !header.is_hook())
            .map(|(_, binding)| binding.clone()),
    );
    let mut run = Run {
        release,
        installer,
        user,
        installed,
        lacks: Vec::new(),
    };

    let secrets = Request::new("", "", "secrets").in_namespace(release.namespace);
    let records = Target {
        request: secrets,
        label: "helm's record of the release".into(),
        origin: &release.origin,
    };
    for (command, verbs) in RECORD_KEEPING {
        run.ask(command, &records, verbs);
    }
    if installer.create_namespace {
        let request = Request::new("", "", "namespaces")
            .in_namespace(release.namespace)
            .named(release.namespace);
        run.create(
            Install,
            &Target {
                request,
                label: "`--create-namespace`".into(),
                origin: &release.origin,
            },
        );
    }
    for object in &release.manifests.objects {
        run.object(object);
    }
    run.lacks
}

/// What a series of requests is about.
struct Target<'a> {
    /// Without its verb.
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

    fn neighbours(&self, group: &'a str, resource: &'a str) -> Self {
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

struct Run<'a> {
    release: &'a Release<'a>,
    installer: &'a Installer<'a>,
    user: &'a User,
    /// During an upgrade, the installer also has whatever the chart gives it.
    installed: Policy,
    lacks: Vec<Lack>,
}

impl Run<'_> {
    fn object(&mut self, object: &Object) {
        let known = self.release.resources.by_kind(object.group(), &object.kind);
        let plural = known.map_or_else(
            || Resources::guess_plural(&object.kind),
            |known| known.plural.clone(),
        );
        let namespace = match known.map_or(!object.kind.starts_with("Cluster"), |known| {
            known.namespaced
        }) {
            true => object.namespace.as_str(),
            // The URL of a namespace puts it inside itself.
            false if object.is("", "Namespace") => &object.name,
            false => "",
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
            if !self.applies() || self.installer.wait {
                self.follow(Install, &target);
            }
        } else if object.is_hook() {
            object
                .occasions()
                .for_each(|(_, command)| self.hook(command, object, &target));
        } else {
            self.lasting(object, &target);
        }
    }

    fn lasting(&mut self, object: &Object, target: &Target<'_>) {
        let kept = object.resource_policy.as_deref() == Some("keep");
        self.ask(Install, target, &["get"]);
        self.create(Install, target);
        self.ask(Upgrade, target, &["get", "patch"]);
        if !kept {
            self.ask(Uninstall, target, &["delete"]);
        }
        if !self.installer.wait {
            return;
        }
        for command in [Install, Upgrade] {
            self.follow(command, target);
            if object.is("apps", "Deployment") {
                self.ask(
                    command,
                    &target.neighbours("apps", "replicasets"),
                    &["list"],
                );
            }
            let counts_pods = match object.kind.as_str() {
                "Deployment" | "StatefulSet" => self.applies(),
                "ReplicaSet" => true,
                "ReplicationController" => !self.applies(),
                _ => false,
            };
            if counts_pods && matches!(object.group(), "apps" | "") {
                // Helm 4 reads pods only to describe them.
                let purpose = if self.applies() {
                    Purpose::Tolerated
                } else {
                    Purpose::Request
                };
                self.ask_for(purpose, command, &target.neighbours("", "pods"), &["list"]);
            }
        }
        if !kept {
            self.follow(Uninstall, target);
        }
    }

    fn hook(&mut self, command: Command, object: &Object, target: &Target<'_>) {
        // With no policy, a hook is deleted before it is created. A CRD never is.
        if !object.is("apiextensions.k8s.io", "CustomResourceDefinition") {
            let on_failure_only = object.hook_delete_policies == ["hook-failed"];
            let purpose = if on_failure_only {
                Purpose::Tolerated
            } else {
                Purpose::Request
            };
            self.ask_for(purpose, command, target, &["delete"]);
            if !self.applies() {
                self.ask_for(purpose, command, target, &["get"]);
            }
        }
        self.create(command, target);
        let runs = matches!(object.kind.as_str(), "Job" | "Pod");
        if self.applies() {
            // Any other hook is ready in the first list, which may end the wait before a watch fails.
            let purpose = if runs {
                Purpose::Request
            } else {
                Purpose::Tolerated
            };
            self.ask(command, &target.collection(), &["list"]);
            self.ask_for(purpose, command, &target.collection(), &["watch"]);
        } else if runs {
            // A field selector gives these requests a name. Refused a watch, helm lists again and again.
            self.ask(command, target, &["list"]);
            self.ask_for(Purpose::Tolerated, command, target, &["watch"]);
        }
    }

    /// Helm 4 creates by server-side apply, and waits by watching whole collections.
    fn applies(&self) -> bool {
        self.installer.helm >= 4
    }

    fn create(&mut self, command: Command, target: &Target<'_>) {
        if self.applies() {
            self.ask(command, target, &["patch", "create"]);
        } else {
            self.ask(command, &target.collection(), &["create"]);
        }
    }

    /// Waits until the object is ready, or gone.
    fn follow(&mut self, command: Command, target: &Target<'_>) {
        if self.applies() {
            self.ask(command, &target.collection(), &["list", "watch"]);
        } else {
            self.ask(command, target, &["get"]);
        }
    }

    fn ask(&mut self, command: Command, target: &Target<'_>, verbs: &[&str]) {
        self.ask_for(Purpose::Request, command, target, verbs);
    }

    fn ask_for(&mut self, purpose: Purpose, command: Command, target: &Target<'_>, verbs: &[&str]) {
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
                self.lacks.push(Lack {
                    rule: PolicyRule::allowing(&request.named("")),
                    namespace: namespace_of(&request).filter(|_| request.resource != "namespaces"),
                    purpose,
                    command,
                    object: target.label.clone(),
                    origin: target.origin.clone(),
                });
            }
        }
    }
}
