//! Server-side apply, which needs `create` as well as `patch` if the object is missing.

use super::admission::{self, Write};
use super::kinds::targets_of;
use super::request::Request;
use super::state::Eval;
use super::target::Target;
use crate::checker::needs::go::eval::{Atom, CallSite, Place, Value};
use crate::checker::needs::{Cause, Doubt, Doubts};

/// The made-up field that is set in an object which was read from the cluster.
pub const EXISTS: &str = "exists";
/// Operators apply to objects of these resources, but leave it to others to create them.
const MADE_BY_OTHERS: &[&str] = &["pods", "nodes"];

/// Set if the program has a controller for the resource, whose objects users create.
fn reconciled(target: Target<'_>) -> Place<'_> {
    Place::Fact {
        topic: "reconciled resource",
        key: target.resource,
    }
}

pub fn note_reconciled<'a>(eval: &mut Eval<'a>, target: Target<'a>) {
    eval.initialize(reconciled(target), Value::TRUE);
}

pub fn note_existing(eval: &mut Eval<'_>, object: Value) {
    for id in eval.objects(object) {
        eval.initialize(Place::Field(id, EXISTS), Value::TRUE);
    }
}

/// Whether a patch, or a patch's type, is that of server-side apply.
pub fn is_apply_patch(eval: &Eval<'_>, patch: Value) -> bool {
    eval.values.any(patch, |atom| match atom {
        Atom::External(constant) => matches!(
            constant.name,
            "Apply" | "ApplyPatchType" | "ApplyYAMLPatchType" | "ApplyCBORPatchType"
        ),
        _ => false,
    })
}

/// The request to create the object that is applied.
pub fn creation<'a>(eval: &mut Eval<'a>, write: &Write<'a>, site: &CallSite) -> Request<'a> {
    let doubt = if seems_to_exist(eval, write) {
        Doubt::ObjectProbablyExists
    } else {
        Doubt::ObjectMayExist
    };
    Request::new(&["create"], Some(write.target), Cause::ApplyCreates, site).doubt(doubt)
}

/// Records that request, and what else the API server asks of whoever creates such an object.
pub fn record<'a>(eval: &mut Eval<'a>, request: Request<'a>, write: &Write<'a>, site: &CallSite) {
    eval.with_doubts(request.doubts, |eval| admission::check(eval, write, site));
    request.record_in(eval, write.namespace);
}

/// The reasons to doubt that `CreateOrUpdate` ever has to create this object.
pub fn doubts_about_creating(eval: &mut Eval<'_>, object: Value) -> Doubts {
    // An object that the program did not make itself was probably read from the cluster too.
    let made = eval.objects(object);
    if !made
        .into_iter()
        .all(|id| eval.is_set(Place::Field(id, EXISTS)))
    {
        return Doubts::NONE;
    }
    let targets = targets_of(eval, object);
    if targets
        .into_iter()
        .all(|target| eval.is_set(reconciled(target)))
    {
        return Doubt::ObjectProbablyExists.into();
    }
    Doubt::ObjectMayExist.into()
}

fn seems_to_exist<'a>(eval: &mut Eval<'a>, write: &Write<'a>) -> bool {
    if MADE_BY_OTHERS.contains(&write.target.resource) || eval.is_set(reconciled(write.target)) {
        return true;
    }
    let objects = eval.objects(write.object);
    !objects.is_empty()
        && objects
            .into_iter()
            .all(|id| eval.is_set(Place::Field(id, EXISTS)))
}
