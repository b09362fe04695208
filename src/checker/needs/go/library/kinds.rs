//! From a Go type, or a client's accessor, to a group and resource.

use std::collections::{BTreeMap, BTreeSet};

use super::{Api, tables};
use crate::checker::needs::go::eval::{Atom, In, Machine, Origin, Symbol, Type, TypeId, Value};
use crate::checker::needs::go::repository::{Closure, split};
use crate::checker::needs::go::syntax::ir::GeneratedClient;
use crate::checker::rbac::{PolicyRule, Resources};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target<'a> {
    pub group: &'a str,
    pub resource: &'a str,
    pub namespaced: bool,
}

impl Target<'_> {
    pub fn with_subresource(&self, subresource: &str) -> String {
        let slash = if subresource.is_empty() { "" } else { "/" };
        format!("{}{slash}{subresource}", self.resource)
    }

    pub fn is_built_in(&self) -> bool {
        Resources::builtin()
            .iter()
            .any(|resource| resource.group == self.group)
    }
}

/// What the chart and the program's imports say about resources.
pub struct Catalog<'a> {
    resources: &'a Resources,
    generated: Vec<Generated<'a>>,
    /// The groups under which a role or marker names each resource.
    mentioned: BTreeMap<&'a str, BTreeSet<&'a str>>,
    /// The groups of the API packages and clients that come from outside.
    imported: BTreeSet<String>,
}

/// A resource of a clientset that is generated in the repository.
struct Generated<'a> {
    group: String,
    accessor: &'a str,
    plural: &'a str,
    kind: Symbol<'a>,
}

/// One kind of object that a value can be.
#[derive(Clone, Copy)]
pub struct Kind<'a> {
    pub target: Option<Target<'a>>,
    pub is_unstructured: bool,
    pub origin: Option<Origin>,
}

impl<'a> Catalog<'a> {
    pub fn new(
        resources: &'a Resources,
        rules: &[&'a PolicyRule],
        closure: &'a Closure<'a>,
    ) -> Self {
        let mut catalog = Self {
            resources,
            generated: Vec::new(),
            mentioned: BTreeMap::new(),
            imported: BTreeSet::new(),
        };
        rules
            .iter()
            .for_each(|rule| catalog.mention(&rule.api_groups, &rule.resources));
        for package in &closure.packages {
            let files = || package.files.iter().map(|(_, file)| &**file);
            let group = files().find_map(|file| match &file.client {
                Some(GeneratedClient::Group { accessor }) => without_version(accessor),
                _ => None,
            });
            for file in files() {
                file.markers
                    .iter()
                    .for_each(|marker| catalog.mention(&marker.groups, &marker.resources));
                catalog.imported.extend(
                    file.imports
                        .iter()
                        .filter_map(|import| known_group(&import.path)),
                );
                if let Some(GeneratedClient::Resource {
                    accessor,
                    plural,
                    package,
                    kind,
                }) = &file.client
                {
                    let (group, kind) = (
                        group.unwrap_or_default().to_lowercase(),
                        Symbol {
                            package,
                            name: kind,
                        },
                    );
                    catalog.generated.push(Generated {
                        group,
                        accessor,
                        plural,
                        kind,
                    });
                }
            }
        }
        catalog
    }

    fn mention(&mut self, groups: &'a [String], resources: &'a [String]) {
        for resource in resources {
            self.mentioned
                .entry(resource)
                .or_default()
                .extend(groups.iter().map(String::as_str).filter(|g| *g != "*"));
        }
    }

    pub fn kind_of(&self, target: Target<'_>) -> Option<&'a str> {
        self.resources
            .by_plural(target.group, target.resource)
            .map(|known| known.kind.as_str())
    }

    pub fn generates(&self, accessor: &str) -> bool {
        self.generated.iter().any(|one| one.accessor == accessor)
    }

    pub fn by_plural(&self, group: &'a str, resource: &'a str) -> Target<'a> {
        let known = self
            .resources
            .by_plural(group, resource)
            .map(|known| known.namespaced);
        Target {
            group,
            resource,
            namespaced: known.unwrap_or(true),
        }
    }

    /// The groups, other than built-in ones, that are known to have `plural`.
    fn groups_with(&self, plural: &str) -> BTreeSet<&'a str> {
        let defined = self
            .resources
            .iter()
            .filter(|known| known.plural == plural)
            .map(|known| known.group.as_str());
        let all = defined.chain(self.mentioned.get(plural).into_iter().flatten().copied());
        all.filter(|group| group.contains('.') && !self.by_plural(group, "").is_built_in())
            .collect()
    }

