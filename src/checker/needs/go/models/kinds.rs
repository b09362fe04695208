//! From a Go type, or an object, to its resource.

use super::api_types::{holds_any_kind, is_api_type};
use super::groups::group_of_import;
use super::handle::Handle;
use super::identity::Identity;
use super::packages::is_version;
use super::state::Eval;
use super::target::{Group, Target};
use crate::checker::needs::GroupsByPackage;
use crate::checker::needs::go::eval::{Atom, Origin, Symbol, Taint, TypeId, Value};
use crate::checker::rbac::Resources;

/// The names under which an API package declares its group.
const GROUP_DECLARATIONS: &[&str] = &["SchemeGroupVersion", "GroupVersion", "GroupName", "Group"];

/// One kind of object that a value can be.
#[derive(Clone, Copy)]
pub struct Kind<'a> {
    /// `None` stands for the kinds that are not known.
    pub target: Option<Target<'a>>,
    pub is_unstructured: bool,
    pub origin: Option<Origin>,
}

pub fn kinds_of<'a>(eval: &mut Eval<'a>, object: Value) -> Vec<Kind<'a>> {
    let object = eval.dereference(object);
    let atoms = eval.values.atoms(object);
    let mut kinds = Vec::new();
    for &atom in atoms {
        if atom == Atom::Foreign || atom.is_remark() || (atom.is_nil() && atoms.len() > 1) {
            continue;
        }
        let type_name = eval.type_name_of(atom).map_or("", |ty| ty.name);
        let targets = if let Some(Handle::Identity(identity)) = Handle::of_atom(eval, atom) {
            vec![identity.target(eval)]
        } else if holds_any_kind(type_name) {
            targets_of_unstructured(eval, atom)
        } else {
            let ty = eval.type_of(atom);
            vec![target_of_type(eval, ty)]
        };
        for target in targets {
            kinds.push(Kind {
                target,
                is_unstructured: type_name.starts_with("Unstructured"),
                origin: eval.origin(atom),
            });
        }
    }
    kinds
}

/// The resources of the kinds that `object` is known to be able to be.
pub fn targets_of<'a>(eval: &mut Eval<'a>, object: Value) -> Vec<Target<'a>> {
    kinds_of(eval, object)
        .into_iter()
        .filter_map(|kind| kind.target)
        .collect()
}

fn targets_of_unstructured<'a>(eval: &mut Eval<'a>, atom: Atom<'a>) -> Vec<Option<Target<'a>>> {
    let identities = Identity::all_declared_by(eval, atom);
    if identities.is_empty() {
        return vec![None];
    }
    identities
        .into_iter()
        .map(|identity| identity.target(eval))
        .collect()
}

/// The taint of what the API server answers about a resource. Some answers tell what the cluster
/// has or allows, so code that depends on them is optional.
pub fn taint_of_answer(target: Target<'_>) -> Taint {
    match target.resource {
        "customresourcedefinitions" | "selfsubjectaccessreviews" | "selfsubjectrulesreviews" => {
            Taint::DISCOVERY
        }
        _ => Taint::NONE,
    }
}

/// The resource of a kind such as `Pod` or `PodList`.
pub fn target_of_kind<'a>(eval: &Eval<'a>, group: Group<'a>, kind: &str) -> Target<'a> {
    if let Some(item) = kind.strip_suffix("List")
        && !item.is_empty()
        && known_plural(eval, group, kind).is_none()
    {
        return target_of_item_kind(eval, group, item);
    }
    target_of_item_kind(eval, group, kind)
}

fn known_plural<'a>(eval: &Eval<'a>, group: Group<'_>, kind: &str) -> Option<&'a str> {
    let resource = eval.models.catalog.resources.by_kind(group.name()?, kind)?;
    Some(&resource.plural)
}

fn target_of_item_kind<'a>(eval: &Eval<'a>, group: Group<'a>, kind: &str) -> Target<'a> {
    let catalog = eval.models.catalog;
    if let Some(plural) = known_plural(eval, group, kind) {
        return catalog.target_in(group, plural);
    }
    if group == Group::Known("metrics.k8s.io") {
        return catalog.target_in(
            group,
            if kind.starts_with("Node") {
                "nodes"
            } else {
                "pods"
            },
        );
    }
    let guessed = catalog.guessed_target(group, eval.values.keep(&Resources::guess_plural(kind)));
    if !kind.ends_with('s') || catalog.is_marked(guessed.resource) {
        return guessed;
    }
    // A kind such as `Settings` is often its own plural.
    let unchanged = eval.values.keep(&kind.to_lowercase());
    if catalog.is_marked(unchanged) {
        return catalog.target_in(group, unchanged);
    }
    Target {
        other_plural: Some(unchanged),
        ..guessed
    }
}

