//! Turns needs, doubts and grants into a severity. No other module decides how sure a finding is.
//!
//! An analyser reports each need with the doubts that it had, and never sees the grants. Then:
//!
//! 1. [`resolve_open_needs`] chooses among the alternatives that the source leaves open.
//! 2. [`confirm_programs`] tests each program that was matched by a name alone against the grants.
//! 3. [`weigh`] adds the doubts that only the package's roles can show.
//! 4. [`find_gaps`] collects the needs that no grant meets, and adds the doubts about each gap.
//! 5. [`HiddenRule::judge`] weighs each rule that the chart has behind a value.
//! 6. [`check_fit`] doubts an account as a whole, if its grants do not fit its program at all.
//!
//! [`Severity::lowered_by`] gives the result: a finding is as severe as its rule and its most
//! serious doubt allow. The weight of each doubt is in `doubts.rs`.

mod accounts;
mod alternatives;
mod companions;
mod doubts;
mod elsewhere;
mod escalation;
mod evidence;
mod experiment;
mod gaps;
mod implied_status;
mod informers;
mod plurals;
mod programs;
mod resource_names;
mod severity;
mod shared_programs;
#[cfg(test)]
mod tests;
mod unread;
mod unseen;
mod values;

pub use accounts::{Lack, LackKind, check_fit};
pub use alternatives::resolve_open_needs;
pub use companions::Companions;
pub use doubts::Certainty;
pub use evidence::{Caveat, Evidence};
pub use experiment::{Experiment, HiddenRule};
pub use gaps::{Gap, find_gaps};
pub use implied_status::implied_status_needs;
pub use programs::{Unconfirmed, confirm_programs};
pub use severity::Severity;
pub use unread::{has_source, keeps_implied_need};
pub use unseen::{doubt_missing_account, doubt_missing_role, doubt_unused_subject};

use crate::checker::needs::Need;

/// Settles the needs of the code against the package's roles.
pub fn weigh(needs: &mut Vec<Need>, evidence: &Evidence<'_>) {
    escalation::apply_exemptions(needs, evidence.grants);
    informers::add_cluster_wide_watches(needs, evidence.grants);
    shared_programs::add_doubts(needs, evidence.grants);
    for need in needs {
        elsewhere::add_doubts(need, evidence);
    }
}
