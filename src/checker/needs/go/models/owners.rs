//! Owner references. One that blocks the owner's deletion needs `update` on the owner's `finalizers`,
//! and changing those of an existing object needs `delete` on that object.

use super::admission::Write;
use super::apply;
use super::credentials::has_foreign_clients;
use super::handle::Handle;
use super::identity::{Identity, group_of_api_version, targets_named};
use super::kinds::targets_of;
use super::model::{Function, Literal, Model};
use super::request::{Request, several_resources};
use super::state::Eval;
use super::target::Target;
use crate::checker::needs::go::eval::{Atom, CallSite, Place, Value};
use crate::checker::needs::{Cause, Doubt, Doubts};

pub const MODEL: Model = Model {
    function: Some(function),
    literal: Some(literal),
    ..Model::EMPTY
};

const OWNERS_FIELD: &str = "OwnerReferences";
/// The made-up field that is set in an object which is passed to `Create`.
const CREATED: &str = "created";
/// The made-up field that is set in an object which is given a controller.
const CONTROLLER: &str = "controller";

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
            let is_controller = function.name == "SetControllerReference";
            let field = if is_controller {
                CONTROLLER
            } else {
                OWNERS_FIELD
            };
            mark(eval, site.argument(1), field);
            let option = eval.variadic_arguments(site, 3);
            if eval.values.boolean(option).unwrap_or(is_controller) {
                let owners = Identity::of_object(eval, site.argument(0));
                block_deletion(eval, owners, site);
            }
            Some(Value::UNKNOWN)
        }
        "RemoveControllerReference" | "RemoveOwnerReference" if is_kubernetes() => {
            note_new_owner(eval, site.argument(1));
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

/// Where a field of `object` is remembered. Objects that are known only by their type are told
/// apart by the file that handles them.
fn place_of<'a>(eval: &Eval<'a>, object: Atom<'a>, field: &'a str) -> Option<Place<'a>> {
    match object {
        Atom::Object(id) => Some(Place::Field(id, field)),
        Atom::Unknown(_) => {
            let ty = eval.type_name_of(object)?;
            let key = eval
                .values
                .keep(&format!("{} {}", ty.name, eval.current_path()));
            Some(Place::Fact { topic: field, key })
        }
        _ => None,
    }
}

fn mark<'a>(eval: &mut Eval<'a>, object: Value, field: &'a str) {
    let object = eval.dereference(object);
    for &atom in eval.values.atoms(object) {
        if let Some(place) = place_of(eval, atom, field) {
            eval.initialize(place, Value::UNKNOWN);
        }
    }
}

fn is_marked<'a>(eval: &mut Eval<'a>, object: Atom<'a>, field: &'a str) -> bool {
    place_of(eval, object, field).is_some_and(|place| eval.is_set(place))
}

pub fn note_new_owner(eval: &mut Eval<'_>, object: Value) {
    mark(eval, object, OWNERS_FIELD);
}

/// Set if a controller says with `Owns` that it makes the objects of this resource.
fn owned(target: Target<'_>) -> Place<'_> {
    Place::Fact {
        topic: "owned resource",
        key: target.resource,
    }
}

pub fn note_owned<'a>(eval: &mut Eval<'a>, target: Target<'a>) {
    eval.initialize(owned(target), Value::TRUE);
}

/// An object that the program creates has its owners from the start.
pub fn note_created(eval: &mut Eval<'_>, object: Value) {
    for id in eval.objects(object) {
        eval.initialize(Place::Field(id, CREATED), Value::TRUE);
    }
}

/// Records the `delete` that an update or patch needs if it changes the object's owners.
pub fn check_write<'a>(eval: &mut Eval<'a>, write: &Write<'a>, subresource: &str, site: &CallSite) {
    if !matches!(write.verb, "update" | "patch") || !subresource.is_empty() {
        return;
    }
    let object = eval.dereference(write.object);
    for &atom in eval.values.atoms(object) {
        if may_change_owners(eval, atom, write) {
            Request::new(&["delete"], Some(write.target), Cause::ChangesOwner, site)
                .doubt(Doubt::OwnerMayBeUnchanged)
                .record_in(eval, write.namespace);
            return;
        }
    }
}

fn may_change_owners<'a>(eval: &mut Eval<'a>, object: Atom<'a>, write: &Write<'a>) -> bool {
    // A controller gives the same owner again to the objects that it made itself, unless it reads
    // one in order to adopt it.
    let gets_new_controller = is_marked(eval, object, CONTROLLER)
        && (!eval.is_set(owned(write.target)) || is_marked(eval, object, apply::EXISTS));
    let gets_new_owner = gets_new_controller || is_marked(eval, object, OWNERS_FIELD);
    if !gets_new_owner || is_marked(eval, object, CREATED) {
        return false;
    }
    // Objects of other kinds may reach the same call.
    let object = eval.values.one(object);
    let targets = targets_of(eval, object);
    targets.is_empty()
        || targets
            .iter()
            .any(|target| target.resource == write.target.resource)
}

/// Notes it if the program sets an object's owners, or turns `BlockOwnerDeletion` off in a reference.
pub fn write_field<'a>(eval: &mut Eval<'a>, owner: Atom<'a>, name: &str, value: Value) {
    if name == OWNERS_FIELD && owner.is_unknown() {
        let object = eval.values.one(owner);
        note_new_owner(eval, object);
    }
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
