//! The request that `can-i` and `who-can` ask about, written as for `kubectl auth can-i`.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use clap::builder::NonEmptyStringValueParser;

use super::objects::ObjectArgs;
use crate::checker::output::printable;
use crate::checker::package::Manifests;
use crate::checker::rbac::{self, Policy, Request, Resource, Resources};

#[derive(clap::Args)]
pub struct QuestionArgs {
    /// As in get, create or '*'
    verb: Option<String>,
    /// RESOURCE[.GROUP][/NAME], as in deployments.apps/web, or a URL, as in /metrics
    #[arg(value_name = "RESOURCE")]
    target: Option<String>,
    /// As in status or log
    #[arg(long, value_name = "SUB")]
    subresource: Option<String>,
    /// The request's namespace [default: as --namespace]
    #[arg(short = 'n', value_name = "NS")]
    request_namespace: Option<String>,
    /// Ask about all namespaces at once
    #[arg(short = 'A', long, conflicts_with = "request_namespace")]
    all_namespaces: bool,
    /// The release's namespace [default: default]
    #[arg(long, value_name = "NS", value_parser = NonEmptyStringValueParser::new())]
    namespace: Option<String>,
    #[command(flatten)]
    pub objects: ObjectArgs,
}

/// The objects that a question is about.
pub struct Objects {
    pub manifests: Manifests,
    /// False if there are only the built-in roles and bindings.
    pub has_own: bool,
}

impl QuestionArgs {
    /// The objects that the flags name, or else those that `check` would find here. In that case
    /// the namespace in the settings stands in for `--namespace`.
    pub fn load(&mut self) -> Result<Objects> {
        let namespace = self.namespace.as_deref();
        if self.objects.is_given() {
            return Ok(Objects {
                manifests: self.objects.load(namespace)?,
                has_own: true,
            });
        }
        match self.objects.discover(namespace) {
            Ok(Some(discovered)) => {
                eprintln!("note: read {}", printable(&discovered.charts.join(", ")));
                self.namespace = discovered.namespace;
                return Ok(Objects {
                    manifests: discovered.manifests,
                    has_own: true,
                });
            }
            Ok(None) => {}
            // Nobody named these objects, and the question may be about the built-in roles alone.
            Err(error) => eprintln!(
                "warning: only the built-in roles were read: {}",
                printable(&format!("{error:#}"))
            ),
        }
        Ok(Objects {
            manifests: Manifests::default(),
            has_own: false,
        })
    }

    /// The request that the arguments describe. Likely mistakes get a warning on standard error.
    pub fn request<'a>(&'a self, policy: &'a Policy, known: &'a Resources) -> Result<Request<'a>> {
        let (Some(verb), Some(target)) = (&self.verb, &self.target) else {
            bail!(
                "give a verb and a resource, as in `get pods`, or a verb and a URL, as in `get /metrics`"
            );
        };
        if target.starts_with('/') {
            ensure!(self.subresource.is_none(), "a URL has no --subresource");
            return Ok(Request::url(verb, target));
        }
        if !rbac::is_verb(verb) {
            eprintln!("warning: {verb:?} is not a verb that Kubernetes uses");
        }
        let (qualified, name) = target.split_once('/').unwrap_or((target, ""));
        let (word, typed_group) = match qualified.split_once('.') {
            Some((word, group)) => (word, Some(group)),
            None => (qualified, None),
        };
        ensure!(!word.is_empty(), "{target:?} names no resource");

        let found = known.resolve(word, typed_group);
        let group = match (found, typed_group) {
            (Some(found), _) => &found.group,
            (None, Some(group)) => group,
            (None, None) => group_in_rules(policy, word)?,
        };
        let subresource = self.subresource.as_deref().unwrap_or_default();
        let name_is_subresource = name == "finalizers"
            || found.is_some_and(|found| found.subresources.iter().any(|own| own == name));
        if subresource.is_empty() && name_is_subresource {
            eprintln!(
                "warning: {name:?} is taken as an object's name; you may mean --subresource {name}"
            );
        }
        Ok(Request {
            verb,
            group,
            resource: found.map_or(word, |found| &found.plural),
            subresource,
            namespace: self.namespace_for(found, name),
            name,
            path: None,
        })
    }

    /// The request's namespace. A resource that is not known is taken to be namespaced.
    fn namespace_for<'a>(&'a self, resource: Option<&Resource>, name: &'a str) -> &'a str {
        if self.all_namespaces {
            return "";
        }
        let asked = self.request_namespace.as_deref();
        let Some(cluster_scoped) = resource.filter(|resource| !resource.namespaced) else {
            return asked.or(self.namespace.as_deref()).unwrap_or("default");
        };
        if let Some(asked) = asked {
            eprintln!(
                "warning: {} have no namespace, so a real request is decided as without -n",
                cluster_scoped.plural
            );
            return asked;
        }
        // The API server treats a request for one namespace as made inside that namespace.
        if cluster_scoped.plural == "namespaces" {
            name
        } else {
            ""
        }
    }
}

/// Finds the group of a resource whose CRD was not given, from the rules that name the resource.
fn group_in_rules<'a>(policy: &'a Policy, resource: &str) -> Result<&'a str> {
    if resource == "*" {
        return Ok("");
    }
    let rules = policy.roles().flat_map(|role| &role.rules);
    let naming = rules.filter(|rule| {
        rule.resources
            .iter()
            .any(|own| own.split('/').next() == Some(resource))
    });
    let groups: BTreeSet<_> = naming
        .flat_map(|rule| &rule.api_groups)
        .filter(|group| *group != "*")
        .collect();
    match Vec::from_iter(groups)[..] {
        [] => {
            eprintln!("warning: no resource is called {resource:?}; asking about the core group");
            Ok("")
        }
        [only] => Ok(only),
        ref several => {
            bail!("the rules name {resource:?} in the groups {several:?}; write {resource}.GROUP")
        }
    }
}
