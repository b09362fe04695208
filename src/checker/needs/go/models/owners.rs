//! Owner references. One that blocks the owner's deletion needs `update` on the owner's `finalizers`.

use super::credentials::has_foreign_clients;
use super::handle::Handle;
use super::identity::{Identity, group_of_api_version, targets_named};
use super::model::{Function, Literal, Model};
use super::request::{Request, several_resources};
use super::state::Eval;
use crate::checker::needs::go::eval::{Atom, CallSite, Place, Value};
use crate::checker::needs::{Cause, Doubt, Doubts};

pub const MODEL: Model = Model {
    function: Some(function),
    literal: Some(literal),
    ..Model::EMPTY
};

/// Set if the running function's file turns `BlockOwnerDeletion` off.
fn unblocks<'a>(eval: &Eval<'a>) -> Place<'a> {
    Place::Fact {
        topic: "unblocks owner deletion",
        key: eval.current_path(),
    }
}

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    let is_kubernetes = || function.package.contains("k8s.io/");
    match function.name {
        "SetControllerReference" | "SetOwnerReference" if is_kubernetes() => {
            let option = eval.variadic_arguments(site, 3);
            let blocks_by_default = function.name == "SetControllerReference";
            if eval.values.boolean(option).unwrap_or(blocks_by_default) {
                let owners = Identity::of_object(eval, site.argument(0));
                block_deletion(eval, owners, site);
            }
            Some(Value::UNKNOWN)
        }
        // This makes the option for the functions above.
        "WithBlockOwnerDeletion" if is_kubernetes() => Some(site.argument(0)),
        "NewControllerRef" => {
            let mut owners = site.argument(1);
            let named = targets_named(eval, owners);
            if !named
                .iter()
                .flatten()
                .any(|target| target.has_known_group())
            {
                owners = Identity::of_object(eval, site.argument(0));
            }
            block_deletion(eval, owners, site);
            Some(Value::UNKNOWN)
        }
        _ => None,
    }
}

fn literal<'a>(eval: &mut Eval<'a>, literal: &Literal<'a, '_>, site: &CallSite) -> Option<Value> {
    if literal.ty.name == "OwnerReference" {
        read_reference(eval, literal.object, site);
    }
    None
}

/// Reads an owner reference that the program fills in itself.
pub fn read_reference(eval: &mut Eval<'_>, reference: Value, site: &CallSite) {
    let blocks = eval.assigned(reference, &["BlockOwnerDeletion"]);
    let uid = eval.assigned(reference, &["UID"]);
    let api_version = eval.assigned(reference, &["APIVersion"]);
    let kind = eval.assigned(reference, &["Kind"]);
    let blocks = eval.dereference(blocks);
    if !eval.values.can_be(blocks, Atom::Bool(true))
        || eval.values.can_be(blocks, Atom::Bool(false))
    {
        return;
    }
    if !Handle::all_in(eval, uid).is_empty() {
        block_deletion(eval, uid, site);
        return;
    }
    let group = group_of_api_version(eval, api_version);
    for owner in Identity::with_kinds(eval, group, kind) {
        let owner = Handle::Identity(owner).into_value(eval);
        block_deletion(eval, owner, site);
    }
}

fn block_deletion(eval: &mut Eval<'_>, owners: Value, site: &CallSite) {
    let mut doubts = Doubts::when(eval.is_set(unblocks(eval)), Doubt::OwnerUnblocked);
    let targets = targets_named(eval, owners);
    // The reference alone does not say through which client its object is sent.
    if has_foreign_clients(eval) {
        doubts.insert(Doubt::MaybeOtherCredentials);
    }
    let resources_at_call = several_resources(targets.iter().flatten().copied());
    for target in targets {
        let mut request = Request::new(&["update"], target, Cause::OwnerReference, site);
        request.resources_at_call = resources_at_call.clone();
        request.subresource("finalizers").doubt(doubts).record(eval);
    }
}

/// Notes it if the program turns `BlockOwnerDeletion` off in a reference.
pub fn write_field(eval: &mut Eval<'_>, name: &str, value: Value) {
    if name != "BlockOwnerDeletion" {
        return;
    }
    let value = eval.dereference(value);
    if eval.values.all(value, |atom| {
        matches!(atom, Atom::Bool(false) | Atom::Nil(_))
    }) {
        eval.initialize(unblocks(eval), Value::TRUE);
    }
}