    /// The resource that a plural alone must mean.
    pub fn only_with_plural(&self, plural: &'a str) -> Option<Target<'a>> {
        let built_in = Resources::builtin()
            .iter()
            .find(|known| known.plural == plural);
        let group = built_in
            .map(|known| known.group.as_str())
            .or_else(|| only(self.groups_with(plural)))?;
        Some(self.by_plural(group, plural))
    }
}

fn only<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|_| items.next().is_none())
}

pub fn is_version(text: &str) -> bool {
    let rest = text
        .strip_prefix(['v', 'V'])
        .filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    rest.is_some_and(|rest| {
        matches!(
            rest.trim_matches(|c: char| c.is_ascii_digit()),
            "" | "alpha" | "beta"
        )
    })
}

/// `Apps`, of `AppsV1beta1`.
pub fn without_version(accessor: &str) -> Option<&str> {
    let (group, version) = accessor.split_at(accessor.rfind('V')?);
    (is_version(version) && !group.is_empty()).then_some(group)
}

/// The API group of a package from outside the repository, where its path tells.
pub fn known_group(path: &str) -> Option<String> {
    if let Some(rest) = ["k8s.io/api/", "k8s.io/client-go/applyconfigurations/"]
        .iter()
        .find_map(|p| path.strip_prefix(p))
    {
        return built_in_group(rest.split('/').next()?).map(Into::into);
    }
    let listed = tables::GROUPS.iter().find_map(|(fragment, group)| {
        let next = path[path.find(fragment)? + fragment.len()..]
            .split('/')
            .find(|part| !part.is_empty());
        if group.contains('*') {
            Some(group.replace('*', next?))
        } else {
            Some((*group).to_owned())
        }
    });
    // Some projects name the directory after the group.
    let (parent, version) = split(path);
    let (above, directory) = split(parent);
    listed.or_else(|| {
        (is_version(version) && directory.contains('.') && above.ends_with("/apis"))
            .then(|| directory.into())
    })
}

pub fn built_in_group(label: &str) -> Option<&'static str> {
    let groups = Resources::builtin()
        .iter()
        .map(|resource| resource.group.as_str());
    let mut groups = groups.chain(["extensions", "metrics.k8s.io"]);
    if label == "core" {
        Some("")
    } else {
        groups.find(|group| group.split('.').next() == Some(label))
    }
}

impl<'a> Machine<'a> {
    /// Whether `ty` is a struct that the API server stores or serves, or a part of one from a library.
    pub fn is_api_type(&mut self, ty: TypeId) -> bool {
        if let Some(known) = self.library.api_types.get(&ty) {
            return *known;
        }
        let underlying = self.world.underlying(ty);
        let is_api = match (self.world.fields(ty), self.world.name_of(underlying)) {
            (Some(In(fields, _)), _) => fields
                .iter()
                .any(|f| f.embedded && matches!(&*f.name, "ObjectMeta" | "TypeMeta")),
            (None, Some(Symbol { package, name }))
                if self.world.declaration(underlying).is_none() =>
            {
                let is_client = ["/typed/", "/informers/", "/listers/", "/clientset"]
                    .iter()
                    .any(|p| package.contains(p));
                let is_api_package = is_version(split(package).1)
                    && (package.contains("api") || known_group(package).is_some());
                is_untyped(name) || (is_api_package && !is_client && !package.ends_with("/meta/v1"))
            }
            _ => false,
        };
        self.library.api_types.insert(ty, is_api);
        is_api
    }

    /// Whether the type of an object says nearly all that matters about it.
    pub fn is_plain(&mut self, mut ty: TypeId) -> bool {
        const MAX_NESTING: usize = 4;
        for _ in 0..MAX_NESTING {
            ty = self.world.underlying(self.world.pointee(ty));
            match self.world.ty(ty) {
                Type::List(element) | Type::Map(_, element) => ty = element,
                Type::Named(Symbol { name, .. }) if is_untyped(name) || name == "PolicyRule" => {
                    return false;
                }
                Type::Named(Symbol { package, .. }) => {
                    let is_tagged = self.world.fields(ty).is_some_and(|all| {
                        all.0.iter().all(|f| f.tag.is_some()) && !all.0.is_empty()
                    });
                    return is_tagged
                        || self.is_api_type(ty)
                        || tables::PLAIN_PACKAGES
                            .iter()
                            .any(|end| package.ends_with(end));
                }
                Type::Bool | Type::Int | Type::Str => return true,
                _ => return false,
            }
        }
        false
    }

