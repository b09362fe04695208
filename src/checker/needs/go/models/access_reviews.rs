//! Access reviews, with which a program asks whether it has a permission before it uses it.

use super::model::{Literal, Model};
use super::state::Eval;
use crate::checker::needs::go::eval::{CallSite, Value};

pub const MODEL: Model = Model {
    literal: Some(literal),
    ..Model::EMPTY
};

fn literal<'a>(eval: &mut Eval<'a>, literal: &Literal<'a, '_>, _site: &CallSite) -> Option<Value> {
    if literal.ty.name != "ResourceAttributes" || !literal.ty.package.contains("/authorization/") {
        return None;
    }
    let resource = eval.assigned(literal.object, &["Resource"]);
    for name in eval.values.strings(resource) {
        eval.models.reviewed_resources.insert(name.to_owned());
    }
    None
}
