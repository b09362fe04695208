//! gqlgen. We do not read its generated server, so this model calls the program's GraphQL resolvers.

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

/// Calls each exported method of each object in `value`, and returns the results.
fn call_exported_methods(eval: &mut Eval<'_>, value: Value, site: &CallSite) -> Vec<Value> {
    let mut results = Vec::new();
    for id in eval.objects(value) {
        let object = eval.values.of_object(id);
        for method in eval.symbols.exported_methods(eval.type_of_object(id)) {
            results.extend(eval.call_method(object, method, site));
        }
    }
    results
}
