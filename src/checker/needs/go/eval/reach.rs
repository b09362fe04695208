//! After a run: which contexts are reached from `main`, by which path, and with which doubts.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use super::contexts::{Contexts, Edge, Origin};
use super::guard::{Guard, Reach};
use super::limits::MAX_CALL_PATH;
use super::symbols::{Source, Symbols};
use super::value::ContextId;
use crate::checker::needs::{Doubt, Doubts};

/// A request in code that can run.
pub struct Reached<'e, R> {
    pub request: &'e R,
    /// The doubts on the most direct path from `main` to the request.
    pub doubts: Doubts,
    pub file: &'e str,
    /// The named functions on that path, up to `entry` if there is one.
    pub call_path: Rc<[String]>,
    /// If the request is in a dependency, the program's own call that leads there.
    pub entry: Option<Entry<'e>>,
}

/// A call from the repository's code into a dependency.
#[derive(Clone)]
pub struct Entry<'e> {
    pub file: &'e str,
    pub line: u32,
    /// The dependency's function.
    pub function: String,
    /// The program does not call the function, but hands its object to a library that might.
    pub is_assumed: bool,
}

/// The most direct path to a context.
#[derive(Clone, Copy)]
struct Path {
    guard: Guard,
    caller: ContextId,
    /// The last call on the path. The root has none.
    edge: Option<Edge>,
}

#[derive(Clone, Copy)]
struct Call {
    caller: ContextId,
    edge: Edge,
}

pub struct CallGraph<'e, 'a, R> {
    contexts: &'e Contexts<'a, R>,
    symbols: &'e Symbols<'a>,
    /// For each context. It is `None` if no call leads there.
    paths: Vec<Option<Path>>,
}

impl<'e, 'a, R> CallGraph<'e, 'a, R> {
    pub(super) fn new(contexts: &'e Contexts<'a, R>, symbols: &'e Symbols<'a>) -> Self {
        let mut graph = Self {
            contexts,
            symbols,
            paths: vec![None; contexts.all().len()],
        };
        graph.paths[ContextId::ROOT.index()] = Some(Path {
            guard: Guard::ALWAYS,
            caller: ContextId::ROOT,
            edge: None,
        });
        for reach in [Reach::Always, Reach::Conditionally, Reach::Unexpectedly] {
            graph.search(reach);
        }
        graph
    }

    /// Extends the known paths, breadth first, along the calls that have at least this reach.
    fn search(&mut self, reach: Reach) {
        let mut queue = VecDeque::new();
        for (id, _) in self.reached_contexts() {
            queue.extend(self.calls_from(id));
        }
        // For each context that is not reached yet, the calls on the objects that it makes.
        let mut waiting: Vec<Vec<Call>> = vec![Vec::new(); self.paths.len()];
        while let Some(call) = queue.pop_front() {
            let Call { caller, edge } = call;
            if edge.guard.reach() < reach || self.paths[edge.callee.index()].is_some() {
                continue;
            }
            if let Some(origin) = edge.origin
                && reach > Reach::Unexpectedly
            {
                if origin.guard.reach() < reach {
                    continue;
                }
                if self.paths[origin.context.index()].is_none() {
                    waiting[origin.context.index()].push(call);
                    continue;
                }
            }
            let mut guard = edge.guard.and(self.doubts_of_origin(edge.origin));
            if let Some(to_caller) = self.paths[caller.index()] {
                guard = guard.and(to_caller.guard.0);
            }
            self.paths[edge.callee.index()] = Some(Path {
                guard,
                caller,
                edge: Some(edge),
            });
            queue.extend(self.calls_from(edge.callee));
            queue.extend(std::mem::take(&mut waiting[edge.callee.index()]));
        }
    }

    fn calls_from(&self, caller: ContextId) -> impl Iterator<Item = Call> {
        self.contexts[caller]
            .calls
            .iter()
            .map(move |&edge| Call { caller, edge })
    }

