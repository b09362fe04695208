//! Judges a missing rule that the chart has behind a value, by what renders with that value on.
//!
//! The value excuses the need only if the account's own pod is told of it, and the need may depend
//! on what the pod is told.

use super::doubts::Certainty;
use super::evidence::Caveat;
use super::gaps::Gap;
use super::severity::Severity;
use super::values::describe;
use crate::checker::grants::{Access, Grants, meets};
use crate::checker::needs::{CauseKind, Doubt, Doubts, Need};
use crate::checker::package::{Condition, Manifests, Rendered, ValueChange, pods_see_change};

/// The doubts that the program's arguments, environment or configuration may resolve.
const MAY_DEPEND_ON_SETTINGS: Doubts = Doubts::of(&[
    Doubt::UnknownSetting,
    Doubt::ClusterApis,
    Doubt::AssumedDefault,
    Doubt::UnknownSubcommand,
    Doubt::UnknownImplementation,
    Doubt::LibraryCallback,
    Doubt::TooManyFunctions,
    Doubt::MaybeOtherCredentials,
    Doubt::SeveralKinds,
    Doubt::CachedOrDirect,
    Doubt::MaybeAllNamespaces,
    Doubt::NamespaceMayBeDefault,
    Doubt::UnknownLockType,
    Doubt::LibraryCondition,
    Doubt::NamespaceFromHelper,
    Doubt::LibraryRequest,
    Doubt::RoleContents,
    Doubt::SourceNotRead,
    Doubt::ScriptBranch,
    Doubt::ImageOnDemand,
]);

/// A gap whose rule the templates seem to have behind false conditions.
pub struct HiddenRule {
    pub access: Access,
    need: Need,
    pub conditions: Vec<Condition>,
    /// The base granted it, so it is the change that put the rule behind the conditions.
    pub was_granted: bool,
}

/// A chart, rendered as it is and with some values changed.
pub struct Experiment<'a> {
    pub change: &'a ValueChange,
    pub before: &'a Rendered,
    pub after: &'a Rendered,
    /// The objects that exist before the chart is installed.
    pub cluster: &'a Manifests,
}

/// What a change did for a need. The last is the best excuse.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    /// The conditions became true, and the account still lacks the permission.
    GrantsNothing,
    /// The conditions stayed false, so the change shows nothing.
    Inconclusive,
    Grants,
    GrantsAndTellsPod,
}

impl HiddenRule {
    pub fn of(gap: &Gap) -> Option<Self> {
        if gap.hidden_by.is_empty() {
            return None;
        }
        Some(Self {
            access: gap.access.clone(),
            need: gap.need.clone(),
            conditions: gap.hidden_by.clone(),
            was_granted: false,
        })
    }

    /// Whether the severity of its finding depends on what the value does.
    pub fn needs_experiment(&self, severity: Severity) -> bool {
        match severity {
            Severity::Note => false,
            Severity::Warning => self.may_depend_on_settings() && !self.is_for_optional_api(),
            Severity::Error => !self.is_declared() && !self.was_granted,
        }
    }

    /// `None` if the experiments show that the rule is not one for this need.
    pub fn judge(&self, experiments: &[Experiment<'_>]) -> Option<Caveat> {
        let conditions: Vec<_> = self.conditions.iter().map(describe).collect();
        let mut explanation = format!(
            "The chart has the rule behind {}, which is false for these values.",
            conditions.join(" and ")
        );
        let best = experiments.iter().max_by_key(|tried| self.effect_of(tried));
        let effect = best.map_or(Effect::Inconclusive, |tried| self.effect_of(tried));
        if effect == Effect::GrantsNothing {
            return None;
        }
        if let Some(tried) = best {
            explanation += &self.describe_effect(effect, tried.change);
        }

        let doubt = if self.is_declared() {
            // The settings say that the permission is needed under these very values.
            None
        } else if self.is_excused(effect) {
            Some(Doubt::FeatureOff)
        } else if self.was_granted {
            explanation += " The base granted it under the same values.";
            None
        } else {
            // Such a rule is often a deliberate opt-in, for a call that only some objects lead to.
            Some(Doubt::RuleBehindValue)
        };
        Some(Caveat { doubt, explanation })
    }

    fn is_excused(&self, effect: Effect) -> bool {
        if self.need.certainty() == Certainty::Possible || self.is_for_optional_api() {
            return true;
        }
        self.may_depend_on_settings() && effect != Effect::Grants
    }

    fn effect_of(&self, tried: &Experiment<'_>) -> Effect {
        let (before, after) = (&tried.before.manifests, &tried.after.manifests);
        let grants = Grants::new(after, tried.cluster);
        let rules = grants.rules_of(&self.need.account);
        if rules.iter().any(|bound| meets(bound, &self.need)) {
            if pods_see_change(&self.need.account, before, after) {
                return Effect::GrantsAndTellsPod;
            }
            return Effect::Grants;
        }
        let mut conditions = self.conditions.iter();
        let is_still_hidden = conditions.any(|condition| tried.after.disabled.is_false(condition));
        // The change may have renamed the account.
        if is_still_hidden || grants.bindings_of(&self.need.account).is_empty() {
            return Effect::Inconclusive;
        }
        Effect::GrantsNothing
    }

    fn describe_effect(&self, effect: Effect, change: &ValueChange) -> String {
        match effect {
            Effect::GrantsNothing | Effect::Inconclusive => String::new(),
            Effect::Grants => format!(
                " `{change}` adds the rule, but does not change the pod's arguments, environment \
                 or configuration, so the code can make this call without it."
            ),
            Effect::GrantsAndTellsPod if self.may_depend_on_settings() => {
                format!(" `{change}` adds the rule, and also changes how the pod is configured.")
            }
            Effect::GrantsAndTellsPod => format!(
                " `{change}` adds the rule and changes how the pod is configured, but the code \
                 makes this call either way."
            ),
        }
    }

    fn may_depend_on_settings(&self) -> bool {
        self.need.doubts.intersects(MAY_DEPEND_ON_SETTINGS)
    }

    /// The code asks the cluster whether it has the API, and the value is how a user tells the chart.
    /// No pod needs to see it.
    fn is_for_optional_api(&self) -> bool {
        self.need.doubts.contains(Doubt::ClusterApis) && !self.was_granted
    }

    fn is_declared(&self) -> bool {
        self.need.cause.kind() == CauseKind::Declared
    }
}
