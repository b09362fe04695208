//! Events of the API server's audit log, which record a denial without wording it.

use serde_json::Value;

use super::{Context, Denial};

/// The denial in a line that holds one audit event.
pub fn denial(line: &str) -> Option<Denial> {
    if !line.contains("authorization.k8s.io/decision") {
        return None;
    }
    let event: Value = serde_json::Deserializer::from_str(&line[line.find('{')?..])
        .into_iter()
        .next()?
        .ok()?;
    if event["annotations"]["authorization.k8s.io/decision"] != "forbid" {
        return None;
    }
    let text = |value: &Value| {
        value
            .as_str()
            .filter(|text| !text.is_empty())
            .map(String::from)
    };
    let object = &event["objectRef"];
    let (group, resource) = match (text(&object["resource"]), text(&object["subresource"])) {
        (Some(resource), subresource) => (
            Some(text(&object["apiGroup"]).unwrap_or_default()),
            subresource.map_or(resource.clone(), |subresource| {
                format!("{resource}/{subresource}")
            }),
        ),
        (None, _) => (
            None,
            event["requestURI"].as_str()?.split('?').next()?.to_owned(),
        ),
    };
    Some(Denial {
        user: text(&event["impersonatedUser"]["username"])
            .or_else(|| text(&event["user"]["username"])),
        verb: text(&event["verb"])?,
        group,
        resource: Some(resource),
        namespace: text(&object["namespace"]),
        name: text(&object["name"]),
        context: Context::Request,
    })
}
