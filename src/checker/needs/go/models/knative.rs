//! Knative's injection, which has one generated package for each informer and each reconciler.

use super::accessors::resource_of_accessor;
use super::events::CORE_GROUP;
use super::handle::Handle;
use super::informers;
use super::model::{Function, Model};
use super::packages::is_version;
use super::request::Request;
use super::state::Eval;
use super::target::Resource;
use crate::checker::needs::go::eval::{CallSite, Value};
use crate::checker::needs::{Cause, Doubt};
use crate::checker::rbac::Resources;

pub const MODEL: Model = Model {
    function: Some(function),
    ..Model::EMPTY
};

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    let (_, injected) = function.package.split_once("/injection/")?;
    match function.name {
        "Get" => {
            let resource = resource_in_path(eval, injected.split_once("informers/")?.1)?;
            // The informer is started because its package is imported, whatever is done with it.
            let namespace = Value::UNKNOWN;
            informers::start(eval, resource.target, namespace, site);
            Some(
                Handle::Informer {
                    resource,
                    namespace,
                }
                .into_value(eval),
            )
        }
        "NewImpl" => {
            let resource = resource_in_path(eval, injected.split_once("reconciler/")?.1)?;
            run_reconciler(eval, resource, site);
            // The program's reconciler is followed like any object that a library is given.
            None
        }
        _ => None,
    }
}

/// The resource of a path such as `apps/v1/deployment/filtered`.
fn resource_in_path<'a>(eval: &mut Eval<'a>, path: &str) -> Option<Resource<'a>> {
    let parts: Vec<&str> = path.split('/').collect();
    let [label, version, kind, ..] = parts[..] else {
        return None;
    };
    if !is_version(version) {
        return None;
    }
    let generated = &eval.models.catalog.generated;
    let accessor = match generated
        .iter()
        .find(|resource| resource.kind.name.eq_ignore_ascii_case(kind))
    {
        Some(resource) => resource.accessor.to_owned(),
        None if kind == "endpoints" => kind.to_owned(),
        None => Resources::guess_plural(kind),
    };
    Some(resource_of_accessor(eval, label, &accessor))
}

fn run_reconciler<'a>(eval: &mut Eval<'a>, resource: Resource<'a>, site: &CallSite) {
    let request = |verb, target, action| {
        let cause = Cause::Library {
            function: "NewImpl".into(),
            action,
        };
        Request::new(&[verb], target, cause, site).doubt(Doubt::LibraryRequest)
    };
    if resource.target.is_some_and(|target| !target.is_built_in()) {
        let update = request("update", resource.target, "writes the object's status");
        update.subresource("status").record(eval);
    }
    for id in eval.objects(site.argument(1)) {
        if eval
            .symbols
            .has_method(eval.type_of_object(id), "FinalizeKind")
        {
            request("patch", resource.target, "adds a finalizer to the object").record(eval);
        }
    }
    let events = Some(eval.models.catalog.target(CORE_GROUP, "events"));
    request("create", events, "records events").record(eval);
}
