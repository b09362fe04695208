//! A group with a kind or resource, as in `schema.GroupVersionKind` and its relatives.

use super::handle::Handle;
use super::kinds::{kinds_of, target_of_kind};
use super::state::Eval;
use super::target::{Group, Target};
use crate::checker::needs::go::eval::{Atom, ObjectId, Place, Value};
use crate::checker::rbac::{ApiVersion, Resources};

/// Each part is `None` if it is not known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Identity<'a> {
    pub group: Option<Group<'a>>,
    pub kind: Option<&'a str>,
    pub resource: Option<&'a str>,
    /// See [`Target::other_plural`].
    pub other_plural: Option<&'a str>,
    pub is_plural_guessed: bool,
}

impl<'a> Identity<'a> {
    pub fn group_name(&self) -> Option<&'a str> {
        self.group?.name()
    }

    /// The value that can be any of `identities`.
    pub fn union(eval: &mut Eval<'a>, identities: Vec<Self>) -> Value {
        let values = identities
            .into_iter()
            .map(|identity| Handle::Identity(identity).into_value(eval))
            .collect();
        eval.union(values).or(Value::UNKNOWN)
    }

    /// The value that holds the group and kind of `object`.
    pub fn of_object(eval: &mut Eval<'a>, object: Value) -> Value {
        let mut identities = Vec::new();
        for kind in kinds_of(eval, object) {
            identities.push(match kind.target {
                Some(target) => Self {
                    group: Some(target.group),
                    kind: eval.models.catalog.kind_of(target),
                    resource: Some(target.resource),
                    other_plural: target.other_plural,
                    is_plural_guessed: target.is_plural_guessed,
                },
                None => Self::default(),
            });
        }
        Self::union(eval, identities)
    }

    /// The value that names one resource.
    pub fn of_target(eval: &mut Eval<'a>, target: Target<'a>) -> Value {
        let identity = Self {
            group: Some(target.group),
            resource: Some(target.resource),
            ..Self::default()
        };
        Handle::Identity(identity).into_value(eval)
    }

    pub fn with_kinds(eval: &mut Eval<'a>, group: Value, kind: Value) -> Vec<Self> {
        Self::combine(eval, group, kind, Value::EMPTY)
    }

    pub fn with_resources(eval: &mut Eval<'a>, group: Value, resource: Value) -> Vec<Self> {
        Self::combine(eval, group, Value::EMPTY, resource)
    }

    /// Each group with each resource, or with each kind if no resource is known.
    fn combine(eval: &mut Eval<'a>, group: Value, kind: Value, resource: Value) -> Vec<Self> {
        let mut groups = possible_strings(eval, group);
        let kinds = possible_strings(eval, kind);
        let resources = possible_strings(eval, resource);
        if groups.len() > 1 && (kinds.len() > 1 || resources.len() > 1) {
            // It is not known which group goes with which name.
            groups = vec![None];
        }
        let mut identities = Vec::new();
        for group in groups {
            let base = Self {
                group: group.map(Group::Known),
                ..Self::default()
            };
            if resources == [None] {
                identities.extend(kinds.iter().map(|&kind| Self { kind, ..base }));
            } else {
                identities.extend(resources.iter().map(|&resource| Self { resource, ..base }));
            }
        }
        identities
    }

    /// The identities that `value` can be. It may be a handle, a struct or a resource's name.
    pub fn all_in(eval: &mut Eval<'a>, value: Value) -> Vec<Self> {
        let value = eval.dereference(value);
        let mut identities = Vec::new();
        for &atom in eval.values.atoms(value) {
            if let Some(Handle::Identity(identity)) = Handle::of_atom(eval, atom) {
                identities.push(identity);
                continue;
            }
            match atom {
                Atom::Object(id) => identities.extend(Self::all_in_struct(eval, id)),
                Atom::Str(resource) => identities.push(Self {
                    resource: Some(resource),
                    ..Self::default()
                }),
                Atom::Nil(_) => {}
                _ => identities.push(Self::default()),
            }
        }
        identities
    }

    fn all_in_struct(eval: &mut Eval<'a>, id: ObjectId) -> Vec<Self> {
        let object = eval.values.of_object(id);
        let group = eval.assigned(object, &["Group"]);
        let kind = eval.assigned(object, &["Kind"]);
        let resource = eval.assigned(object, &["Resource"]);
        let core_group = eval.values.of_str("");
        Self::combine(eval, group.or(core_group), kind, resource)
    }

    /// What the program says that an unstructured object is.
    pub fn all_declared_by(eval: &mut Eval<'a>, atom: Atom<'a>) -> Vec<Self> {
        let Atom::Object(id) = atom else {
            return Vec::new();
        };
        let object = eval.values.of_object(id);
        let group_version_kind = eval.read(Place::Field(id, "GroupVersionKind"));
        let mut api_version = eval.assigned(object, &["APIVersion"]);
        let mut kind = eval.assigned(object, &["Kind"]);
        let content = eval.assigned(object, &["Object"]);
        for map in eval.objects(content) {
            api_version = api_version.or(eval.read(Place::Entry(map, Some("apiVersion"))));
            kind = kind.or(eval.read(Place::Entry(map, Some("kind"))));
        }
        let mut identities = Self::all_in(eval, group_version_kind);
        for handle in Handle::all_in(eval, content) {
            if let Handle::UnstructuredContent(typed) = handle {
                let identity =
                    eval.unless_visiting(atom, "content", |eval| Self::of_object(eval, typed));
                identities.extend(Self::all_in(eval, identity));
            }
        }
        if !eval.values.strings(kind).is_empty() {
            let group = group_of_api_version(eval, api_version);
            identities.extend(Self::with_kinds(eval, group, kind));
        }
        identities
    }

    pub fn target(self, eval: &Eval<'a>) -> Option<Target<'a>> {
        let catalog = eval.models.catalog;
        let kind = self.kind.filter(|kind| is_valid_name(kind));
        // No resource has a capital letter, so the code lowers it in a way that was not followed.
        let resource = self.resource.filter(|resource| is_valid_name(resource));
        let resource = resource.map(|resource| eval.values.keep(&resource.to_lowercase()));
        let target = match (self.group, resource) {
            (Some(group), Some(resource)) => Target {
                other_plural: self.other_plural,
                is_plural_guessed: self.is_plural_guessed,
                ..catalog.target_in(group, resource)
            },
            (Some(group), None) => target_of_kind(eval, group, kind?),
            (None, Some(resource)) => catalog.target_of_plural(resource)?,
            (None, None) => {
                let guess = target_of_kind(eval, Group::Known(""), kind?);
                let mut target = catalog.target_of_plural(guess.resource)?;
                if !target.has_known_group() {
                    target.other_plural = guess.other_plural;
                    target.is_plural_guessed = true;
                }
                target
            }
        };
        // Nobody can add to the core group, so another resource there means that its group was missed.
        let is_core = target.group == Group::Known("");
        if is_core
            && Resources::default()
                .by_plural("", target.resource)
                .is_none()
        {
            return None;
        }
        Some(target)
    }
}

/// The resources that `value` names. `None` stands for those that are not known.
pub fn targets_named<'a>(eval: &mut Eval<'a>, value: Value) -> Vec<Option<Target<'a>>> {
    Identity::all_in(eval, value)
        .into_iter()
        .map(|identity| identity.target(eval))
        .collect()
}

/// The `apps` of `apps/v1`.
pub fn group_of_api_version(eval: &mut Eval<'_>, api_version: Value) -> Value {
    eval.map_atoms(api_version, |eval, atom| match atom {
        Atom::Str(text) => eval.values.of_str(ApiVersion::parse(text).group),
        _ => Value::UNKNOWN,
    })
}

/// The strings that `value` can be, with `None` for anything else.
fn possible_strings<'a>(eval: &mut Eval<'a>, value: Value) -> Vec<Option<&'a str>> {
    let value = eval.dereference(value.or(Value::UNKNOWN));
    let mut strings: Vec<_> = eval
        .values
        .atoms(value)
        .iter()
        .map(|atom| atom.as_str())
        .collect();
    strings.dedup();
    strings
}

fn is_valid_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}
