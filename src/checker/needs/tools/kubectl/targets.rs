//! Works out which objects a kubectl command is for.

use super::arguments::Arguments;
use super::call::{Data, Surroundings, Unknown};
use crate::checker::needs::tools::request::Request;
use crate::checker::needs::tools::shell::{UNKNOWN_WORDS, is_known};
use crate::checker::needs::{Doubt, Doubts, Scope};
use crate::checker::package::{self, Document, placeholder};
use crate::checker::rbac::{ApiVersion, Permission, Resource, Resources};

/// Bounds what a hostile command can ask for, since its types and names are multiplied.
const MAX_TARGETS: usize = 200;

/// One object, or all those of one resource that a selector picks.
#[derive(Clone, Debug)]
pub struct Target {
    pub group: String,
    pub resource: String,
    pub scope: Scope,
    pub selection: Selection,
    is_namespaced: bool,
    doubts: Doubts,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    /// With its name, if that is known.
    One(Option<String>),
    Many,
}

impl Selection {
    pub fn named(name: &str) -> Self {
        Self::One((is_known(name) && !name.is_empty()).then(|| name.to_owned()))
    }
}

impl Target {
    /// A request for the object, or for each of the objects.
    pub fn request(&self, verb: &str) -> Request {
        let name = match &self.selection {
            // A new object's name is in the body, where the authorizer does not see it.
            _ if verb == "create" && !self.resource.contains('/') => None,
            Selection::One(name) => name.clone(),
            Selection::Many => None,
        };
        // The API server treats a request for one namespace as made inside that namespace.
        let is_inside_itself =
            self.resource == "namespaces" && !matches!(verb, "create" | "list" | "watch");
        let scope = match &name {
            Some(name) if is_inside_itself => Scope::Namespace(name.clone()),
            _ => self.scope.clone(),
        };
        Request {
            permission: Permission::new(verb, &self.group, &self.resource),
            scope,
            name,
            doubts: self.doubts,
            cause: None,
        }
    }

    /// The request with which kubectl fetches the objects before it works on them.
    pub fn read(&self) -> Request {
        match self.selection {
            Selection::One(_) => self.request("get"),
            Selection::Many => self.request("list"),
        }
    }

    /// When kubectl does not find an object, it looks whether the namespace is missing too.
    pub fn namespace_check(&self) -> Option<Request> {
        self.is_namespaced.then(|| Request {
            permission: Permission::new("get", "", "namespaces"),
            scope: self.scope.clone(),
            name: None,
            doubts: self.doubts | Doubt::KubectlContinues.into(),
            cause: None,
        })
    }

    pub fn subresource(&self, subresource: &str) -> Self {
        Self {
            resource: format!("{}/{subresource}", self.resource),
            ..self.clone()
        }
    }

    /// What is still known of it after a filter such as `sed` or `jq`.
    pub fn edited(&self) -> Self {
        let mut edited = self.clone();
        edited.selection = Selection::One(None);
        if self.is_namespaced {
            edited.scope = Scope::Unknown;
        }
        edited
    }

    pub fn doubted(&self, doubt: Doubt) -> Self {
        Self {
            doubts: self.doubts | doubt.into(),
            ..self.clone()
        }
    }
}

/// Finds the targets of one command.
pub struct Finder<'a> {
    pub arguments: &'a Arguments<'a>,
    pub surroundings: &'a Surroundings<'a>,
    pub input: &'a Data,
}

