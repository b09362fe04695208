//! Which Go types are Kubernetes objects, and which are plain data.

use super::groups::group_of_import;
use super::packages::is_versioned;
use super::state::Eval;
use crate::checker::needs::go::eval::{Symbol, Type, TypeId};
use crate::checker::needs::go::syntax::ir::{Expr, Field};
use crate::checker::source::path::base_name;

/// Parts of the import paths of generated clients.
const CLIENT_PACKAGES: &[&str] = &["/typed/", "/informers/", "/listers/", "/clientset"];
/// The ends of the import paths of packages whose types hold no client, function or kind.
const PLAIN_DATA_PACKAGES: &[&str] = &[
    "/apis/meta/v1",
    "/api/resource",
    "/validation/field",
    "/util/sets",
    "/pkg/types",
    "time",
];
/// How many slices and maps are looked through for the type of their elements.
const MAX_CONTAINER_DEPTH: usize = 4;

/// Whether a type with this name can hold an object of any kind.
pub fn holds_any_kind(name: &str) -> bool {
    matches!(
        name.strip_suffix("List").unwrap_or(name),
        "Unstructured" | "PartialObjectMetadata"
    )
}

/// Whether `ty` is a struct that the API server stores or serves, or a library's part of one.
pub fn is_api_type(eval: &mut Eval<'_>, ty: TypeId) -> bool {
    if let Some(&known) = eval.models.cache.is_api_type.get(&ty) {
        return known;
    }
    let is_api_type = if let Some(fields) = eval.symbols.fields(ty) {
        fields
            .node
            .iter()
            .any(|field| field.embedded && matches!(&*field.name, "ObjectMeta" | "TypeMeta"))
    } else {
        let underlying = eval.symbols.underlying(ty);
        eval.symbols
            .library_name_of(underlying)
            .is_some_and(is_library_api_type)
    };
    eval.models.cache.is_api_type.insert(ty, is_api_type);
    is_api_type
}

pub fn is_client_package(package: &str) -> bool {
    CLIENT_PACKAGES.iter().any(|part| package.contains(part))
}

fn is_library_api_type(Symbol { package, name }: Symbol<'_>) -> bool {
    if holds_any_kind(name) {
        return true;
    }
    if is_client_package(package) || !is_versioned(package) || package.ends_with("/meta/v1") {
        return false;
    }
    // Other projects have versions such as `v1` too, but hardly any has `v1alpha1`.
    let is_prerelease = base_name(package).contains("alpha") || base_name(package).contains("beta");
    package.contains("api") || is_prerelease || group_of_import(package).is_some()
}

/// Whether the type of an object says nearly all that matters about it.
pub fn is_plain_data(eval: &mut Eval<'_>, ty: TypeId) -> bool {
    if let Some(&known) = eval.models.cache.is_plain_data.get(&ty) {
        return known;
    }
    let is_plain_data = find_is_plain_data(eval, ty);
    eval.models.cache.is_plain_data.insert(ty, is_plain_data);
    is_plain_data
}

fn find_is_plain_data(eval: &mut Eval<'_>, mut ty: TypeId) -> bool {
    for _ in 0..MAX_CONTAINER_DEPTH {
        ty = eval.symbols.underlying(eval.symbols.without_pointers(ty));
        match eval.symbols.ty(ty) {
            Type::List(element) | Type::Map(_, element) => ty = element,
            // The fields of these decide which permissions are needed.
            Type::Named(symbol) if holds_any_kind(symbol.name) || symbol.name == "PolicyRule" => {
                return false;
            }
            Type::Named(symbol) => {
                return (has_only_tagged_fields(eval, ty) && !can_hold_any_kind(eval, ty, 0))
                    || is_api_type(eval, ty)
                    || PLAIN_DATA_PACKAGES
                        .iter()
                        .any(|end| symbol.package.ends_with(end));
            }
            Type::Bool | Type::Int | Type::Str => return true,
            _ => return false,
        }
    }
    false
}

fn has_only_tagged_fields(eval: &mut Eval<'_>, ty: TypeId) -> bool {
    let Some(fields) = eval.symbols.fields(ty) else {
        return false;
    };
    !fields.node.is_empty() && fields.node.iter().all(|field| field.tag.is_some())
}

/// Whether a value of this type can be, or contain, a Kubernetes object whose kind the type does not tell.
fn can_hold_any_kind(eval: &mut Eval<'_>, ty: TypeId, depth: usize) -> bool {
    if depth > MAX_CONTAINER_DEPTH {
        return false;
    }
    let ty = eval.symbols.underlying(eval.symbols.without_pointers(ty));
    let name = match eval.symbols.ty(ty) {
        Type::List(element) | Type::Map(_, element) => {
            return can_hold_any_kind(eval, element, depth + 1);
        }
        Type::Named(symbol) => symbol.name,
        _ => return false,
    };
    let Some(fields) = eval.symbols.fields(ty) else {
        return holds_any_kind(name) || name == "Object" || eval.symbols.is_interface(ty);
    };
    if names_a_kind(fields.node) {
        return true;
    }
    // One level of nesting is enough for a step that wraps its object, and keeps this search short.
    if depth > 1 || is_api_type(eval, ty) {
        return false;
    }
    for field in fields.node {
        let field_type = eval.symbols.resolve(&field.ty, fields.file);
        if is_empty_interface(&field.ty) || can_hold_any_kind(eval, field_type, depth + 1) {
            return true;
        }
    }
    false
}

/// Whether a struct is like `schema.GroupKind`. One with a name too refers to a user's object.
fn names_a_kind(fields: &[Field]) -> bool {
    let has = |name: &str| fields.iter().any(|field| &*field.name == name);
    has("Group") && (has("Kind") || has("Resource")) && !has("Name")
}

fn is_empty_interface(ty: &Expr) -> bool {
    match ty {
        Expr::Global(name) => &**name == "any",
        other => matches!(other, Expr::Unknown),
    }
}
