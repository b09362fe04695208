//! Answers the evaluator's questions, by asking each model in turn.

use super::handle::Handle;
use super::model::{Function, Literal, Method};
use super::packages::package_name;
use super::request::Request;
use super::state::{Eval, Libraries};
use super::table::MODELS;
use super::{
    api_server, api_types, callbacks, claims, client_users, credentials, feature_gates, objects,
    owners, runtime_manager, struct_tags, unknown,
};
use crate::checker::needs::go::eval::{
    Atom, CallSite, LiteralEntry, Models, ObjectId, SiteId, Symbol, Taint, TypeId, Value,
};
use crate::checker::needs::go::syntax::ir::Field;
use crate::checker::needs::{Doubt, Doubts};

impl<'a> Models<'a> for Libraries<'a> {
    type Request = Request<'a>;

    fn call_function(eval: &mut Eval<'a>, symbol: Symbol<'a>, site: &CallSite) -> Vec<Value> {
        let function = Function {
            package: symbol.package,
            package_name: package_name(symbol.package),
            name: symbol.name,
        };
        for model in MODELS {
            if let Some(hook) = model.function
                && let Some(result) = hook(eval, &function, site)
            {
                return vec![result];
            }
            if let Some(hook) = model.function_with_two_results
                && let Some(results) = hook(eval, &function, site)
            {
                return results.to_vec();
            }
        }
        vec![unknown::call_function(eval, &function, site)]
    }

    fn call_method(
        eval: &mut Eval<'a>,
        receiver: Atom<'a>,
        taint: Taint,
        name: &'a str,
        site: &CallSite,
    ) -> Value {
        if receiver == Atom::Foreign {
            callbacks::pass_to_foreign_manager(eval, site);
            return Value::FOREIGN;
        }
        if let Atom::MadeBy(package) = receiver {
            return client_users::call_on_constructed(eval, package, name, site);
        }
        if let Some(result) = call_handle_method(eval, receiver, name, site) {
            return result;
        }
        let ty = eval.type_name_of(receiver);
        let method = Method {
            receiver,
            taint,
            handle: Handle::of_atom(eval, receiver),
            ty,
            package_name: ty.map_or("", |ty| package_name(ty.package)),
            name,
        };
        for hook in MODELS.iter().filter_map(|model| model.method) {
            if let Some(result) = hook(eval, &method, site) {
                return result;
            }
        }
        unknown::call_method(eval, &method, site)
    }

    fn intercept_call(
        eval: &mut Eval<'a>,
        package: &str,
        name: &str,
        site: &CallSite,
    ) -> Option<Value> {
        feature_gates::is_enabled(eval, package, name, site)
    }

    fn constant(eval: &mut Eval<'a>, symbol: Symbol<'a>) -> Option<Value> {
        MODELS
            .iter()
            .filter_map(|model| model.constant)
            .find_map(|hook| hook(eval, symbol))
    }

    fn literal(
        eval: &mut Eval<'a>,
        object: ObjectId,
        entries: &[LiteralEntry],
        site: &CallSite,
    ) -> Option<Value> {
        let ty = eval.type_of_object(object);
        feature_gates::read_defaults(eval, ty, entries);
        api_server::serve_storage(eval, object, site);
        let literal = Literal {
            ty: eval.symbols.library_name_of(ty)?,
            object: eval.values.of_object(object),
            entries,
        };
        MODELS
            .iter()
            .filter_map(|model| model.literal)
            .find_map(|hook| hook(eval, &literal, site))
    }

    fn read_field(eval: &mut Eval<'a>, owner: Atom<'a>, name: &'a str, taint: Taint) -> Value {
        objects::read_field(eval, owner, name, taint)
    }

    fn write_field(eval: &mut Eval<'a>, owner: Atom<'a>, name: &'a str, value: Value) {
        owners::write_field(eval, owner, name, value);
        claims::write_field(eval, owner, name);
        runtime_manager::write_field(eval, owner, name, value);
        unknown::write_field(eval, owner, name, value);
    }

    fn returned(eval: &mut Eval<'a>, value: Value, ty: TypeId, site: SiteId) {
        callbacks::return_as(eval, value, ty, site);
    }

    fn decoded_field(
        eval: &mut Eval<'a>,
        field: &'a Field,
        ty: TypeId,
        taint: Taint,
        before: Value,
    ) -> Value {
        struct_tags::decoded_field(eval, field, ty, taint, before)
    }

    fn replaces_credentials(eval: &mut Eval<'a>, config: Value, field: &str, value: Value) -> bool {
        credentials::are_replaced(eval, config, field, value)
    }

    fn has_foreign_clients(eval: &mut Eval<'a>) -> bool {
        credentials::has_foreign_clients(eval)
    }

    fn is_api_type(eval: &mut Eval<'a>, ty: TypeId) -> bool {
        api_types::is_api_type(eval, ty)
    }

    fn is_plain_data(eval: &mut Eval<'a>, ty: TypeId) -> bool {
        api_types::is_plain_data(eval, ty)
    }

    fn callback_methods(eval: &mut Eval<'a>, ty: TypeId) -> Vec<&'a str> {
        callbacks::well_known_methods(eval, ty)
    }
}

fn call_handle_method<'a>(
    eval: &mut Eval<'a>,
    receiver: Atom<'a>,
    name: &'a str,
    site: &CallSite,
) -> Option<Value> {
    let handle = Handle::infer(eval, receiver)?;
    // A client's type alone does not say whose credentials it has.
    let is_traced = matches!(receiver, Atom::Handle(_));
    let may_be_foreign = !is_traced && credentials::has_foreign_clients(eval);
    eval.with_doubts(
        Doubts::when(may_be_foreign, Doubt::MaybeOtherCredentials),
        |eval| {
            MODELS
                .iter()
                .filter_map(|model| model.handle_method)
                .find_map(|hook| hook(eval, handle, name, site))
        },
    )
}
