//! A request to the API server, as a model records it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::namespace_guess;
use super::state::Eval;
use super::target::Target;
use crate::checker::needs::go::eval::{Atom, CallSite, Origin, Taint, Value};
use crate::checker::needs::{Cause, Doubts, OpenResource};

/// The verbs of an informer.
pub const LIST_AND_WATCH: &[&str] = &["list", "watch"];
/// Stands for a subresource or a part of a path that the source does not show.
pub const UNKNOWN_TEXT: &str = "?";

#[derive(Clone, Debug)]
#[must_use = "a request counts only once it is recorded"]
pub struct Request<'a> {
    pub verbs: Vec<&'a str>,
    /// `None` if the source does not show which resource it is for.
    pub target: Option<Target<'a>>,
    /// The client is known, but this method of it is not.
    pub is_method_unknown: bool,
    pub subresource: &'a str,
    pub namespace: Namespace<'a>,
    pub name: Option<&'a str>,
    pub cause: Cause,
    pub doubts: Doubts,
    pub line: u32,
    /// Where the object that names the resource was made.
    pub origin: Option<Origin>,
    /// If this is one of two ways in which a read may be made, the verb of the direct way.
    pub direct_read_verb: Option<&'a str>,
    /// If several resources reach the call, all of them.
    pub resources_at_call: Option<Arc<[OpenResource]>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Namespace<'a> {
    All,
    /// All namespaces, because a setting that would name one is empty.
    AllByDefault,
    /// A namespace that the chart sets.
    Configured(&'a str),
    /// A namespace that is written in the source.
    Literal(&'a str),
    /// The namespace that a library's function probably returns.
    Guessed(&'a str),
    /// The namespace of some object that the program handles.
    OfObject,
    Unknown,
}

impl<'a> Request<'a> {
    pub fn new(
        verbs: &[&'a str],
        target: Option<Target<'a>>,
        cause: Cause,
        site: &CallSite,
    ) -> Self {
        Self {
            verbs: verbs.to_vec(),
            target,
            is_method_unknown: false,
            subresource: "",
            namespace: Namespace::Unknown,
            name: None,
            cause,
            doubts: Doubts::NONE,
            line: site.line,
            origin: None,
            direct_read_verb: None,
            resources_at_call: None,
        }
    }

    pub fn subresource(self, subresource: &'a str) -> Self {
        Self {
            subresource,
            ..self
        }
    }

    pub fn namespace(self, namespace: Namespace<'a>) -> Self {
        Self { namespace, ..self }
    }

    pub fn doubt(mut self, doubts: impl Into<Doubts>) -> Self {
        self.doubts |= doubts.into();
        self
    }

    /// Whether it is for a whole collection, where an empty namespace means all of them.
    pub fn is_list_or_watch(&self) -> bool {
        self.verbs.iter().all(|verb| LIST_AND_WATCH.contains(verb))
    }

    pub fn record(self, eval: &mut Eval<'a>) {
        let origin = self.origin;
        eval.record(self, origin);
    }

    /// Records the request in the namespace that the program passes.
    pub fn record_in(self, eval: &mut Eval<'a>, namespace: Value) {
        let namespace = eval.dereference(namespace);
        let is_configured = namespace.taint.any();
        let namespace = match *eval.values.atoms(namespace) {
            _ if namespace.taint.has(Taint::UNSET) => Namespace::Unknown,
            [Atom::Str("")] if !self.is_list_or_watch() => Namespace::Unknown,
            [Atom::Str("")] if is_configured => Namespace::AllByDefault,
            [Atom::Str("")] => Namespace::All,
            [Atom::Str(name)] if is_configured => Namespace::Configured(name),
            [Atom::Str(name)] => Namespace::Literal(name),
            _ if let Some(guess) = namespace_guess::namespace_in(eval, namespace) => match guess {
                Namespace::AllByDefault if !self.is_list_or_watch() => Namespace::Unknown,
                guess => guess,
            },
            _ if !is_configured && eval.values.can_be(namespace, Atom::ObjectNamespace) => {
                Namespace::OfObject
            }
            _ => Namespace::Unknown,
        };
        self.namespace(namespace).record(eval);
    }
}

/// The value for [`Request::resources_at_call`].
pub fn several_resources<'a>(
    targets: impl Iterator<Item = Target<'a>>,
) -> Option<Arc<[OpenResource]>> {
    let distinct: BTreeSet<_> = targets.collect();
    if distinct.len() < 2 {
        return None;
    }
    Some(distinct.into_iter().map(Target::to_open).collect())
}
