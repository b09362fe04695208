//! What each function has cost, so that a large program can skip those that make no request.

use rustc_hash::FxHashMap;

use super::contexts::Contexts;
use super::limits::{Budget, EXPENSIVE_FUNCTION_STEPS, LARGE_PROGRAM_STEPS};
use super::value::ContextId;
use crate::checker::needs::go::syntax::ir::Function;

/// The total over all of a function's contexts.
struct Cost {
    first_context: ContextId,
    steps: u64,
    /// The function makes a request, or calls a function that does.
    makes_requests: bool,
}

#[derive(Default)]
pub(super) struct Costs(FxHashMap<*const Function, Cost>);

impl Costs {
    /// Notes that evaluating the context `id` has just taken `steps`.
    pub fn add<R>(&mut self, id: ContextId, steps: u64, contexts: &Contexts<'_, R>) {
        let context = &contexts[id];
        let makes_requests = !context.requests.is_empty()
            || context
                .calls
                .iter()
                .any(|call| self.makes_requests(contexts[call.callee].function.node));
        let cost = self.0.entry(context.function.node).or_insert(Cost {
            first_context: id,
            steps: 0,
            makes_requests: false,
        });
        cost.steps += steps;
        cost.makes_requests |= makes_requests;
    }

    fn makes_requests(&self, function: *const Function) -> bool {
        self.0
            .get(&function)
            .is_some_and(|cost| cost.makes_requests)
    }

    /// If the function is too expensive to evaluate again, the context to use for all its calls.
    pub fn substitute_context(
        &self,
        function: *const Function,
        budget: &Budget,
    ) -> Option<ContextId> {
        if budget.steps <= LARGE_PROGRAM_STEPS {
            return None;
        }
        let cost = self.0.get(&function)?;
        if cost.makes_requests || cost.steps <= EXPENSIVE_FUNCTION_STEPS {
            return None;
        }
        Some(cost.first_context)
    }
}
