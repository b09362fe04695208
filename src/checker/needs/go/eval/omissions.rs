//! Remembers where a limit made the evaluation leave something out.

use std::collections::BTreeMap;

use super::evaluator::Evaluator;
use super::hooks::Models;
use super::limits::Limit;
use super::value::ContextId;

impl<'a, M: Models<'a>> Evaluator<'a, M> {
    /// Notes that the running function has reached `limit`.
    pub fn reach_limit(&mut self, limit: Limit) {
        self.reach_limit_in(limit, self.frame.context);
    }

    pub(super) fn reach_limit_in(&mut self, limit: Limit, context: ContextId) {
        self.limits_reached.entry(limit).or_insert(context);
    }

    /// The tables of values and symbols do not know which function is running, so the limits that
    /// they have reached are collected whenever another function starts or ends.
    pub(super) fn collect_limits(&mut self) {
        while let Some(limit) = self.values.limits_reached.pop_first() {
            self.reach_limit(limit);
        }
        if std::mem::take(&mut self.symbols.has_reached_depth_limit) {
            self.reach_limit(Limit::Depth);
        }
        if let Some(context) = self.contexts.first_over_run_limit.take() {
            self.reach_limit_in(Limit::Runs, context);
        }
    }

    /// Each limit that was reached, with the file in which that first happened.
    pub fn limits_reached(&self) -> BTreeMap<Limit, String> {
        let mut files = BTreeMap::new();
        for (&limit, &context) in &self.limits_reached {
            let file = self.contexts[context].function.file;
            files.insert(limit, self.symbols.source(file).path.to_owned());
        }
        files
    }
}