impl Finder<'_> {
    /// `operands` are `TYPE[,TYPE] [NAME]...` or `TYPE/NAME...`, unless the command has `-f`.
    pub fn find(&self, operands: &[&str]) -> Result<Vec<Target>, Unknown> {
        let files = self.arguments.values("--filename");
        let mut targets = Vec::new();
        for file in &files {
            targets.extend(self.in_file(file)?);
        }
        if files.is_empty() {
            targets = self.in_operands(operands)?;
        }
        if targets.len() > MAX_TARGETS {
            return Err(Unknown::Objects);
        }
        Ok(targets)
    }

    fn in_operands(&self, operands: &[&str]) -> Result<Vec<Target>, Unknown> {
        let (first, names) = operands.split_first().ok_or(Unknown::Objects)?;
        // As in `kubectl get pods -o name | xargs kubectl delete`.
        if let Data::Objects(piped) = self.input
            && !is_known(first)
            && !first.contains('/')
        {
            return Ok(piped.iter().map(|target| self.piped(target)).collect());
        }
        let mut targets = Vec::new();
        if first.contains('/') {
            for operand in operands {
                let (kind, name) = operand.split_once('/').ok_or(Unknown::Objects)?;
                targets.push(self.of_type(kind, Selection::named(name))?);
            }
            return Ok(targets);
        }
        for kind in first.split(',') {
            if names.is_empty() {
                targets.push(self.of_type(kind, Selection::Many)?);
            }
            for name in names {
                targets.push(self.of_type(kind, Selection::named(name))?);
            }
            if targets.len() > MAX_TARGETS {
                return Err(Unknown::Objects);
            }
        }
        Ok(targets)
    }

    /// `word` is a resource as kubectl takes it, such as `cm` or `deployments.apps`.
    pub fn of_type(&self, word: &str, selection: Selection) -> Result<Target, Unknown> {
        if !is_known(word) || placeholder::is_in(word) {
            return Err(Unknown::Objects);
        }
        let (name, group) = match word.split_once('.') {
            Some((name, group)) => (name, Some(group)),
            None => (word, None),
        };
        if let Some(resource) = self.surroundings.resources.resolve(name, group) {
            return Ok(self.target(resource, selection));
        }
        let group = group.ok_or(Unknown::Resource)?;
        let plural = if name.ends_with('s') {
            name.to_lowercase()
        } else {
            Resources::guess_plural(name)
        };
        Ok(self.guessed(group, plural, selection))
    }

    fn target(&self, resource: &Resource, selection: Selection) -> Target {
        Target {
            group: resource.group.clone(),
            resource: resource.plural.clone(),
            scope: if resource.namespaced {
                self.scope()
            } else {
                Scope::Cluster
            },
            selection,
            is_namespaced: resource.namespaced,
            doubts: Doubts::when(self.has_unknown_flags(), Doubt::UnknownSetting),
        }
    }

    /// For a custom resource whose CRD is not in the package.
    fn guessed(&self, group: &str, plural: String, selection: Selection) -> Target {
        let resource = Resource {
            group: group.to_owned(),
            plural,
            namespaced: true,
            ..Resource::default()
        };
        self.target(&resource, selection)
            .doubted(Doubt::GuessedPlural)
    }

    /// Whether a variable stands where it could hold flags as well as a name.
    fn has_unknown_flags(&self) -> bool {
        let mut words = self.arguments.positional.iter();
        words.any(|word| word.starts_with(UNKNOWN_WORDS))
    }

    fn scope(&self) -> Scope {
        if self.arguments.has("--all-namespaces") {
            return Scope::Cluster;
        }
        match self.arguments.value("--namespace") {
            Some(namespace) if !is_known(namespace) => Scope::Unknown,
            None if self.has_unknown_flags() => Scope::Unknown,
            None | Some("") => Scope::Namespace(self.surroundings.namespace.to_owned()),
            Some(namespace) => Scope::Namespace(namespace.to_owned()),
        }
    }

    /// One of the objects that an earlier command printed.
    fn piped(&self, earlier: &Target) -> Target {
        let mut target = earlier.clone();
        if target.selection == Selection::Many {
            target.selection = Selection::One(None);
        }
        if target.is_namespaced && self.arguments.value("--namespace").is_some() {
            target.scope = self.scope();
        }
        target
    }

    fn in_file(&self, path: &str) -> Result<Vec<Target>, Unknown> {
        let texts = match self.input {
            _ if path != "-" => self.surroundings.files.manifests_at(path),
            Data::Text(text) => vec![text.as_str()],
            Data::Objects(piped) => {
                return Ok(piped.iter().map(|target| self.piped(target)).collect());
            }
            Data::Unknown => Vec::new(),
        };
        let mut targets = Vec::new();
        for text in texts {
            targets.extend(self.in_manifest(text)?);
        }
        if targets.is_empty() {
            return Err(Unknown::Objects);
        }
        Ok(targets)
    }

    fn in_manifest(&self, text: &str) -> Result<Vec<Target>, Unknown> {
        if !self.surroundings.budget.spend(text.len()) {
            return Err(Unknown::Objects);
        }
        let document = Document {
            name: String::new(),
            text: text.to_owned(),
        };
        let manifests = package::parse(&[document], "").map_err(|_| Unknown::Objects)?;
        let mut targets = Vec::new();
        for object in manifests.objects {
            if !is_known(&object.kind) || !is_known(&object.api_version) {
                return Err(Unknown::Objects);
            }
            let group = ApiVersion::parse(&object.api_version).group;
            let selection = Selection::named(&object.name);
            let mut target = match self.surroundings.resources.by_kind(group, &object.kind) {
                Some(resource) => self.target(resource, selection),
                None => self.guessed(group, Resources::guess_plural(&object.kind), selection),
            };
            if target.is_namespaced && !is_known(&object.namespace) {
                target.scope = Scope::Unknown;
            } else if target.is_namespaced && !object.namespace.is_empty() {
                target.scope = Scope::Namespace(object.namespace);
            }
            targets.push(target);
        }
        Ok(targets)
    }
}
