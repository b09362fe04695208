//! `bowsprit who-can`.

use std::collections::BTreeSet;
use std::process::ExitCode;

use anyhow::Result;

use super::print;
use super::question::{Objects, QuestionArgs};
use crate::checker::output::printable;
use crate::checker::rbac::{Binding, Policy, Subject};

/// List who may do something, and by which binding and rule
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    question: QuestionArgs,
}

/// One subject that may make the request.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Row {
    subject: String,
    /// The rule and the binding that allow it.
    reason: String,
}

pub fn run(mut args: Args) -> Result<ExitCode> {
    let Objects { manifests, has_own } = args.question.load()?;
    let policy = manifests.policy();
    let known = manifests.resources();
    let request = args.question.request(&policy, &known)?;

    let mut own = BTreeSet::new();
    let mut builtin = BTreeSet::new();
    for bound in policy.who_can(&request) {
        let rows = if Policy::is_builtin_binding(bound.binding) {
            &mut builtin
        } else {
            &mut own
        };
        for subject in &bound.binding.subjects {
            if let Some(subject) = describe(subject, bound.binding) {
                rows.insert(Row {
                    subject,
                    reason: bound.to_string(),
                });
            }
        }
    }
    let mut text = format!("Who may {request}\n\n");
    if has_own {
        text += &section("By these objects", &own);
        text += "\n";
    }
    text += &section("In every cluster", &builtin);
    print(&printable(&text))?;
    Ok(ExitCode::SUCCESS)
}

/// `None` for a subject that matches nobody, such as one of an unknown kind.
fn describe(subject: &Subject, binding: &Binding) -> Option<String> {
    if let Some(account) = subject.account(binding.namespace()) {
        return Some(format!("ServiceAccount {}", account.user_name()));
    }
    match subject.kind.as_str() {
        "User" | "Group" => Some(format!("{} {}", subject.kind, subject.name)),
        _ => None,
    }
}

fn section(title: &str, rows: &BTreeSet<Row>) -> String {
    if rows.is_empty() {
        return format!("{title}: nobody\n");
    }
    let mut text = format!("{title}:\n");
    for Row { subject, reason } in rows {
        text += &format!("  {subject}\n    {reason}\n");
    }
    text
}
