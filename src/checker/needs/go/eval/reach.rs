//! How sure each context is to run, and by which path.

use crate::checker::needs::{Doubt, Doubts};
use std::collections::{BTreeSet, VecDeque};

use super::contexts::{Context, Edge};
use super::value::ContextId;
use super::{Guard, Machine, Origin, Reach};
use crate::checker::needs::go::library::{Demand, Found};

/// A longer call path loses its beginning.
const MAX_PATH: usize = 64;

/// What one run of a program showed.
#[derive(Clone, Default)]
pub struct Outcome {
    pub found: Found,
    pub steps: u64,
    /// The evaluation was cut short.
    pub exhausted: bool,
}

/// A request in code that can run.
pub struct Reached<'a> {
    pub demand: Demand<'a>,
    pub path: &'a str,
    pub call_path: Vec<String>,
}

#[derive(Clone, Copy)]
struct Visit {
    guard: Guard,
    caller: ContextId,
}

impl<'a> Machine<'a> {
    pub(super) fn outcome(mut self) -> Outcome {
        let visits = visit_all(&self.contexts.all);
        let mut reached = Vec::new();
        for (index, context) in self.contexts.all.iter().enumerate() {
            let Some(visit) = visits[index] else { continue };
            for demand in &context.demands {
                let made = doubts_of_origin(&visits, demand.origin);
                reached.push(Reached {
                    demand: Demand {
                        doubts: demand.doubts | visit.guard.0 | made,
                        ..demand.clone()
                    },
                    path: self.world.source(context.function.1).path,
                    call_path: self.call_path(&visits, ContextId(index as u32)),
                });
            }
        }
        let running = self
            .contexts
            .all
            .iter()
            .zip(&visits)
            .filter(|(context, visit)| {
                visit.is_some_and(|visit| visit.guard.reach() > Reach::Unexpectedly)
                    && (!context.function.0.parameters.is_empty()
                        || &*context.function.0.name == "main")
            });
        let files: BTreeSet<_> = running
            .map(|(context, _)| self.world.source(context.function.1).path)
            .collect();
        let running_files = files.into_iter().map(Into::into).collect();
        Outcome {
            steps: self.steps,
            exhausted: self.is_exhausted() || !self.contexts.is_settled(),
            found: Found {
                running_files,
                ..self.conclude(reached)
            },
        }
    }

    fn call_path(&self, visits: &[Option<Visit>], last: ContextId) -> Vec<String> {
        let callers = std::iter::successors(Some(last), |id| {
            visits[id.index()].map(|visit| visit.caller)
        });
        let mut path: Vec<_> = (callers.take_while(|id| id.index() != 0).take(MAX_PATH))
            .map(|id| self.contexts.all[id.index()].function)
            .filter(|function| !function.0.name.is_empty())
            .map(|function| {
                let package = &self.world.source(function.1).file.package;
                match &function.0.receiver {
                    Some(receiver) => format!("{package}.{receiver}.{}", function.0.name),
                    None => format!("{package}.{}", function.0.name),
                }
            })
            .collect();
        path.reverse();
        path
    }
}

/// Searches breadth first along certain calls, then likely ones, then all.
fn visit_all(contexts: &[Context<'_>]) -> Vec<Option<Visit>> {
    let mut visits: Vec<Option<Visit>> = vec![None; contexts.len()];
    visits[0] = Some(Visit {
        guard: Guard::ALWAYS,
        caller: ContextId(0),
    });
    for reach in [Reach::Always, Reach::Conditionally, Reach::Unexpectedly] {
        let edges_of = |id: ContextId| {
            contexts[id.index()]
                .edges
                .iter()
                .map(move |edge| (id, *edge))
        };
        let visited = (0..contexts.len()).filter(|index| visits[*index].is_some());
        let mut queue: VecDeque<_> = visited
            .flat_map(|index| edges_of(ContextId(index as u32)))
            .collect();
        // Calls on objects that are made in a context that has not been reached yet.
        let mut waiting: Vec<Vec<(ContextId, Edge)>> = vec![Vec::new(); contexts.len()];
        while let Some((caller, edge)) = queue.pop_front() {
            let origin = edge.origin.filter(|_| reach != Reach::Unexpectedly);
            let guard = origin.map_or(edge.guard, |origin| origin.guard.and(edge.guard.0));
            if guard.reach() < reach || visits[edge.callee.index()].is_some() {
                continue;
            }
            if let Some(origin) = origin.filter(|origin| visits[origin.context.index()].is_none()) {
                waiting[origin.context.index()].push((caller, edge));
                continue;
            }
            let before = visits[caller.index()].map_or(Guard::ALWAYS, |visit| visit.guard);
            let guard = before.and(edge.guard.0 | doubts_of_origin(&visits, edge.origin));
            visits[edge.callee.index()] = Some(Visit { guard, caller });
            queue.extend(
                edges_of(edge.callee).chain(std::mem::take(&mut waiting[edge.callee.index()])),
            );
        }
    }
    visits
}

fn doubts_of_origin(visits: &[Option<Visit>], origin: Option<Origin>) -> Doubts {
    let Some(origin) = origin else {
        return Doubts::NONE;
    };
    match visits[origin.context.index()] {
        Some(visit) => visit.guard.0 | origin.guard.0,
        None => Doubt::ObjectNotConstructed.into(),
    }
}
