//! client-go's work queues. What is added to one comes out of its `Get`.

use super::model::{Function, Method, Model};
use super::state::Eval;
use crate::checker::needs::go::eval::{CallSite, Value};

pub const MODEL: Model = Model {
    function: Some(function),
    method: Some(method),
    ..Model::EMPTY
};

const PACKAGE: &str = "k8s.io/client-go/util/workqueue";

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    let makes_queue = function.name.starts_with("New") && !function.name.contains("RateLimiter");
    if function.package != PACKAGE || !makes_queue {
        return None;
    }
    let ty = eval.symbols.named_type(PACKAGE, "Interface");
    Some(eval.new_object(site.id, ty))
}

fn method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) -> Option<Value> {
    if method.ty?.package != PACKAGE {
        return None;
    }
    let queue = eval.values.of_object(method.receiver.as_object()?);
    if method.name == "Get" {
        // Code that was not traced may have added other items.
        let items = eval.elements(queue);
        return Some(eval.values.join(items, Value::UNKNOWN));
    }
    if method.name.starts_with("Add") {
        // Most items are keys, which say nothing about a request.
        for id in eval.objects(site.argument(0)) {
            let item = eval.values.of_object(id);
            eval.store_element(queue, Value::UNKNOWN, item);
        }
    }
    None
}
