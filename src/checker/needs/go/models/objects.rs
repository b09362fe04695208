//! The fields and methods that all Kubernetes objects have, and the scheme that converts them.

use super::api_types::{holds_any_kind, is_api_type};
use super::handle::Handle;
use super::identity::Identity;
use super::kinds::{is_known_resource, kinds_of, targets_of};
use super::model::{Method, Model};
use super::state::Eval;
use super::{apply, claims, owners, schema};
use crate::checker::needs::go::eval::{Atom, CallSite, Place, SiteId, Taint, Type, TypeId, Value};

pub const MODEL: Model = Model {
    method: Some(method),
    ..Model::EMPTY
};

/// The namespace of an object or of an object's key.
pub fn namespace_of(eval: &mut Eval<'_>, object: Value) -> Value {
    eval.select(object, "Namespace")
}

/// The value of a field of a library's type that the program has not set.
pub fn read_field<'a>(eval: &mut Eval<'a>, owner: Atom<'a>, name: &'a str, taint: Taint) -> Value {
    if owner == Atom::Foreign {
        // What is in another cluster's object is only data.
        return if matches!(name, "Items" | "Spec" | "Status") {
            Value::UNKNOWN
        } else {
            Value::FOREIGN
        };
    }
    match Handle::of_atom(eval, owner) {
        Some(Handle::Identity(identity)) => return schema::read_field(eval, identity, name),
        Some(_) => return method_value(eval, owner, name),
        None => {}
    }
    let is_untraced_client = matches!(
        Handle::infer(eval, owner),
        Some(Handle::Client(_) | Handle::ResourceClient { .. } | Handle::Recorder(_))
    );
    if is_untraced_client {
        return method_value(eval, owner, name);
    }
    let ty = eval.type_of(owner);
    match name {
        // The UID stands for its object, so that an owner reference shows the owner's kind.
        "UID" if is_known_resource(eval, ty) => {
            let object = eval.values.one(owner);
            Identity::of_object(eval, object)
        }
        "Namespace" if comes_from_cluster(eval, ty) => eval.values.one(Atom::ObjectNamespace),
        "Items" if is_unstructured_list(eval, owner) => {
            unstructured_items(eval, owner, SiteId::of(name))
        }
        "Items" if let Some(list) = eval.symbols.name_of(ty) => {
            let item = eval.symbols.named_type(
                list.package,
                list.name.strip_suffix("List").unwrap_or_default(),
            );
            let items = eval.symbols.type_id(Type::List(item));
            eval.unknown(items).tainted(taint)
        }
        _ => Value::UNKNOWN.tainted(taint),
    }
}

/// Evaluates the `client.Update` of `retry(client.Update)`.
fn method_value<'a>(eval: &mut Eval<'a>, receiver: Atom<'a>, name: &'a str) -> Value {
    let receiver = eval.values.one(receiver);
    eval.values.one(Atom::Method(receiver, name))
}

fn is_unstructured_list<'a>(eval: &Eval<'a>, atom: Atom<'a>) -> bool {
    atom.as_object().is_some()
        && eval
            .type_name_of(atom)
            .is_some_and(|ty| holds_any_kind(ty.name))
}

/// The items of such a list have the kind that the program gave the list.
fn unstructured_items<'a>(eval: &mut Eval<'a>, list: Atom<'a>, site: SiteId) -> Value {
    let Some(list_type) = eval.type_name_of(list) else {
        return Value::UNKNOWN;
    };
    let item_type = eval
        .symbols
        .named_type(list_type.package, list_type.name.trim_end_matches("List"));
    let list = eval.values.one(list);
    let kind = Identity::of_object(eval, list);
    let namespace = eval.values.one(Atom::ObjectNamespace);
    let id = eval.allocate(site, item_type);
    eval.initialize(Place::Field(id, "GroupVersionKind"), kind);
    eval.initialize(Place::Field(id, "Namespace"), namespace);
    let item = eval.values.of_object(id);
    apply::note_existing(eval, item);
    eval.new_list(site, item_type, item)
}

/// Whether the `Namespace` of this type is that of an object in the cluster.
fn comes_from_cluster(eval: &mut Eval<'_>, ty: TypeId) -> bool {
    let Some(symbol) = eval.symbols.name_of(ty) else {
        return false;
    };
    if symbol.package.contains("controller-runtime") && matches!(symbol.name, "Request" | "Object")
    {
        return true;
    }
    let is_part_of_object = ["Reference", "Ref", "Spec"]
        .iter()
        .any(|suffix| symbol.name.ends_with(suffix));
    !is_part_of_object && is_api_type(eval, ty)
}