    /// The resource of a kind, or of the kind that it is a list of.
    pub(super) fn by_kind(&self, group: &'a str, kind: &str) -> Target<'a> {
        let is_known = self
            .library
            .catalog
            .resources
            .by_kind(group, kind)
            .is_some();
        self.by_item_kind(
            group,
            kind.strip_suffix("List")
                .filter(|item| !item.is_empty() && !is_known)
                .unwrap_or(kind),
        )
    }

    fn by_item_kind(&self, group: &'a str, kind: &str) -> Target<'a> {
        let catalog = self.library.catalog;
        let plural = match catalog.resources.by_kind(group, kind) {
            Some(known) => &known.plural,
            None if group == "metrics.k8s.io" => {
                if kind.starts_with("Node") {
                    "nodes"
                } else {
                    "pods"
                }
            }
            None if kind.ends_with('s')
                && !catalog
                    .mentioned
                    .contains_key(&*Resources::guess_plural(kind))
                && catalog.mentioned.contains_key(&*kind.to_lowercase()) =>
            {
                self.alloc(&kind.to_lowercase())
            }
            None => self.alloc(&Resources::guess_plural(kind)),
        };
        catalog.by_plural(group, plural)
    }

    /// The resource whose objects, or lists of them, have this type.
    pub(super) fn target_of(&mut self, ty: TypeId) -> Option<Target<'a>> {
        if let Some(known) = self.library.targets.get(&ty) {
            return *known;
        }
        self.library.targets.insert(ty, None);
        let target = self.find_target(ty);
        self.library.targets.insert(ty, target);
        target
    }

    fn find_target(&mut self, ty: TypeId) -> Option<Target<'a>> {
        let Symbol { package, name } = self
            .world
            .name_of(ty)
            .filter(|symbol| !is_untyped(symbol.name))?;
        if let Some(kind) = name.strip_suffix("ApplyConfiguration") {
            let generated = self
                .library
                .catalog
                .generated
                .iter()
                .find(|generated| generated.kind.name == kind);
            let ty = self.world.named(
                generated.map_or(package, |generated| generated.kind.package),
                kind,
            );
            return self.target_of(ty);
        }
        let underlying = self.world.underlying(ty);
        if underlying != ty && self.world.declaration(underlying).is_none() {
            return self.target_of(underlying);
        }
        if !self.is_api_type(ty) {
            return None;
        }
        let has_items = self
            .world
            .fields(ty)
            .is_none_or(|fields| fields.0.iter().any(|field| &*field.name == "Items"));
        let kind = name
            .strip_suffix("List")
            .filter(|_| has_items)
            .unwrap_or(name);
        let catalog = self.library.catalog;
        let defined = catalog
            .resources
            .iter()
            .skip(Resources::builtin().len())
            .filter(|known| known.kind == kind);
        let group = (self.group_of_package(package))
            .or_else(|| only(defined).map(|known| known.group.as_str()))
            .or_else(|| only(catalog.groups_with(&Resources::guess_plural(kind))))?;
        let mut target = self.by_item_kind(group, kind);
        let item = self.world.named(package, kind);
        if catalog.resources.by_kind(group, kind).is_none() {
            let declared = self
                .world
                .declaration(item)
                .map(|declaration| declaration.0);
            let generated = catalog.generated.iter().find(|one| {
                one.kind
                    == Symbol {
                        package,
                        name: kind,
                    }
            });
            let marked = declared.and_then(|declared| declared.plural.as_deref());
            target.resource = generated
                .map(|one| one.plural)
                .or(marked)
                .unwrap_or(target.resource);
            target.namespaced = !declared.is_some_and(|declared| declared.cluster_scoped);
        }
        Some(target)
    }

