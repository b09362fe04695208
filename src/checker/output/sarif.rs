//! SARIF 2.1.0, in the form that GitHub's code scanning reads.

use std::collections::HashMap;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::wording::{encode_path, full_text};
use crate::checker::grants::Holder;
use crate::checker::report::{Finding, Report};
use crate::checker::rules::{Edit, Rule};
use crate::checker::settings;
use crate::checker::source::Location;

pub fn sarif(report: &Report) -> Value {
    let rules: Vec<_> = Rule::ALL.iter().copied().map(descriptor).collect();
    let driver = json!({"name": "bowsprit", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": driver},
            "invocations": [{
                "executionSuccessful": report.failures.is_empty(),
                "toolExecutionNotifications": notifications(report),
            }],
            "results": results(report),
        }],
    })
}

fn descriptor(rule: Rule) -> Value {
    let (summary, severity) = (rule.summary(), rule.severity().as_str());
    let description = format!(
        "{summary}. Its findings have the severity `{severity}`, or a lower one if they are in doubt."
    );
    let help = format!(
        "{summary}. The alert's message has the details, and the fix if there is one. \
         `bowsprit check -v` shows the evidence. To accept a finding, add a `[[waiver]]` to `{}` \
         with `rule = \"{rule}\"` and a `reason`.",
        settings::FILE
    );
    json!({
        "id": rule.name(),
        "shortDescription": {"text": summary},
        "fullDescription": {"text": description},
        "help": {"text": help, "markdown": help},
        "defaultConfiguration": {"level": severity},
    })
}

fn notifications(report: &Report) -> Vec<Value> {
    let mut notifications = Vec::new();
    for failure in &report.failures {
        let locations: Vec<_> = failure.location.iter().map(location).collect();
        let message = json!({"text": failure.message});
        notifications.push(json!({"level": "error", "message": message, "locations": locations}));
    }
    for unchecked in &report.unchecked {
        let message = json!({"text": format!("Not checked: {unchecked}")});
        notifications.push(json!({"level": "note", "message": message}));
    }
    // Code scanning ignores `suppressions`, so as results these would be open alerts.
    for waived in &report.waived {
        let text = format!("Waived: {} ({})", waived.finding.title, waived.reason);
        notifications.push(json!({"level": "note", "message": {"text": text}}));
    }
    notifications
}

fn results(report: &Report) -> Vec<Value> {
    let mut results = Vec::new();
    let mut occurrences = HashMap::new();
    for (findings, state) in [(&report.findings, "new"), (&report.existing, "unchanged")] {
        for finding in findings {
            let mut result = result(report, finding);
            let fingerprint = fingerprint(finding);
            let occurrence = occurrences.entry(fingerprint.clone()).or_insert(0);
            *occurrence += 1;
            // Code scanning reads only the second. A hash of the line, which that name suggests,
            // would merge the findings that share a line.
            result["partialFingerprints"] = json!({
                "bowsprit/v1": fingerprint,
                "primaryLocationLineHash": format!("{}:{occurrence}", &fingerprint[..16]),
            });
            // SARIF asks that either all results have this field, or none does.
            if !report.existing.is_empty() {
                result["baselineState"] = json!(state);
            }
            results.push(result);
        }
    }
    results
}

fn result(report: &Report, finding: &Finding) -> Value {
    let mut locations = Vec::new();
    for evidence in finding.evidence.iter().map(location) {
        // The schema allows no repeats.
        if !locations.contains(&evidence) {
            locations.push(evidence);
        }
    }
    // Code scanning refuses a whole file for one result without a location.
    if locations.is_empty() {
        let path = finding
            .chart
            .as_deref()
            .unwrap_or(settings::FILE)
            .to_owned();
        locations.push(location(&Location { path, line: None }));
    }
    let (primary, related) = locations.split_at(1);
    let mut result = json!({
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": full_text(report, finding)},
        "locations": primary,
        "relatedLocations": related,
    });
    if let Some(fix) = &finding.fix
        && let Some(edit) = &fix.edit
    {
        result["fixes"] = json!([insertion(edit)]);
    }
    result
}

/// Code-scanning tools track an alert by this, so what is hashed must not change.
fn fingerprint(finding: &Finding) -> String {
    let identity = finding.identity();
    let account = identity.holder.map(Holder::full_name);
    let fields = json!([
        identity.rule,
        account,
        identity.group,
        identity.resource,
        identity.verb,
        identity.name
    ]);
    hex::encode(Sha256::digest(json!([finding.chart, fields]).to_string()))
}

fn insertion(edit: &Edit) -> Value {
    let line = edit.after_line + 1;
    json!({"artifactChanges": [{
        "artifactLocation": {"uri": encode_path(&edit.path)},
        "replacements": [{
            "deletedRegion": {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 1},
            "insertedContent": {"text": edit.text},
        }],
    }]})
}

fn location(location: &Location) -> Value {
    json!({"physicalLocation": {
        "artifactLocation": {"uri": encode_path(&location.path)},
        "region": {"startLine": location.line.unwrap_or(1).max(1)},
    }})
}
