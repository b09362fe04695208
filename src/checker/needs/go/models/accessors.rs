//! From the names in a generated clientset, such as `AppsV1().Deployments()`, to a resource.
//!
//! A group's label is its accessor in lower case and without the version, such as `apps`. It is
//! empty if it is not known.

use super::catalog::{Catalog, GeneratedResource};
use super::groups::built_in_group;
use super::kinds::{target_of_kind, target_of_type};
use super::state::Eval;
use super::target::{Group, Resource, Target};
use crate::checker::needs::OpenGroup;
use crate::checker::rbac::Resources;

/// The groups and resources that Kubernetes no longer serves.
const RETIRED: &[(&str, &str)] = &[
    ("extensions", "ingresses"),
    ("extensions", "deployments"),
    ("extensions", "daemonsets"),
    ("extensions", "replicasets"),
    ("extensions", "networkpolicies"),
    ("policy", "podsecuritypolicies"),
];

/// The resource behind an accessor such as `Pods`.
pub fn resource_of_accessor<'a>(eval: &mut Eval<'a>, label: &str, accessor: &str) -> Resource<'a> {
    let catalog = eval.models.catalog;
    for generated in &catalog.generated {
        if generated.accessor == accessor && (label.is_empty() || generated.group_label == label) {
            return generated_resource(eval, generated);
        }
    }
    if let Some(resource) = built_in_resource(eval, label, accessor) {
        return resource;
    }
    let plural = eval.values.keep(&accessor.to_lowercase());
    let group = custom_group(catalog, eval.values.keep(label), plural);
    Resource::untyped(group.map(|group| catalog.guessed_target(group, plural)))
}

/// The same, for a client of `package` that has no accessor for the group.
pub fn resource_of_hand_written<'a>(
    eval: &mut Eval<'a>,
    package: &'a str,
    accessor: &str,
) -> Resource<'a> {
    let catalog = eval.models.catalog;
    let plural = eval.values.keep(&accessor.to_lowercase());
    let group = catalog.custom_group_of(plural, package);
    Resource::untyped(group.map(|group| catalog.guessed_target(group, plural)))
}

/// The resource behind a kind's name, as in `PodInformer` or `PodLister`.
pub fn resource_of_kind_name<'a>(eval: &mut Eval<'a>, label: &str, kind: &str) -> Resource<'a> {
    let catalog = eval.models.catalog;
    let with_kind = || {
        catalog
            .generated
            .iter()
            .filter(|resource| resource.kind.name == kind)
    };
    let is_built_in =
        built_in_group(label).is_some_and(|group| catalog.resources.by_kind(group, kind).is_some());
    let mut generated = with_kind().find(|resource| resource.group_label == label);
    if generated.is_none() && !is_built_in {
        generated = with_kind().next();
    }
    match generated {
        Some(generated) => resource_of_accessor(eval, &generated.group_label, generated.accessor),
        None if kind == "Endpoints" => resource_of_accessor(eval, label, kind),
        None => resource_of_accessor(eval, label, &Resources::guess_plural(kind)),
    }
}

fn generated_resource<'a>(eval: &mut Eval<'a>, generated: &GeneratedResource<'a>) -> Resource<'a> {
    let object_type = eval
        .symbols
        .named_type(generated.kind.package, generated.kind.name);
    let target = target_of_type(eval, object_type).map(|target| Target {
        resource: generated.plural,
        other_plural: None,
        is_plural_guessed: false,
        ..target
    });
    Resource {
        target,
        object_type,
    }
}

fn built_in_resource<'a>(eval: &mut Eval<'a>, label: &str, accessor: &str) -> Option<Resource<'a>> {
    let catalog = eval.models.catalog;
    let group = built_in_group(label)?;
    if group == "metrics.k8s.io" {
        return Some(Resource::untyped(Some(target_of_kind(
            eval,
            Group::Known(group),
            accessor,
        ))));
    }
    let plural = eval.values.keep(&accessor.to_lowercase());
    let target = Some(catalog.target(group, plural));
    if let Some(known) = catalog.resources.by_plural(group, plural) {
        // Volcano and others have a `SchedulingV1beta1().PodGroups()` too.
        if known.is_alpha() && !catalog.imports_alpha_api_of(label) {
            return None;
        }
        let package = eval.values.keep(&format!("k8s.io/api/{label}/v1"));
        return Some(Resource {
            target,
            object_type: eval.symbols.named_type(package, &known.kind),
        });
    }
    if RETIRED.contains(&(group, plural)) {
        return Some(Resource::untyped(target));
    }
    None
}

/// The group of a resource in another project's clientset. It is `None` if several would fit.
fn custom_group<'a>(catalog: &'a Catalog<'a>, label: &'a str, plural: &str) -> Option<Group<'a>> {
    let fits_label = |group: &&str| OpenGroup::fits_prefix(group, label);
    let with_plural = catalog.custom_groups_with(plural);
    let fitting: Vec<_> = with_plural.iter().copied().filter(fits_label).collect();
    if let [only] = fitting[..] {
        return Some(Group::Known(only));
    }
    let imported: Vec<_> = catalog
        .imported_groups
        .iter()
        .map(String::as_str)
        .filter(fits_label)
        .collect();
    if let [only] = imported[..]
        && !label.is_empty()
    {
        return Some(Group::Known(only));
    }
    if let [only] = with_plural[..] {
        return Some(Group::Known(only));
    }
    if fitting.is_empty() {
        return Some(Group::Unknown {
            prefix: label,
            package: "",
        });
    }
    None
}
