//! The paragraphs of a failure's comment about the requests that Kubernetes refused.

use super::format::{MAX_LIST_ITEMS, code, list};
use crate::markdown::{self, block};
use crate::service::failure::explanation::{Denial, Explanation};

pub fn paragraphs(explanation: &Explanation) -> Vec<String> {
    let denials = &explanation.denials;
    let mut sorted: Vec<_> = denials.iter().collect();
    // Those that the contributor can fix come first.
    sorted.sort_by_key(|denial| match denial.granted {
        Some(false) => 0,
        None => 1,
        Some(true) => 2,
    });
    let mut paragraphs = Vec::new();
    for denial in sorted.into_iter().take(MAX_LIST_ITEMS) {
        let (summary, verdict) = (code(&denial.summary), denial_verdict(denial));
        paragraphs.push(format!("**Permission denied:** {summary}\n{verdict}"));
    }
    if denials.len() > MAX_LIST_ITEMS {
        paragraphs.push("The log has more denials; `bowsprit explain` lists them all.".to_owned());
    }
    if !explanation.installer_findings.is_empty() {
        paragraphs.push(installer_findings(&explanation.installer_findings));
    }
    paragraphs
}

fn denial_verdict(denial: &Denial) -> String {
    match (denial.granted, &denial.fix) {
        (Some(true), _) => {
            format!("The chart grants this. {}", denial.advice())
        }
        (Some(false), None) => "The chart does not grant this.".to_owned(),
        (Some(false), Some(fix)) => {
            let rule = block("yaml", fix.lines());
            format!("The chart does not grant this; add this rule:\n\n{rule}")
        }
        (None, _) if denial.reason.is_empty() => {
            "This was not checked against the chart.".to_owned()
        }
        (None, _) => {
            let reason = markdown::text(&denial.reason);
            format!("The chart does not show whether this is granted: {reason}.")
        }
    }
}

fn installer_findings(titles: &[String]) -> String {
    let plain = |title: &String| markdown::text(&title.replace('`', ""));
    let items: Vec<_> = titles.iter().map(plain).collect();
    format!(
        "**The installer lacks permissions**, so helm can stop halfway and leave pods without their \
         roles:\n{}",
        list(&items)
    )
}
