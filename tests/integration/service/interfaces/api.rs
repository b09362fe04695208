//! What the API's OpenAPI document promises.

use serde_json::Value;

use super::Names;
use crate::service::harness::Scene;

/// Lines such as `/api/v1/builds ?status` and `/api/v1/builds .builds[].id`.
/// The names of schemas are left out, since no client sees them.
pub fn parameters_and_fields() -> Names {
    let document = Scene::start().service.get("/api/v1/openapi.json").json();
    let mut names = Names::new();
    for (path, methods) in entries(&document["paths"]) {
        for (_method, operation) in entries(methods) {
            for parameter in items(&operation["parameters"]) {
                if parameter["in"] == "query" {
                    names.insert(format!("{path} ?{}", parameter["name"].as_str().unwrap()));
                }
            }
            let reply = &operation["responses"]["200"]["content"]["application/json"]["schema"];
            add_fields(reply, &format!("{path} "), &document, &mut names);
        }
    }
    names
}

fn add_fields(schema: &Value, prefix: &str, document: &Value, names: &mut Names) {
    if let Some(reference) = schema["$ref"].as_str() {
        let target = document.pointer(reference.trim_start_matches('#')).unwrap();
        add_fields(target, prefix, document, names);
    }
    for keyword in ["allOf", "anyOf", "oneOf"] {
        for part in items(&schema[keyword]) {
            add_fields(part, prefix, document, names);
        }
    }
    if let Some(item) = schema.get("items") {
        add_fields(item, &format!("{prefix}[]"), document, names);
    }
    for (name, property) in entries(&schema["properties"]) {
        let field = format!("{prefix}.{name}");
        add_fields(property, &field, document, names);
        names.insert(field);
    }
    for value in items(&schema["enum"]) {
        names.insert(format!("{prefix} = {value}"));
    }
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}
