//! Handles: the values that libraries make, such as clients, with what the models know of them.

use super::identity::Identity;
use super::state::Eval;
use super::table::MODELS;
use super::target::Resource;
use crate::checker::needs::go::eval::{Atom, HandleId, TypeId, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Handle<'a> {
    /// A typed, dynamic, metadata or REST client of the cluster that the program runs in.
    Clientset,
    /// The typed client of one API group, by its accessor's name in lower case: `apps` for `AppsV1`.
    GroupClient(&'a str),
    /// A client that the library at this import path has written by hand, in the generated style.
    HandWrittenClient(&'a str),
    ResourceClient {
        resource: Resource<'a>,
        namespace: Value,
    },
    /// `group` is empty until the program picks one, as in `factory.Apps()`.
    InformerFactory {
        namespace: Value,
        group: &'a str,
    },
    Informer {
        resource: Resource<'a>,
        namespace: Value,
    },
    /// A lister of objects of this type.
    Lister(TypeId),
    RestRequest(RestRequest<'a>),
    /// The URL of such a request, or its text.
    Url(RestRequest<'a>),
    /// An option that limits something to a namespace, or the scale client of one.
    InNamespace(Value),
    /// A controller-runtime manager, with the options that the program gave it.
    Manager {
        options: Value,
    },
    ControllerBuilder {
        options: Value,
    },
    /// The same two, of multicluster-runtime.
    MultiClusterManager,
    MultiClusterBuilder,
    Client(Client<'a>),
    /// wrangler's controllers of the API group with this label, before and after a version is picked.
    WranglerGroup(&'a str),
    WranglerVersion(&'a str),
    WranglerController(Resource<'a>),
    /// A recorder of the events of this API group.
    Recorder(&'a str),
    Broadcaster(&'a str),
    Lock(Lock),
    Identity(Identity<'a>),
    /// The map that holds this object's content, which still has the object's kind.
    UnstructuredContent(Value),
    /// The `reflect.Value` of this struct, or of one of its fields.
    Reflected(Value),
    KingpinFlag(KingpinFlag<'a>),
}

/// A controller-runtime client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Client<'a> {
    pub reads: Reads,
    pub subresource: &'a str,
    /// The namespace to which it is limited. It is empty if there is no limit.
    pub namespace: Value,
}

impl Client<'_> {
    pub fn new(reads: Reads) -> Self {
        Self {
            reads,
            subresource: "",
            namespace: Value::EMPTY,
        }
    }
}

/// Where a controller-runtime client's `Get` and `List` go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reads {
    /// To the API server.
    Direct,
    /// To the cache of the manager with these options, unless they exclude the kind.
    CachedByDefault { options: Value },
    /// Always to that cache.
    Cached { options: Value },
}

/// A REST request, as far as it has been built.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RestRequest<'a> {
    /// As in [`Handle::GroupClient`].
    pub group: Option<&'a str>,
    pub http_method: &'a str,
    pub resource: Value,
    pub subresource: &'a str,
    pub namespace: Value,
    pub has_name: bool,
}

/// A leader-election lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lock {
    /// Such as `leases`.
    pub lock_type: Value,
    pub namespace: Value,
    pub name: Value,
}

/// A kingpin flag, as far as it has been described.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KingpinFlag<'a> {
    pub name: &'a str,
    pub default: Value,
    pub variable: Option<&'a str>,
}

impl<'a> Handle<'a> {
    pub fn client(reads: Reads) -> Self {
        Self::Client(Client::new(reads))
    }

    pub fn into_value(self, eval: &mut Eval<'a>) -> Value {
        let id = HandleId(eval.models.handles.intern(self));
        eval.values.one(Atom::Handle(id))
    }

    /// The handle that `atom` is, if a model made it.
    pub fn of_atom(eval: &Eval<'a>, atom: Atom<'a>) -> Option<Self> {
        match atom {
            Atom::Handle(id) => Some(eval.models.handles.get(id.0)),
            _ => None,
        }
    }

    /// The handles that models made, among the atoms of `value`.
    pub fn all_in(eval: &Eval<'a>, value: Value) -> Vec<Self> {
        eval.values
            .atoms(value)
            .iter()
            .filter_map(|atom| Self::of_atom(eval, *atom))
            .collect()
    }

    /// The handle that `atom` is, or else the one that its type suggests.
    pub fn infer(eval: &mut Eval<'a>, atom: Atom<'a>) -> Option<Self> {
        if let Some(handle) = Self::of_atom(eval, atom) {
            return Some(handle);
        }
        let ty = eval.symbols.underlying(eval.type_of(atom));
        let name = eval.symbols.library_name_of(ty)?;
        MODELS
            .iter()
            .filter_map(|model| model.handle_of_type)
            .find_map(|hook| hook(eval, name))
    }

    pub fn infer_all(eval: &mut Eval<'a>, value: Value) -> Vec<Self> {
        let value = eval.dereference(value);
        let atoms = eval.values.atoms(value);
        atoms
            .iter()
            .filter_map(|atom| Self::infer(eval, *atom))
            .collect()
    }
}
