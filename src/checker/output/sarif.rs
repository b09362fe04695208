//! SARIF 2.1.0, for code-scanning tools.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{encode_path, in_full};
use crate::checker::report::{Finding, Report};
use crate::checker::rules;
use crate::checker::source::Location;

pub fn sarif(report: &Report) -> Value {
    let rules = rules::ALL
        .iter()
        .map(|rule| json!({"id": rule.name, "shortDescription": {"text": rule.summary}}));
    // Either all results have a `baselineState` or none does, and the same goes for `suppressions`.
    let entry = |finding, is_new: bool, waiver: Option<&str>| {
        let mut result = result(report, finding);
        if !report.existing.is_empty() {
            result["baselineState"] = json!(if is_new { "new" } else { "unchanged" });
        }
        if !report.waived.is_empty() {
            result["suppressions"] = Value::from_iter(
                waiver.map(|reason| json!({"kind": "external", "justification": reason})),
            );
        }
        result
    };
    let new = report
        .findings
        .iter()
        .map(|finding| entry(finding, true, None));
    let old = report
        .existing
        .iter()
        .map(|finding| entry(finding, false, None));
    let waived = report
        .waived
        .iter()
        .map(|it| entry(&it.finding, it.new_waiver, Some(&it.reason)));
    let failures = report.failures.iter().map(|failure| {
        let locations: Vec<_> = failure.location.iter().map(location).collect();
        json!({"level": "error", "message": {"text": failure.message}, "locations": locations})
    });
    let unchecked = (report.unchecked.iter()).map(
        |it| json!({"level": "note", "message": {"text": format!("Not checked: {}: {}", it.what, it.why)}}),
    );
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "bowsprit", "version": env!("CARGO_PKG_VERSION"), "rules": Value::from_iter(rules)}},
            "invocations": [{
                "executionSuccessful": report.failures.is_empty(),
                "toolExecutionNotifications": Value::from_iter(failures.chain(unchecked)),
            }],
            "results": Value::from_iter(new.chain(old).chain(waived)),
        }],
    })
}

fn result(report: &Report, finding: &Finding) -> Value {
    let identity = hex::encode(Sha256::digest(
        json!([finding.chart, finding.identity()]).to_string(),
    ));
    let mut places = finding.evidence.iter().map(location);
    let mut result = json!({
        "ruleId": finding.rule,
        "level": finding.severity.as_str(),
        "message": {"text": in_full(report, finding)},
        "locations": Value::from_iter(places.next()),
        "relatedLocations": Value::from_iter(places),
        "partialFingerprints": {"bowsprit/v1": identity},
    });
    if let Some(edit) = &finding.edit {
        let line = edit.after_line + 1;
        result["fixes"] = json!([{"artifactChanges": [{
            "artifactLocation": {"uri": encode_path(&edit.path)},
            "replacements": [{
                "deletedRegion": {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 1},
                "insertedContent": {"text": edit.text},
            }],
        }]}]);
    }
    result
}

fn location(location: &Location) -> Value {
    json!({"physicalLocation": {
        "artifactLocation": {"uri": encode_path(&location.path)},
        "region": {"startLine": location.line.unwrap_or(1).max(1)},
    }})
}
