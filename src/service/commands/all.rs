//! The list of commands.

use super::command::Command;
use super::{approve, cancel, gcbrun, help, hold, label, lgtm, ok_to_test, rbac, retest};

/// In the order in which the help shows them.
pub const ALL: &[Command] = &[
    gcbrun::COMMAND,
    retest::COMMAND,
    cancel::COMMAND,
    ok_to_test::COMMAND,
    rbac::COMMAND,
    lgtm::COMMAND,
    approve::COMMAND,
    hold::COMMAND,
    label::COMMAND,
    help::COMMAND,
];

/// The commands that also work in a pull request's description.
pub const IN_DESCRIPTION: &[Command] = &[hold::COMMAND, label::COMMAND];
