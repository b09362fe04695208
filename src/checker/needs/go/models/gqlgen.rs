//! gqlgen. We do not read its generated server, so this model calls the program's GraphQL resolvers.

use super::callbacks::call_exported_methods;
use super::model::{Function, Model};
use super::state::Eval;
use crate::checker::needs::go::eval::{CallSite, Value};

pub const MODEL: Model = Model {
    function: Some(function),
    ..Model::EMPTY
};

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    if function.name != "NewExecutableSchema" {
        return None;
    }
    // The root's methods, such as `Query` and `Mutation`, return the objects that hold the resolvers.
    let root = eval.assigned(site.argument(0), &["Resolvers"]);
    for resolvers in call_exported_methods(eval, root, &eval.latest_site()) {
        call_exported_methods(eval, resolvers, &CallSite::callback(site.id));
    }
    Some(Value::UNKNOWN)
}
