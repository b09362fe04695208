//! The request that `can-i` and `who-can` ask about, written as for `kubectl auth can-i`.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use clap::builder::NonEmptyStringValueParser;

use super::objects::ObjectArgs;
use crate::checker::package::Manifests;
use crate::checker::rbac::{self, Policy, Request, Resources};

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

impl QuestionArgs {
    pub fn load(&self) -> Result<Manifests> {
        self.objects.load(self.namespace.as_deref())
    }

    /// Warns on standard error of what is probably not meant.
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
        let (word, group) = qualified
            .split_once('.')
            .map_or((qualified, None), |(word, group)| (word, Some(group)));
        ensure!(!word.is_empty(), "{target:?} names no resource");
        let found = known.resolve(word, group);
        let (group, resource) = match found {
            Some(found) => (found.group.as_str(), found.plural.as_str()),
            None => (
                group.map_or_else(|| group_in_rules(policy, word), Ok)?,
                word,
            ),
        };
        let subresource = self.subresource.as_deref().unwrap_or_default();
        let is_subresource = name == "finalizers"
            || found.is_some_and(|it| it.subresources.iter().any(|sub| sub == name));
        if subresource.is_empty() && is_subresource {
            eprintln!(
                "warning: {name:?} is taken as an object's name; you may mean --subresource {name}"
            );
        }

        let namespace = match (
            found.is_none_or(|found| found.namespaced),
            &self.request_namespace,
        ) {
            _ if self.all_namespaces => "",
            (true, asked) => asked
                .as_deref()
                .or(self.namespace.as_deref())
                .unwrap_or("default"),
            (false, Some(asked)) => {
                eprintln!(
                    "warning: {resource} have no namespace, so a real request is decided as without -n"
                );
                asked
            }
            // The URL of a namespace puts it inside itself.
            (false, None) if resource == "namespaces" => name,
            (false, None) => "",
        };
        Ok(Request {
            verb,
            group,
            resource,
            subresource,
            namespace,
            name,
            path: None,
        })
    }
}

/// Without its CRD, a resource's group shows only in the rules that name it.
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
