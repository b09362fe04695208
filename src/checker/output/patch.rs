//! The part of a comment that offers the fixes as one patch.

use std::collections::BTreeSet;

use super::markdown_entries::prose;
use crate::checker::report::{Report, Severity};
use crate::markdown::{block, without_build_trigger};

/// `None` if the report has no patch.
pub fn offer(report: &Report) -> Option<String> {
    let patch = report.patch.as_ref()?;
    // A comment does not keep carriage returns.
    let command = if patch.contains("\r\n") {
        "git apply --ignore-whitespace"
    } else {
        "git apply"
    };
    let patch = patch.replace("\r\n", "\n");
    let fenced = without_build_trigger(&block("diff", patch.lines()));
    // A line that could act as a command has been escaped, so the patch would no longer apply.
    if !fenced.contains(&patch) {
        return Some("It cannot be shown here. Run `bowsprit check --fix` to apply it.\n".into());
    }
    let mut entry = format!("Paste this into `{command}`, or run `bowsprit check --fix`.");

    let mut commands = BTreeSet::new();
    let mut leaves_risk = false;
    for finding in &report.findings {
        match &finding.fix {
            _ if finding.severity != Severity::Error => {}
            Some(fix) if fix.danger.is_some() => leaves_risk = true,
            Some(fix) => commands.extend(&fix.regenerate),
            None => {}
        }
    }
    for command in commands {
        entry += &format!(" Then run {}.", prose(command));
    }
    if leaves_risk {
        entry += " It leaves out the risky grants, which a person should decide on.";
    }
    Some(format!("{entry}\n\n{fenced}\n"))
}
