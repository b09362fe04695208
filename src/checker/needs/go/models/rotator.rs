//! cert-controller's rotator, which writes its CA into the objects that its options list.
//! `on_behalf.toml` has the requests for its Secret.

use super::model::{Function, Model};
use super::request::Request;
use super::state::Eval;
use crate::checker::needs::go::eval::{Atom, CallSite, Value};
use crate::checker::needs::{Cause, Doubt};

pub const MODEL: Model = Model {
    function: Some(function),
    ..Model::EMPTY
};

/// The name of each constant for `Type`, with its group and resource.
#[rustfmt::skip]
const TYPES: &[(&str, &str, &str)] = &[
    ("Validating", "admissionregistration.k8s.io", "validatingwebhookconfigurations"),
    ("Mutating", "admissionregistration.k8s.io", "mutatingwebhookconfigurations"),
    ("CRDConversion", "apiextensions.k8s.io", "customresourcedefinitions"),
    ("APIService", "apiregistration.k8s.io", "apiservices"),
];

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    if function.name != "AddRotator" || !function.package.ends_with("cert-controller/pkg/rotator") {
        return None;
    }
    let webhooks = eval.assigned(site.argument(1), &["Webhooks"]);
    let webhooks = eval.elements(webhooks);
    let types = eval.assigned(webhooks, &["Type"]);
    for &(name, group, resource) in TYPES {
        let is_named = |atom| matches!(atom, Atom::External(constant) if constant.name == name);
        if !eval.values.any(types, is_named) {
            continue;
        }
        let cause = Cause::Library {
            function: function.name.into(),
            action: "watches all objects of this kind, and writes its CA into some",
        };
        let target = Some(eval.models.catalog.target(group, resource));
        Request::new(&["list", "watch", "update"], target, cause, site)
            .doubt(types.taint.doubts() | Doubt::LibraryRequest.into())
            .record(eval);
    }
    None
}