    pub(super) fn group_of_package(&mut self, package: &'a str) -> Option<&'a str> {
        for name in ["SchemeGroupVersion", "GroupVersion", "GroupName", "Group"] {
            if self.world.declared(Symbol { package, name }).is_some() {
                let value = self.global(Symbol { package, name });
                let of_identity = self
                    .identities(value)
                    .first()
                    .and_then(|identity| identity.group);
                if let Some(group) = self
                    .values
                    .string(value)
                    .or(of_identity)
                    .filter(|group| !is_version(group))
                {
                    return Some(group.split('/').next().unwrap_or(group));
                }
            }
        }
        let mut files = self
            .world
            .sources
            .iter()
            .filter(|source| source.package == package);
        files
            .find_map(|source| source.file.group.as_deref())
            .or_else(|| Some(self.alloc(&known_group(package)?)))
    }

    /// The resource and type behind an accessor such as `Pods` of `core`. The group may be unknown.
    pub(super) fn by_accessor(
        &mut self,
        group: &str,
        accessor: &str,
    ) -> (Option<Target<'a>>, TypeId) {
        let catalog = self.library.catalog;
        let fits = |one: &&Generated<'_>| {
            one.accessor == accessor && (group.is_empty() || one.group == group)
        };
        if let Some(generated) = catalog.generated.iter().find(fits) {
            let kind = self
                .world
                .named(generated.kind.package, generated.kind.name);
            let group = self
                .target_of(kind)
                .map(|target| (target.group, target.namespaced));
            return (
                group.map(|(group, namespaced)| Target {
                    group,
                    resource: generated.plural,
                    namespaced,
                }),
                kind,
            );
        }
        let plural = self.alloc(&accessor.to_lowercase());
        if let Some(built_in) = built_in_group(group) {
            if built_in == "metrics.k8s.io" {
                return (Some(self.by_kind(built_in, accessor)), TypeId::UNKNOWN);
            }
            if let Some(known) = catalog.resources.by_plural(built_in, plural) {
                let kind = self
                    .world
                    .named(self.alloc(&format!("k8s.io/api/{group}/v1")), &known.kind);
                return (Some(catalog.by_plural(built_in, plural)), kind);
            }
            if tables::RETIRED.contains(&(built_in, plural)) {
                return (Some(catalog.by_plural(built_in, plural)), TypeId::UNKNOWN);
            }
        }
        let is_named_so = |full: &&str| full.replace(['-', '.'], "").starts_with(group);
        let having = catalog.groups_with(plural);
        let imported = catalog
            .imported
            .iter()
            .map(String::as_str)
            .filter(|full| !catalog.by_plural(full, "").is_built_in());
        let found = (only(having.iter().copied().filter(is_named_so)))
            .or_else(|| only(imported.filter(is_named_so)).filter(|_| !group.is_empty()))
            .or_else(|| only(having.iter().copied()));
        (
            found.map(|group| catalog.by_plural(group, plural)),
            TypeId::UNKNOWN,
        )
    }

    /// The same, going by the kind, as the names of informers and listers do.
    pub(super) fn by_kind_name(&mut self, group: &str, kind: &str) -> (Option<Target<'a>>, TypeId) {
        let generated = self
            .library
            .catalog
            .generated
            .iter()
            .filter(|one| one.kind.name == kind);
        let is_built_in = built_in_group(group)
            .is_some_and(|g| self.library.catalog.resources.by_kind(g, kind).is_some());
        match generated
            .min_by_key(|one| one.group != group)
            .filter(|one| one.group == group || !is_built_in)
        {
            Some(one) => self.by_accessor(&one.group, one.accessor),
            None if kind == "Endpoints" => self.by_accessor(group, kind),
            None => self.by_accessor(group, &Resources::guess_plural(kind)),
        }
    }

    /// The kinds of object that `value` can be. One without a target stands for those that are not known.
    pub(super) fn kinds_of(&mut self, value: Value) -> Vec<Kind<'a>> {
        let value = self.dereference(value);
        let atoms = self.values.atoms(value);
        let mut kinds = Vec::new();
        for &atom in atoms
            .iter()
            .filter(|atom| atoms.len() == 1 || !matches!(atom, Atom::Nil(_)))
        {
            let (ty, origin) = (self.type_of(atom), self.origin(atom));
            let name = self.world.name_of(ty).map_or("", |symbol| symbol.name);
            let targets = match atom {
                Atom::Api(id) if let Api::Identity(identity) = self.values.api_of(id) => {
                    vec![self.target_named(identity)]
                }
                Atom::Foreign => Vec::new(),
                _ if is_untyped(name) => self.untyped_targets(atom),
                _ => vec![self.target_of(ty)],
            };
            let is_unstructured = name.starts_with("Unstructured");
            kinds.extend(targets.into_iter().map(|target| Kind {
                target,
                is_unstructured,
                origin,
            }));
        }
        kinds
    }
}

/// Whether a type of this name holds an object of any kind.
pub fn is_untyped(name: &str) -> bool {
    matches!(
        name.strip_suffix("List").unwrap_or(name),
        "Unstructured" | "PartialObjectMetadata"
    )
}
