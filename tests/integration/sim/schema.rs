//! Holds requests to GitHub's OpenAPI description and Cloud Build's discovery document, where
//! those are kept beside the checkout.

use std::sync::LazyLock;

use boon::{Compiler, Draft, SchemaIndex, Schemas};
use serde_json::{Value, json};

use super::http::Request;

pub static GITHUB: LazyLock<Contract> =
    LazyLock::new(|| Contract::load("github/openapi-subset.json", add_openapi));
pub static CLOUD_BUILD: LazyLock<Contract> = LazyLock::new(|| {
    Contract::load("cloud-build/discovery-v1.json", |contract, document| {
        add_discovery(contract, document, document)
    })
});

struct Operation {
    method: String,
    template: Vec<String>,
    parameters: Vec<String>,
    body: Option<SchemaIndex>,
}

pub struct Contract {
    operations: Vec<Operation>,
    schemas: Schemas,
}

impl Contract {
    fn load(file: &str, add: fn(&mut Self, &Value)) -> Self {
        let mut contract = Self {
            operations: Vec::new(),
            schemas: Schemas::new(),
        };
        let path = format!("{}/../shared/{file}", env!("CARGO_MANIFEST_DIR"));
        if let Ok(bytes) = std::fs::read(path) {
            add(&mut contract, &serde_json::from_slice(&bytes).unwrap());
        }
        contract
    }

    fn add(&mut self, method: &str, template: &str, parameters: Vec<String>, body: Option<Value>) {
        let body = body.map(|schema| {
            let location = format!("urn:operation:{}", self.operations.len());
            let mut compiler = Compiler::new();
            compiler.set_default_draft(Draft::V4);
            compiler.add_resource(&location, schema).unwrap();
            compiler.compile(&location, &mut self.schemas).unwrap()
        });
        let template = template
            .trim_start_matches('/')
            .split('/')
            .map(str::to_owned)
            .collect();
        self.operations.push(Operation {
            method: method.to_uppercase(),
            template,
            parameters,
            body,
        });
    }

    /// Passes a request that the description does not cover.
    pub fn check(&self, request: &Request, path: &[&str]) -> Result<(), String> {
        let fits = |(template, segment): (&String, &&str)| match template.split_once('}') {
            Some((_, verb)) => segment.ends_with(verb),
            None => template == segment,
        };
        let Some(operation) = self.operations.iter().find(|operation| {
            operation.method == request.method
                && operation.template.len() == path.len()
                && operation.template.iter().zip(path).all(fits)
        }) else {
            return Ok(());
        };
        if let Some(name) = request
            .query
            .keys()
            .find(|name| !operation.parameters.contains(name))
        {
            return Err(format!("unknown parameter {name}"));
        }
        match operation.body {
            Some(schema) if !request.bytes.is_empty() => self
                .schemas
                .validate(&request.body, schema)
                .map_err(|error| format!("{error:#}")),
            _ => Ok(()),
        }
    }
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn add_openapi(contract: &mut Contract, document: &Value) {
    for (template, methods) in entries(&document["paths"]) {
        for (method, operation) in entries(methods) {
            let parameters = operation["parameters"].as_array().into_iter().flatten();
            let names = parameters.filter_map(|parameter| {
                Some(inline(parameter, document)["name"].as_str()?.to_owned())
            });
            let body = operation.pointer("/requestBody/content/application~1json/schema");
            contract.add(
                method,
                template,
                names.collect(),
                body.map(|schema| inline(schema, document)),
            );
        }
    }
}

/// Replaces each reference by what it names.
fn inline(value: &Value, document: &Value) -> Value {
    if let Some(pointer) = value["$ref"].as_str() {
        return inline(document.pointer(&pointer[1..]).unwrap(), document);
    }
    match value {
        Value::Array(items) => items.iter().map(|item| inline(item, document)).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| (key, inline(field, document)))
            .collect(),
        other => other.clone(),
    }
}

fn add_discovery(contract: &mut Contract, resource: &Value, document: &Value) {
    for (name, resource) in entries(&resource["resources"]) {
        for (action, method) in entries(&resource["methods"]) {
            if matches!(name.as_str(), "builds" | "triggers")
                && !matches!(action.as_str(), "create" | "patch" | "webhook")
            {
                let parameters = entries(&method["parameters"])
                    .map(|(name, _)| name.clone())
                    .collect();
                let body = method.get("request").map(|schema| strict(schema, document));
                contract.add(
                    method["httpMethod"].as_str().unwrap(),
                    method["flatPath"].as_str().unwrap(),
                    parameters,
                    body,
                );
            }
        }
        add_discovery(contract, resource, document);
    }
}

/// A discovery schema as JSON Schema. Google refuses fields that it does not know.
fn strict(schema: &Value, document: &Value) -> Value {
    if let Some(name) = schema["$ref"].as_str() {
        return strict(&document["schemas"][name], document);
    }
    let mut converted: Value = entries(schema)
        .filter(|(key, _)| *key == "type" || *key == "enum")
        .map(|(key, value)| (key, value.clone()))
        .collect();
    if schema["type"] == "object" {
        converted["properties"] = entries(&schema["properties"])
            .map(|(key, field)| (key, strict(field, document)))
            .collect();
        converted["additionalProperties"] = schema
            .get("additionalProperties")
            .map_or(json!(false), |values| strict(values, document));
    }
    converted
}
