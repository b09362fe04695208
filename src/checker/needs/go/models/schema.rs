//! apimachinery's `schema` package, and the other ways to get a group, kind or resource.

use super::groups::group_of_import;
use super::handle::Handle;
use super::identity::{Identity, group_of_api_version};
use super::model::{Function, Literal, Method, Model};
use super::packages::is_versioned;
use super::state::Eval;
use super::target::Group;
use crate::checker::needs::go::eval::{CallSite, Symbol, Taint, Value};

pub const MODEL: Model = Model {
    function: Some(function),
    method: Some(method),
    literal: Some(literal),
    constant: Some(constant),
    ..Model::EMPTY
};

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    let first = site.argument(0);
    let identities = match function.name {
        "FromAPIVersionAndKind" | "ParseGroupVersion"
            if function.package.ends_with("/runtime/schema") =>
        {
            let group = group_of_api_version(eval, first);
            Identity::with_kinds(eval, group, site.argument(1))
        }
        "GVKForObject" => return Some(Identity::of_object(eval, first)),
        "UnsafeGuessKindToResource" => return Some(first),
        "Kind" if is_versioned(function.package) => {
            let group = eval.values.of_string(group_of_import(function.package)?);
            Identity::with_kinds(eval, group, first)
        }
        "Resource" if is_versioned(function.package) => {
            let group = eval.values.of_string(group_of_import(function.package)?);
            Identity::with_resources(eval, group, first)
        }
        _ => return None,
    };
    Some(Identity::union(eval, identities))
}

fn method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) -> Option<Value> {
    let identity = match method.handle {
        Some(Handle::Identity(identity)) => Some(identity),
        _ => None,
    };
    let group = identity.as_ref().and_then(Identity::group_name);
    let first = site.argument(0);
    Some(match method.name {
        "WithKind" => {
            let group = string_or_unknown(eval, group);
            let identities = Identity::with_kinds(eval, group, first);
            Identity::union(eval, identities)
        }
        "WithResource" => {
            let group = string_or_unknown(eval, group);
            let identities = Identity::with_resources(eval, group, first);
            Identity::union(eval, identities)
        }
        "GroupVersion" | "GroupKind" | "GroupResource" | "WithVersion" if identity.is_some() => {
            eval.values.one(method.receiver)
        }
        // Versions do not matter to RBAC, so any will do.
        "String" | "Identifier" => match group? {
            "" => eval.values.of_str("v1"),
            group => eval.values.of_string(format!("{group}/v1")),
        },
        "GroupVersionKind" if identity.is_none() && site.arguments.is_empty() => {
            let object = eval.values.one(method.receiver);
            Identity::of_object(eval, object)
        }
        "GroupVersionKindFor" => Identity::of_object(eval, first),
        "RESTMapping" if !Handle::all_in(eval, first).is_empty() => first.tainted(Taint::DISCOVERY),
        _ => return None,
    })
}

fn literal<'a>(eval: &mut Eval<'a>, literal: &Literal<'a, '_>, _site: &CallSite) -> Option<Value> {
    let Literal {
        ty,
        object,
        entries,
    } = *literal;
    if !ty.package.starts_with("k8s.io/apimachinery/") || !ty.name.starts_with("Group") {
        return None;
    }
    let identities = match entries {
        [group, .., kind] if ty.name.ends_with("Kind") => {
            Identity::with_kinds(eval, group.value, kind.value)
        }
        [group, .., resource] if ty.name.ends_with("Resource") => {
            Identity::with_resources(eval, group.value, resource.value)
        }
        [group, ..] => Identity::with_kinds(eval, group.value, Value::EMPTY),
        [] => {
            // A literal without fields is filled in later, or is returned with an error.
            let fields = ["Group", "Version", "Kind", "Resource"];
            if fields
                .iter()
                .all(|field| eval.assigned(object, &[field]).is_empty())
            {
                return None;
            }
            Identity::all_in(eval, object)
        }
    };
    Some(Identity::union(eval, identities))
}

fn constant<'a>(eval: &mut Eval<'a>, symbol: Symbol<'a>) -> Option<Value> {
    match symbol.name {
        "GroupName" => Some(eval.values.of_string(group_of_import(symbol.package)?)),
        "SchemeGroupVersion" | "GroupVersion" => {
            let group = eval.values.keep(&group_of_import(symbol.package)?);
            let identity = Identity {
                group: Some(Group::Known(group)),
                ..Identity::default()
            };
            Some(Handle::Identity(identity).into_value(eval))
        }
        _ => None,
    }
}

pub fn read_field<'a>(eval: &mut Eval<'a>, identity: Identity<'a>, name: &str) -> Value {
    match name {
        "Group" => string_or_unknown(eval, identity.group_name()),
        "Kind" => string_or_unknown(eval, identity.kind),
        "Resource" if identity.kind.is_none() => string_or_unknown(eval, identity.resource),
        // These are the fields of a `RESTMapping`, which has the same handle.
        "Resource" | "GroupVersionKind" => Handle::Identity(identity).into_value(eval),
        _ => Value::UNKNOWN,
    }
}

fn string_or_unknown<'a>(eval: &mut Eval<'a>, text: Option<&'a str>) -> Value {
    match text {
        Some(text) => eval.values.of_str(text),
        None => Value::UNKNOWN,
    }
}
