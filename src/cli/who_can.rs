//! `bowsprit who-can`.

use std::collections::BTreeSet;
use std::process::ExitCode;

use anyhow::Result;

use super::print;
use super::question::QuestionArgs;
use crate::checker::output::printable;
use crate::checker::rbac::Policy;

/// List who may do something, and by which binding and rule
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    question: QuestionArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let manifests = args.question.load()?;
    let (policy, known) = (manifests.policy(), manifests.resources());
    let request = args.question.request(&policy, &known)?;

    let (mut own, mut builtin) = (BTreeSet::new(), BTreeSet::new());
    for bound in policy.who_can(&request) {
        let rows = if Policy::is_builtin_binding(bound.binding) {
            &mut builtin
        } else {
            &mut own
        };
        rows.extend(bound.binding.subjects.iter().filter_map(|subject| {
            let who = match (
                subject.account(bound.binding.namespace()),
                subject.kind.as_str(),
            ) {
                (Some(account), _) => format!("ServiceAccount {}", account.user_name()),
                (None, kind @ ("User" | "Group")) => format!("{kind} {}", subject.name),
                (None, _) => return None,
            };
            Some((who, bound.to_string()))
        }));
    }
    let section = |title: &str, rows: &BTreeSet<(String, String)>| {
        let lines: String = rows
            .iter()
            .map(|(who, why)| format!("  {who}\n    {why}\n"))
            .collect();
        format!(
            "{title}:{}\n{lines}",
            if rows.is_empty() { " nobody" } else { "" }
        )
    };
    let mut text = format!("Who may {request}\n\n");
    if args.question.objects.is_given() {
        text += &(section("By these objects", &own) + "\n");
    }
    print(&printable(&(text + &section("In every cluster", &builtin))))?;
    Ok(ExitCode::SUCCESS)
}
