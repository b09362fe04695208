//! How a status is shown. It has a word and an icon, so that nobody depends on its colour.

use maud::{Markup, Render, html};

use crate::service::model::State;
use crate::service::store::history::checks::Verdict;
use crate::service::store::history::commands::CommandOutcome;
use crate::service::web::api::base_branch::BranchState;

/// Chooses a status's colour and icon.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Pass,
    Fail,
    Warn,
    Run,
    Wait,
    Skip,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Warn => "warn",
            Self::Run => "run",
            Self::Wait => "wait",
            Self::Skip => "skip",
        }
    }
}

/// A tone, and the word to show in it.
#[derive(Clone, Copy)]
pub struct Status<'a>(pub Tone, pub &'a str);

impl<'a> Status<'a> {
    pub fn of_build(state: &'a State) -> Self {
        match state {
            State::Passed => Self(Tone::Pass, "Passed"),
            State::Failed => Self(Tone::Fail, "Failed"),
            State::TimedOut => Self(Tone::Fail, "Timed out"),
            State::InternalError => Self(Tone::Fail, "Errored"),
            State::Expired => Self(Tone::Fail, "Expired"),
            State::Running => Self(Tone::Run, "Running"),
            State::Queued => Self(Tone::Wait, "Queued"),
            State::AwaitingApproval => Self(Tone::Wait, "Needs approval"),
            State::Cancelled => Self(Tone::Skip, "Cancelled"),
            State::Unknown => Self(Tone::Skip, "Unknown"),
            State::Other(word) => Self(Tone::Skip, word),
        }
    }

    pub fn of_check(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Passed => Self(Tone::Pass, "Passed"),
            Verdict::Failed => Self(Tone::Fail, "Failed"),
            Verdict::Unchecked => Self(Tone::Warn, "Unchecked"),
            Verdict::NothingToCheck => Self(Tone::Skip, "No chart"),
        }
    }

    pub fn of_command(outcome: CommandOutcome) -> Self {
        match outcome {
            CommandOutcome::Accepted => Self(Tone::Pass, "Accepted"),
            CommandOutcome::Refused => Self(Tone::Warn, "Refused"),
            CommandOutcome::Pending => Self(Tone::Wait, "Pending"),
        }
    }

    pub fn of_branch(state: BranchState) -> Self {
        match state {
            BranchState::Passing => Self(Tone::Pass, "is passing"),
            BranchState::Failing => Self(Tone::Fail, "is failing"),
            BranchState::Unknown => Self(Tone::Skip, "has no result yet"),
        }
    }

    pub fn pill(self) -> Markup {
        html! { span class={ "status pill " (self.0.class()) } { (self.1) } }
    }
}

impl Render for Status<'_> {
    fn render(&self) -> Markup {
        html! { span class={ "status " (self.0.class()) } { (self.1) } }
    }
}
