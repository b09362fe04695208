//! Notes which libraries are given a client, so that their source is read or they are listed as unchecked.

use super::api_types::is_api_type;
use super::handle::Handle;
use super::model::{Function, Method};
use super::packages::{is_modelled, starts_with_any};
use super::state::Eval;
use super::{callbacks, credentials, on_behalf};
use crate::checker::needs::go::eval::{Atom, CallSite, Value};

/// How the names of methods begin that are given a service to run, as a CSI driver's server is.
const SERVING_METHODS: &[&str] = &["Run", "Serve", "Start"];

/// If `value` is a client or a client's configuration, notes that `package` may make requests that
/// are not seen.
pub fn note_client_user(eval: &mut Eval<'_>, value: Value, package: &str) {
    if is_modelled(package) || on_behalf::covers(package) {
        return;
    }
    for &atom in eval.values.atoms(value) {
        let is_client = matches!(
            Handle::infer(eval, atom),
            Some(
                Handle::Clientset
                    | Handle::GroupClient(_)
                    | Handle::HandWrittenClient(_)
                    | Handle::ResourceClient { .. }
                    | Handle::Client(_)
                    | Handle::Manager { .. }
                    | Handle::MultiClusterManager
                    | Handle::InformerFactory { .. }
            )
        );
        if !atom.is_nil() && (is_client || credentials::is_config(eval, atom)) {
            eval.models.unknown_client_users.insert(package.into());
        }
    }
}

/// Sees a call of a method that has neither source nor a model.
pub fn note_method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) {
    let ty = eval.type_of(method.receiver);
    // An API object only gets here through a type assertion that could not be ruled out.
    if let Some(name) = eval.symbols.library_name_of(ty)
        && !is_api_type(eval, ty)
    {
        for &argument in &site.arguments {
            note_client_user(eval, argument, name.package);
        }
    }
}

/// The result of a library's constructor. Its type is unknown, but its methods are that library's.
pub fn constructed_by<'a>(eval: &mut Eval<'a>, function: &Function<'a>) -> Value {
    eval.values
        .of(vec![Atom::ANY, Atom::MadeBy(function.package)])
}

/// Sees a call of a method on such a result. The unknown atom beside it stands for the call itself.
pub fn call_on_constructed<'a>(
    eval: &mut Eval<'a>,
    package: &'a str,
    method: &str,
    site: &CallSite,
) -> Value {
    for &argument in &site.arguments {
        note_client_user(eval, argument, package);
    }
    if starts_with_any(method, SERVING_METHODS) {
        for &argument in &site.arguments {
            callbacks::pass_to_unknown_library(eval, argument, site.id);
        }
    }
    // A builder's methods return the builder.
    if method.starts_with("With") {
        return eval.values.one(Atom::MadeBy(package));
    }
    Value::EMPTY
}
