//! Libraries that make a fixed set of requests for their caller. Such a library needs only a row in
//! `on_behalf.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use super::identity::Identity;
use super::kinds::kinds_of;
use super::model::{Function, Method, Model};
use super::packages::without_major_version;
use super::request::{Namespace, Request};
use super::runtime_client;
use super::state::Eval;
use super::target::Target;
use crate::checker::needs::go::eval::{Atom, CallSite, Setting, Symbol, Value};
use crate::checker::needs::{Cause, Doubt};

pub const MODEL: Model = Model {
    function: Some(function),
    method: Some(method),
    ..Model::EMPTY
};

static TABLE: LazyLock<Table> =
    LazyLock::new(|| toml::from_str(include_str!("on_behalf.toml")).expect("the table is valid"));

/// Stands for the resource of the object that the function is given.
const ARGUMENT: &str = "argument";
/// Stands for the verbs of a `Get` through the controller-runtime client that the function is given.
const READ: &str = "read";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    covered: Vec<String>,
    call: Vec<Row>,
}

/// What a library's function, or a method of one of its types, asks of the API server.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Row {
    /// The end of the import path, without any `/v2`.
    package: String,
    /// A name that ends in `*` stands for all that begin with it.
    names: Vec<String>,
    /// Completes "`Name` ...".
    action: String,
    need: Vec<RowNeed>,
    /// The requests are made only in some configurations.
    is_fallback: bool,
    all_namespaces: bool,
    /// The position, from 0, of the argument that [`ARGUMENT`] means. `None` is all of them.
    argument: Option<usize>,
    /// The minor version of client-go from which the row holds.
    since: u32,
    /// Flags that must all be turned on. The variable of the same name counts too.
    when: Vec<String>,
    /// Flags that remove the row if one is turned on, or is given a value.
    unless: Vec<String>,
    /// Flags that are on by default, and remove the row if one is turned off.
    unless_off: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RowNeed {
    verbs: Vec<String>,
    #[serde(default)]
    group: String,
    /// With its subresource, as in `pods/eviction`.
    resource: String,
}

/// Whether the table has all that the package does with a client.
pub fn covers(package: &str) -> bool {
    let package = without_major_version(package);
    TABLE.covered.iter().any(|end| package.ends_with(end))
}

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    let symbol = Symbol {
        package: function.package,
        name: function.name,
    };
    record(eval, symbol, site);
    None
}

fn method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) -> Option<Value> {
    let symbol = Symbol {
        package: method.ty?.package,
        name: method.name,
    };
    record(eval, symbol, site);
    None
}

/// Records the requests of the libraries' functions in `value`, which another library will call.
pub fn pass_functions(eval: &mut Eval<'_>, value: Value, site: &CallSite) {
    for &atom in eval.values.atoms(value) {
        if let Atom::External(function) = atom {
            record(eval, *function, site);
        }
    }
}

fn record(eval: &mut Eval<'_>, function: Symbol<'_>, site: &CallSite) {
    for row in &TABLE.call {
        if !row.is_for(function) || !row.applies(eval) {
            continue;
        }
        let cause = Cause::Library {
            function: function.name.into(),
            action: &row.action,
        };
        let doubt = if row.is_fallback {
            Doubt::LibraryFallback
        } else {
            Doubt::LibraryRequest
        };
        for need in &row.need {
            eval.with_doubts(doubt, |eval| record_need(eval, row, need, &cause, site));
        }
    }
}

impl Row {
    fn is_for(&self, function: Symbol<'_>) -> bool {
        let has_name = self
            .names
            .iter()
            .any(|name| matches_name(name, function.name));
        has_name && without_major_version(function.package).ends_with(&self.package)
    }

    fn applies(&self, eval: &Eval<'_>) -> bool {
        let invocation = eval.invocation;
        let setting = |flag: &String| {
            invocation
                .boolean_flag(flag)
                .or_else(|| invocation.variable_for(flag))
        };
        let is_off = |flag: &String| setting(flag) == Setting::Text("false");
        let is_on =
            |flag: &String| !matches!(setting(flag), Setting::Unset | Setting::Text("false" | ""));
        !eval.models.is_older_than("k8s.io/client-go", self.since)
            && self.when.iter().all(is_on)
            && !self.unless.iter().any(is_on)
            && !self.unless_off.iter().any(is_off)
    }
}

fn record_need(
    eval: &mut Eval<'_>,
    row: &Row,
    need: &'static RowNeed,
    cause: &Cause,
    site: &CallSite,
) {
    let (resource, subresource) = need
        .resource
        .split_once('/')
        .unwrap_or((&need.resource, ""));
    let object = if resource != ARGUMENT {
        let target = eval.models.catalog.target(&need.group, resource);
        Identity::of_target(eval, target)
    } else if let Some(position) = row.argument {
        site.argument(position)
    } else {
        eval.union(site.arguments.clone())
    };
    let mut verbs: Vec<&str> = need.verbs.iter().map(String::as_str).collect();
    if verbs.contains(&READ) {
        verbs.retain(|verb| *verb != READ);
        read(eval, object, site);
    }
    let namespace = if row.all_namespaces {
        Namespace::All
    } else {
        Namespace::Unknown
    };
    for kind in kinds_of(eval, object) {
        if let Some(target) = kind.target
            && may_have_subresource(eval, target, subresource)
        {
            let mut request = Request::new(&verbs, Some(target), cause.clone(), site);
            request.origin = kind.origin;
            request
                .subresource(subresource)
                .namespace(namespace)
                .record(eval);
        }
    }
}

/// The caller's client decides whether a read goes to the cache.
fn read(eval: &mut Eval<'_>, object: Value, site: &CallSite) {
    for client in runtime_client::clients_passed_to(eval, site) {
        runtime_client::read_for_library(eval, client, object, site);
    }
}

/// `false` only if the package's CRD shows that the resource lacks it.
fn may_have_subresource(eval: &Eval<'_>, target: Target<'_>, subresource: &str) -> bool {
    let mut crds = eval.models.catalog.resources.custom().iter();
    let crd = crds.find(|crd| {
        Some(crd.group.as_str()) == target.group.name() && crd.plural == target.resource
    });
    match crd {
        Some(crd) if !subresource.is_empty() => {
            crd.subresources.iter().any(|name| name == subresource)
        }
        _ => true,
    }
}

fn matches_name(pattern: &str, name: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => pattern == name,
    }
}