fn method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) -> Option<Value> {
    let receiver = eval.values.one(method.receiver).tainted(method.taint);
    let ty = eval.type_of(method.receiver);
    let first = site.argument(0);
    match method.name {
        "DeepCopy" | "DeepCopyObject" | "GetObjectKind" | "GetObjectMeta" => Some(receiver),
        "DeepCopyInto" => {
            eval.store_through(first, receiver);
            Some(Value::UNKNOWN)
        }
        "GetUID" => Some(read_field(eval, method.receiver, "UID", method.taint)),
        "GetNamespace" => Some(namespace_of(eval, receiver)),
        "SetNamespace" | "SetKind" | "SetAPIVersion" | "SetGroupVersionKind" => {
            let field = method.name.strip_prefix("Set")?;
            for id in eval.objects(receiver) {
                eval.initialize(Place::Field(id, field), first);
            }
            Some(Value::UNKNOWN)
        }
        "SetOwnerReferences" => {
            owners::note_new_owner(eval, receiver);
            Some(Value::UNKNOWN)
        }
        "SetUnstructuredContent" => {
            eval.initialize_field(receiver, "Object", first);
            Some(Value::UNKNOWN)
        }
        // These are the methods of `reflect`, whose model passes the object itself along.
        "Elem" | "Interface" | "Type" | "Addr" if is_api_type(eval, ty) => Some(receiver),
        name if name.starts_with("With") => {
            set_in_apply_configuration(eval, method, receiver, site)
        }
        name => scheme_method(eval, receiver, name, site),
    }
}

fn set_in_apply_configuration<'a>(
    eval: &mut Eval<'a>,
    method: &Method<'a>,
    receiver: Value,
    site: &CallSite,
) -> Option<Value> {
    if !method.ty?.name.ends_with("ApplyConfiguration") {
        return None;
    }
    if let Atom::Object(id) = method.receiver {
        let field = method.name.strip_prefix("With")?;
        eval.initialize(Place::Field(id, field), site.argument(0));
        claims::write_field(eval, method.receiver, field);
        if field == "BlockOwnerDeletion" {
            owners::read_reference(eval, receiver, site);
        }
    }
    Some(receiver)
}

/// Whether `source` is a literal of the program's, and `target` another version of its type.
/// Kubernetes components get their default settings by such a conversion.
fn is_version_of_defaults(eval: &mut Eval<'_>, source: Value, target: Value) -> bool {
    let (&[Atom::Object(from)], &[to]) = (eval.values.atoms(source), eval.values.atoms(target))
    else {
        return false;
    };
    let name_of = |atom| eval.type_name_of(atom).map(|ty| ty.name);
    let name = name_of(Atom::Object(from));
    let is_configuration = name.is_some_and(|name| name.contains("Config"));
    is_configuration && name == name_of(to) && !eval.is_set(Place::CopiedFrom(from))
}

fn scheme_method(
    eval: &mut Eval<'_>,
    receiver: Value,
    name: &str,
    site: &CallSite,
) -> Option<Value> {
    let first = site.argument(0);
    match name {
        "New"
            if matches!(
                Handle::all_in(eval, first).first(),
                Some(Handle::Identity(_))
            ) =>
        {
            Some(first)
        }
        // A scheme only keeps the types that it is given, and calls none of their methods.
        "AddKnownTypes" | "AddKnownTypeWithName" => Some(Value::UNKNOWN),
        "Register" if !targets_of(eval, first).is_empty() => Some(receiver),
        "ToUnstructured" => Some(Handle::UnstructuredContent(first).into_value(eval)),
        "Convert" if site.arguments.len() == 3 => {
            let target = site.argument(1);
            if is_version_of_defaults(eval, first, target) {
                eval.store_through(target, first);
                return Some(Value::UNKNOWN);
            }
            if !kinds_of(eval, target)
                .iter()
                .any(|kind| kind.is_unstructured)
            {
                return None;
            }
            let content = Handle::UnstructuredContent(first).into_value(eval);
            eval.initialize_field(target, "Object", content);
            Some(Value::UNKNOWN)
        }
        _ => None,
    }
}
