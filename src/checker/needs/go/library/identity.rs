//! Groups, kinds and resources as the program writes them.

use super::kinds::{is_version, known_group};
use super::{Api, Target};
use crate::checker::needs::go::eval::{Atom, Machine, Place, Site, Symbol, Taint, Value};
use crate::checker::needs::go::repository::split;
use crate::checker::rbac::Resources;

/// Any of the `schema.Group…` types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Identity<'a> {
    pub group: Option<&'a str>,
    pub kind: Option<&'a str>,
    pub resource: Option<&'a str>,
}

impl<'a> Machine<'a> {
    fn identity(&mut self, identities: Vec<Identity<'a>>) -> Value {
        let values: Vec<_> = identities
            .into_iter()
            .map(|one| self.values.api(Api::Identity(one)))
            .collect();
        self.union(values.into_iter()).or(Value::UNKNOWN)
    }

    fn options(&mut self, value: Value) -> Vec<Option<&'a str>> {
        let value = self.dereference(value.or(Value::UNKNOWN));
        let text = |atom: &Atom<'a>| {
            if let Atom::Str(text) = atom {
                Some(*text)
            } else {
                None
            }
        };
        let mut all: Vec<_> = self.values.atoms(value).iter().map(text).collect();
        all.dedup();
        all
    }

    /// Every combination, unless both sides vary and it is not known which go together.
    pub(super) fn pair_up(
        &mut self,
        group: Value,
        kind: Value,
        resource: Value,
    ) -> Vec<Identity<'a>> {
        let mut groups = self.options(group);
        let (kinds, resources) = (self.options(kind), self.options(resource));
        if groups.len() > 1 && kinds.len().max(resources.len()) > 1 {
            groups = vec![None];
        }
        let names = match resources[..] {
            [None] => kinds
                .into_iter()
                .map(|kind| (kind, None))
                .collect::<Vec<_>>(),
            _ => resources
                .into_iter()
                .map(|resource| (None, resource))
                .collect(),
        };
        let combine = |group| {
            names.iter().map(move |&(kind, resource)| Identity {
                group,
                kind,
                resource,
            })
        };
        groups.into_iter().flat_map(combine).collect()
    }

    pub(super) fn group_in_version(&mut self, api_version: Value) -> Value {
        self.map(api_version, |this, atom| match atom {
            Atom::Str(text) => this
                .values
                .one(Atom::Str(Resources::group_and_version(text).0)),
            _ => Value::UNKNOWN,
        })
    }

    pub(super) fn identities(&mut self, value: Value) -> Vec<Identity<'a>> {
        let value = self.dereference(value);
        let mut all = Vec::new();
        for atom in self.values.atoms(value) {
            match *atom {
                Atom::Api(id) if let Api::Identity(identity) = self.values.api_of(id) => {
                    all.push(identity)
                }
                Atom::Object(id) => {
                    let object = self.object(id);
                    let [group, kind, resource] =
                        ["Group", "Kind", "Resource"].map(|f| self.written(object, &[f]));
                    let core = self.values.one(Atom::Str(""));
                    all.extend(self.pair_up(group.or(core), kind, resource));
                }
                Atom::Str(resource) => all.push(Identity {
                    resource: Some(resource),
                    ..Identity::default()
                }),
                Atom::Nil(_) => {}
                _ => all.push(Identity::default()),
            }
        }
        all
    }

    pub(super) fn target_named(&mut self, identity: Identity<'a>) -> Option<Target<'a>> {
        let catalog = self.library.catalog;
        let is_name = |name: &&str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        };
        match (
            identity.group,
            identity.kind.filter(is_name),
            identity.resource.filter(is_name),
        ) {
            (Some(group), _, Some(resource)) => Some(catalog.by_plural(group, resource)),
            (Some(group), Some(kind), _) => Some(self.by_kind(group, kind)),
            (None, _, Some(resource)) => catalog.only_with_plural(resource),
            (None, Some(kind), _) => catalog.only_with_plural(self.by_kind("", kind).resource),
            _ => None,
        }
        // The core group is closed, so anything else in it is a group that was not seen.
        .filter(|target| {
            !target.group.is_empty()
                || Resources::default()
                    .by_plural("", target.resource)
                    .is_some()
        })
    }

    pub(super) fn targets_named(&mut self, value: Value) -> Vec<Option<Target<'a>>> {
        self.identities(value)
            .into_iter()
            .map(|identity| self.target_named(identity))
            .collect()
    }

    /// What an unstructured object, or anything else with `APIVersion` and `Kind`, is said to be.
    fn declared_identities(&mut self, atom: Atom<'a>) -> Vec<Identity<'a>> {
        let Atom::Object(id) = atom else {
            return Vec::new();
        };
        let object = self.object(id);
        let whole = self.read(Place::Field(id, "GroupVersionKind"));
        let (mut version, mut kind) = (
            self.written(object, &["APIVersion"]),
            self.written(object, &["Kind"]),
        );
        let content = self.written(object, &["Object"]);
        for map in self.objects(content) {
            version = version.or(self.read(Place::Entry(map, Some("apiVersion"))));
            kind = kind.or(self.read(Place::Entry(map, Some("kind"))));
        }
        let mut all = self.identities(whole);
        for api in self.values.apis(content) {
            if let Api::Content(typed) = api {
                let identity = self.visit(atom, "content", |this| this.identity_of_object(typed));
                all.extend(self.identities(identity));
            }
        }
        if !self.values.strings(kind).is_empty() {
            let group = self.group_in_version(version);
            all.extend(self.pair_up(group, kind, Value::EMPTY));
        }
        all
    }

    pub(super) fn untyped_targets(&mut self, atom: Atom<'a>) -> Vec<Option<Target<'a>>> {
        let identities = self.declared_identities(atom);
        if identities.is_empty() {
            vec![None]
        } else {
            identities
                .into_iter()
                .map(|one| self.target_named(one))
                .collect()
        }
    }

    /// The group and kind of the objects that `value` can be.
    pub(super) fn identity_of_object(&mut self, value: Value) -> Value {
        let catalog = self.library.catalog;
        let named = |target: Target<'a>| Identity {
            group: Some(target.group),
            kind: catalog.kind_of(target),
            resource: Some(target.resource),
        };
        let all = self
            .kinds_of(value)
            .into_iter()
            .map(|kind| kind.target.map(named).unwrap_or_default());
        self.identity(all.collect())
    }

    pub(super) fn identity_constant(&mut self, symbol: Symbol<'a>) -> Option<Value> {
        let is_name = symbol.name == "GroupName";
        if !is_name && !matches!(symbol.name, "SchemeGroupVersion" | "GroupVersion") {
            return None;
        }
        let group = self.alloc(&known_group(symbol.package)?);
        let identity = Identity {
            group: Some(group),
            ..Identity::default()
        };
        Some(if is_name {
            self.values.one(Atom::Str(group))
        } else {
            self.identity(vec![identity])
        })
    }

    pub(super) fn identity_literal(
        &mut self,
        ty: Symbol<'a>,
        object: Value,
        entries: &[(Option<Value>, Value)],
    ) -> Option<Value> {
        if !ty.package.starts_with("k8s.io/apimachinery/") || !ty.name.starts_with("Group") {
            return None;
        }
        let identities = match entries {
            [(_, group), .., (_, last)] if ty.name.ends_with("Kind") => {
                self.pair_up(*group, *last, Value::EMPTY)
            }
            [(_, group), .., (_, last)] if ty.name.ends_with("Resource") => {
                self.pair_up(*group, Value::EMPTY, *last)
            }
            [(_, group), ..] => self.pair_up(*group, Value::EMPTY, Value::EMPTY),
            // One that is empty is filled in later, or comes with an error.
            [] if ["Group", "Version", "Kind", "Resource"]
                .iter()
                .all(|f| self.written(object, &[f]).is_empty()) =>
            {
                return None;
            }
            [] => self.identities(object),
        };
        Some(self.identity(identities))
    }

    pub(super) fn identity_function(&mut self, function: Symbol<'a>, site: &Site) -> Option<Value> {
        let is_schema = function.package.ends_with("/runtime/schema");
        let identities = match function.name {
            "FromAPIVersionAndKind" | "ParseGroupVersion" if is_schema => {
                let group = self.group_in_version(site.argument(0));
                self.pair_up(group, site.argument(1), Value::EMPTY)
            }
            "GVKForObject" => return Some(self.identity_of_object(site.argument(0))),
            "UnsafeGuessKindToResource" => return Some(site.argument(0)),
            "Resource" | "Kind" if is_version(split(function.package).1) => {
                let group = self.values.text(&known_group(function.package)?);
                let (kind, resource) = (site.argument(0), Value::EMPTY);
                if function.name == "Kind" {
                    self.pair_up(group, kind, resource)
                } else {
                    self.pair_up(group, resource, kind)
                }
            }
            _ => return None,
        };
        Some(self.identity(identities))
    }

    pub(super) fn identity_method(
        &mut self,
        receiver: Atom<'a>,
        name: &'a str,
        site: &Site,
    ) -> Option<Value> {
        let own = self.values.one(receiver);
        let identity = match receiver {
            Atom::Api(id) if let Api::Identity(identity) = self.values.api_of(id) => Some(identity),
            _ => None,
        };
        Some(match (name, identity) {
            ("WithKind" | "WithResource", _) => {
                let group = identity
                    .and_then(|own| own.group)
                    .map_or(Value::UNKNOWN, |g| self.values.one(Atom::Str(g)));
                let (given, none) = (site.argument(0), Value::EMPTY);
                let all = if name == "WithKind" {
                    self.pair_up(group, given, none)
                } else {
                    self.pair_up(group, none, given)
                };
                self.identity(all)
            }
            ("GroupVersion" | "GroupKind" | "GroupResource" | "WithVersion", Some(_)) => own,
            (
                "String" | "Identifier",
                Some(Identity {
                    group: Some(group), ..
                }),
            ) => self.values.text(&if group.is_empty() {
                "v1".into()
            } else {
                format!("{group}/v1")
            }),
            ("GroupVersionKind", None) if site.arguments.is_empty() => self.identity_of_object(own),
            ("RESTMapping", _) if !self.values.apis(site.argument(0)).is_empty() => {
                site.argument(0).tainted(Taint::DISCOVERY)
            }
            ("GroupVersionKindFor", _) => self.identity_of_object(site.argument(0)),
            _ => return None,
        })
    }

    pub(super) fn identity_field(&mut self, identity: Identity<'a>, name: &str) -> Value {
        let text = match name {
            "Group" => identity.group,
            "Kind" => identity.kind,
            "Resource" if identity.kind.is_none() => identity.resource,
            // Of a REST mapping.
            "Resource" | "GroupVersionKind" => return self.values.api(Api::Identity(identity)),
            _ => None,
        };
        text.map_or(Value::UNKNOWN, |text| self.values.one(Atom::Str(text)))
    }
}
