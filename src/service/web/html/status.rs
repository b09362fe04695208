//! A status has a word and a shape of its own, as well as a colour.

use maud::{Markup, Render, html};

use crate::service::providers::cloud_build;
use crate::service::store::history::checks::Verdict;
use crate::service::store::history::commands::CommandOutcome;
use crate::service::web::api::health::BranchState;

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

#[derive(Clone, Copy)]
pub struct Status<'a>(pub Tone, pub &'a str);

impl<'a> Status<'a> {
    pub fn of_build(status: &'a str) -> Self {
        use cloud_build::Status as Known;
        match Known::from(status) {
            Known::Success => Self(Tone::Pass, "Passed"),
            Known::Failure => Self(Tone::Fail, "Failed"),
            Known::Timeout => Self(Tone::Fail, "Timed out"),
            Known::InternalError => Self(Tone::Fail, "Errored"),
            Known::Expired => Self(Tone::Fail, "Expired"),
            Known::Working => Self(Tone::Run, "Running"),
            Known::Queued => Self(Tone::Wait, "Queued"),
            Known::Pending => Self(Tone::Wait, "Needs approval"),
            Known::Cancelled => Self(Tone::Skip, "Cancelled"),
            Known::Unknown => Self(Tone::Skip, "Unknown"),
            Known::Other(_) => Self(Tone::Skip, status),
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