    fn reached_contexts(&self) -> Vec<(ContextId, Guard)> {
        let mut reached = Vec::new();
        for (index, path) in self.paths.iter().enumerate() {
            if let Some(path) = path {
                reached.push((ContextId(index as u32), path.guard));
            }
        }
        reached
    }

    /// The doubts about whether an object or closure is ever made.
    fn doubts_of_origin(&self, origin: Option<Origin>) -> Doubts {
        let Some(origin) = origin else {
            return Doubts::NONE;
        };
        match self.paths[origin.context.index()] {
            Some(path) => path.guard.0 | origin.guard.0,
            None => Doubt::ObjectNotConstructed.into(),
        }
    }

    pub fn requests(&self) -> Vec<Reached<'e, R>> {
        let contexts = self.contexts;
        let mut reached = Vec::new();
        for (id, guard) in self.reached_contexts() {
            let context = &contexts[id];
            if context.requests.is_empty() {
                continue;
            }
            let first_in_dependency = self.first_in_dependency(id);
            let call_path: Rc<[String]> = self.call_path(first_in_dependency.unwrap_or(id)).into();
            let entry = first_in_dependency.and_then(|first| self.entry_to(first));
            for recorded in &context.requests {
                reached.push(Reached {
                    request: &recorded.request,
                    doubts: guard.0 | recorded.guard.0 | self.doubts_of_origin(recorded.origin),
                    file: self.symbols.source(context.function.file).path,
                    call_path: Rc::clone(&call_path),
                    entry: entry.clone(),
                });
            }
        }
        reached
    }

    fn source_of(&self, id: ContextId) -> &'e Source<'a> {
        self.symbols.source(self.contexts[id].function.file)
    }

    /// If `last` is in a dependency, the context in which its path last leaves the repository's code.
    fn first_in_dependency(&self, last: ContextId) -> Option<ContextId> {
        let mut first = None;
        let mut id = last;
        while self.source_of(id).is_dependency {
            first = Some(id);
            id = self.paths[id.index()]?.caller;
        }
        first
    }

    fn entry_to(&self, first: ContextId) -> Option<Entry<'e>> {
        let path = self.paths[first.index()]?;
        let edge = path.edge?;
        let package = self.source_of(first).package;
        Some(Entry {
            file: self.source_of(path.caller).path,
            line: edge.line,
            is_assumed: edge.guard.0.contains(Doubt::LibraryCallback),
            function: self
                .function_name(first)
                .unwrap_or_else(|| package.to_owned()),
        })
    }

    /// The files with a function that is expected to run.
    pub fn running_files(&self) -> BTreeSet<&'a str> {
        let mut files = BTreeSet::new();
        for (id, guard) in self.reached_contexts() {
            let function = self.contexts[id].function;
            // Initialisers take no parameters, and run even in a package that is otherwise unused.
            let may_be_initializer =
                function.node.parameters.is_empty() && &*function.node.name != "main";
            if guard.reach() > Reach::Unexpectedly && !may_be_initializer {
                files.insert(self.symbols.source(function.file).path);
            }
        }
        files
    }

    fn call_path(&self, last: ContextId) -> Vec<String> {
        let mut names = Vec::new();
        let mut id = last;
        for _ in 0..MAX_CALL_PATH {
            let Some(path) = self.paths[id.index()] else {
                break;
            };
            if id == ContextId::ROOT {
                break;
            }
            names.extend(self.function_name(id));
            id = path.caller;
        }
        names.reverse();
        names
    }

    /// As in `controller.Reconciler.Reconcile`. A function literal has no name.
    fn function_name(&self, id: ContextId) -> Option<String> {
        let function = self.contexts[id].function;
        let name = &function.node.name;
        if name.is_empty() {
            return None;
        }
        let package = &self.symbols.source(function.file).file.package;
        Some(match &function.node.receiver {
            Some(receiver) => format!("{package}.{receiver}.{name}"),
            None => format!("{package}.{name}"),
        })
    }
}
