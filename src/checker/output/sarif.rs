//! SARIF 2.1.0, for code-scanning tools.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::wording::{encode_path, full_text};
use crate::checker::grants::Holder;
use crate::checker::report::{Finding, Report};
use crate::checker::rules::{Edit, Rule};
use crate::checker::source::Location;

pub fn sarif(report: &Report) -> Value {
    let mut rules = Vec::new();
    for rule in Rule::ALL {
        rules.push(json!({"id": rule.name(), "shortDescription": {"text": rule.summary()}}));
    }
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
    notifications
}

fn results(report: &Report) -> Vec<Value> {
    let mut results = Vec::new();
    for finding in &report.findings {
        results.push(result(report, finding, "new", None));
    }
    for finding in &report.existing {
        results.push(result(report, finding, "unchanged", None));
    }
    for waived in &report.waived {
        let state = if waived.new_waiver {
            "new"
        } else {
            "unchanged"
        };
        results.push(result(report, &waived.finding, state, Some(&waived.reason)));
    }
    results
}

fn result(
    report: &Report,
    finding: &Finding,
    baseline_state: &str,
    waiver_reason: Option<&str>,
) -> Value {
    let locations: Vec<_> = finding.evidence.iter().map(location).collect();
    let (primary, related) = locations.split_at(locations.len().min(1));
    let mut result = json!({
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": full_text(report, finding)},
        "locations": primary,
        "relatedLocations": related,
        "partialFingerprints": {"bowsprit/v1": fingerprint(finding)},
    });
    if let Some(fix) = &finding.fix
        && let Some(edit) = &fix.edit
    {
        result["fixes"] = json!([insertion(edit)]);
    }
    // SARIF asks that either all results have each of these two fields, or none does.
    if !report.existing.is_empty() {
        result["baselineState"] = json!(baseline_state);
    }
    if !report.waived.is_empty() {
        result["suppressions"] = match waiver_reason {
            Some(reason) => json!([{"kind": "external", "justification": reason}]),
            None => json!([]),
        };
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
