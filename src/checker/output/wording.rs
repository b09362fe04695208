//! The phrases that several formats share.

use crate::checker::report::{DEFAULT_PROFILE, Finding, Report};

/// As in "1 error" and "2 errors".
pub fn counted(count: usize, noun: &str) -> String {
    let ending = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{ending}")
}

/// One sentence for each chart that needed assumptions, with the options that would replace them.
pub fn assumptions(report: &Report) -> Vec<String> {
    let mut sentences = Vec::new();
    for chart in &report.charts {
        let (mut assumed, mut options) = (Vec::new(), Vec::new());
        for entry in report.assumed.iter().filter(|entry| entry.chart == *chart) {
            assumed.push(entry.assumption.to_string());
            let option = entry.assumption.kind.options();
            if !options.contains(&option) {
                options.push(option);
            }
        }
        if !assumed.is_empty() {
            sentences.push(format!(
                "`{chart}` was rendered with {}. Choose for yourself with {}.",
                assumed.join(", "),
                options.join("; ")
            ));
        }
    }
    sentences
}

/// The packages and profiles that a finding is for. `None` if there is only one of each to choose.
pub fn applies_to(report: &Report, finding: &Finding) -> Option<String> {
    let mut parts = Vec::new();
    if let Some(chart) = &finding.chart
        && report.charts.len() > 1
    {
        for package in [chart].into_iter().chain(&finding.other_packages) {
            parts.push(format!("`{package}`"));
        }
    }
    if !finding.profiles.is_empty() && finding.profiles != [DEFAULT_PROFILE] {
        parts.push(format!("profile `{}`", finding.profiles.join("`, `")));
    }
    if parts.is_empty() {
        return None;
    }
    Some(parts.join(", "))
}

/// How much of the code was understood. `None` if no code was analysed.
pub fn coverage_summary(report: &Report) -> Option<String> {
    if report.coverage.is_empty() {
        return None;
    }
    let resolved: usize = report.coverage.iter().map(|program| program.resolved).sum();
    let unresolved: usize = report
        .coverage
        .iter()
        .map(|program| program.unresolved)
        .sum();
    let mut summary = format!(
        "Understood {resolved} of {} in {}{}.",
        counted(resolved + unresolved, "API call"),
        counted(report.coverage.len(), "program"),
        dependencies_read(report)
    );
    if !report.explored.is_empty() {
        summary += &format!(
            " Explored {}.",
            counted(report.explored.len(), "other mode")
        );
    }
    Some(summary)
}

/// As in ", with the source of `a@v1`, `b@v2`". It is empty if no dependency was read.
fn dependencies_read(report: &Report) -> String {
    const MAX_NAMED: usize = 3;
    let programs = report.coverage.iter();
    let mut modules: Vec<_> = programs.flat_map(|program| &program.dependencies).collect();
    modules.sort();
    modules.dedup();
    if modules.is_empty() {
        return String::new();
    }
    let named = modules.iter().take(MAX_NAMED);
    let named: Vec<_> = named.map(|module| format!("`{module}`")).collect();
    let mut clause = format!(", with the source of {}", named.join(", "));
    if modules.len() > MAX_NAMED {
        clause += &format!(" and {} more", modules.len() - MAX_NAMED);
    }
    clause
}

/// A finding's message, chart and fix, as plain text.
pub fn full_text(report: &Report, finding: &Finding) -> String {
    let mut text = finding.message();
    if let Some(applies_to) = applies_to(report, finding) {
        text += &format!("\n\nIn {applies_to}.");
    }
    if let Some(fix) = &finding.fix {
        text += &format!("\n\n{}", fix.text);
    }
    text.trim_end().to_owned()
}

/// A path as part of a URL.
pub fn encode_path(path: &str) -> String {
    let mut encoded = String::new();
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            encoded.push(char::from(byte));
        } else {
            encoded += &format!("%{byte:02X}");
        }
    }
    encoded
}

/// The text without the control characters that a terminal would obey, and without the commands
/// that a GitHub Actions runner would.
pub fn printable(text: &str) -> String {
    let text = text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), " ");
    without_workflow_commands(&text)
}

/// The runner obeys `::command` at the start of a line, and `##[command]` anywhere.
pub fn without_workflow_commands(text: &str) -> String {
    let mut safe = String::new();
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with("::") {
            safe += "| ";
        }
        safe += &line.replace("##[", "# #[");
    }
    safe
}