/// The resource whose objects, or lists of them, have this type.
pub fn target_of_type<'a>(eval: &mut Eval<'a>, ty: TypeId) -> Option<Target<'a>> {
    if let Some(&known) = eval.models.cache.targets.get(&ty) {
        return known;
    }
    // Finding the group evaluates code, which may ask about this type again.
    eval.models.cache.targets.insert(ty, None);
    let target = find_target_of_type(eval, ty);
    eval.models.cache.targets.insert(ty, target);
    target
}

/// For each Go package, the groups that are known for the kinds in it that the program uses.
pub fn groups_by_package(eval: &Eval<'_>) -> GroupsByPackage {
    let mut groups = GroupsByPackage::new();
    for (&ty, target) in &eval.models.cache.targets {
        if let Some(group) = target.and_then(|target| target.group.name())
            && let Some(name) = eval.symbols.name_of(ty)
        {
            groups
                .entry(name.package.into())
                .or_default()
                .insert(group.into());
        }
    }
    groups
}

/// Whether `ty` is the type of a resource whose group the source shows.
pub fn is_known_resource(eval: &mut Eval<'_>, ty: TypeId) -> bool {
    target_of_type(eval, ty).is_some_and(Target::has_known_group)
}

fn find_target_of_type<'a>(eval: &mut Eval<'a>, ty: TypeId) -> Option<Target<'a>> {
    let Symbol { package, name } = eval.symbols.name_of(ty)?;
    if holds_any_kind(name) {
        return None;
    }
    if let Some(kind) = name.strip_suffix("ApplyConfiguration") {
        let generated = eval
            .models
            .catalog
            .generated
            .iter()
            .find(|resource| resource.kind.name == kind);
        let package = generated.map_or(package, |resource| resource.kind.package);
        let ty = eval.symbols.named_type(package, kind);
        return target_of_type(eval, ty);
    }
    let underlying = eval.symbols.underlying(ty);
    if underlying != ty && !eval.symbols.has_source(underlying) {
        return target_of_type(eval, underlying);
    }
    if !is_api_type(eval, ty) {
        return None;
    }
    let fields = eval.symbols.fields(ty);
    let may_have_items =
        fields.is_none_or(|fields| fields.node.iter().any(|field| &*field.name == "Items"));
    let kind = match name.strip_suffix("List") {
        Some(item) if may_have_items => Symbol {
            package,
            name: item,
        },
        _ => Symbol { package, name },
    };
    let group = group_of_kind(eval, kind)?;
    let mut target = target_of_item_kind(eval, group, kind.name);
    let item_type = eval.symbols.named_type(package, kind.name);
    if known_plural(eval, group, kind.name).is_none() {
        // There is no CRD, so the generated client and the type's markers are the best guide.
        let declaration = eval
            .symbols
            .declaration(item_type)
            .map(|declaration| declaration.node);
        let generated = eval
            .models
            .catalog
            .generated
            .iter()
            .find(|resource| resource.kind == kind);
        let marked = declaration.and_then(|declaration| declaration.plural.as_deref());
        if let Some(plural) = generated.map(|resource| resource.plural).or(marked) {
            target.resource = plural;
            target.other_plural = None;
            target.is_plural_guessed = false;
        }
        target.is_namespaced = !declaration.is_some_and(|declaration| declaration.cluster_scoped);
    }
    Some(target)
}

fn group_of_kind<'a>(eval: &mut Eval<'a>, kind: Symbol<'a>) -> Option<Group<'a>> {
    if let Some(group) = group_of_package(eval, kind.package) {
        return Some(Group::Known(group));
    }
    let catalog = eval.models.catalog;
    let crds = catalog.resources.custom().iter();
    let with_kind: Vec<_> = crds.filter(|crd| crd.kind == kind.name).collect();
    if let [only] = with_kind[..] {
        return Some(Group::Known(&only.group));
    }
    // If the program's own package declares no group, the type may not be a resource. So no group
    // is guessed for it.
    let package = if eval.symbols.is_declared(kind) {
        ""
    } else {
        kind.package
    };
    catalog.custom_group_of(&Resources::guess_plural(kind.name), package)
}

fn group_of_package<'a>(eval: &mut Eval<'a>, package: &'a str) -> Option<&'a str> {
    for name in GROUP_DECLARATIONS {
        let symbol = Symbol { package, name };
        if !eval.symbols.is_declared(symbol) {
            continue;
        }
        let value = eval.global(symbol);
        let of_struct = Identity::all_in(eval, value)
            .first()
            .and_then(Identity::group_name);
        if let Some(group) = eval.values.string(value).or(of_struct)
            && !is_version(group)
        {
            return group.split('/').next();
        }
    }
    for source in eval.symbols.sources() {
        if source.package == package
            && let Some(marked) = &source.file.group
        {
            return Some(marked);
        }
    }
    Some(eval.values.keep(&group_of_import(package)?))
}
