//! Denials in the API server's audit log, where they are JSON fields instead of a sentence.

use serde::Deserialize;
use serde_json::Value;

use super::{Context, Denial, gke};

/// The denial in a line that holds one audit event.
pub fn denial(line: &str) -> Option<Denial> {
    if !line.contains("authorization.k8s.io/decision") {
        return None;
    }
    // The line may have other text before and after the event.
    let json = &line[line.find('{')?..];
    let event = Value::deserialize(&mut serde_json::Deserializer::from_str(json)).ok()?;
    if event["annotations"]["authorization.k8s.io/decision"] != "forbid" {
        return None;
    }
    let reason = event["annotations"]["authorization.k8s.io/reason"].as_str();
    if reason.is_some_and(gke::is_refusal) {
        return None;
    }
    let object = &event["objectRef"];
    let mut denial = Denial {
        user: non_empty(&event["impersonatedUser"]["username"])
            .or_else(|| non_empty(&event["user"]["username"])),
        verb: non_empty(&event["verb"])?,
        group: None,
        resource: None,
        namespace: non_empty(&object["namespace"]),
        name: non_empty(&object["name"]),
        context: Context::Request,
    };
    if let Some(resource) = non_empty(&object["resource"]) {
        denial.group = Some(non_empty(&object["apiGroup"]).unwrap_or_default());
        denial.resource = Some(match non_empty(&object["subresource"]) {
            Some(subresource) => format!("{resource}/{subresource}"),
            None => resource,
        });
    } else {
        let path = event["requestURI"].as_str()?.split('?').next()?;
        denial.resource = Some(path.to_owned());
    }
    Some(denial)
}

fn non_empty(value: &Value) -> Option<String> {
    value
        .as_str()
        .filter(|text| !text.is_empty())
        .map(String::from)
}
