//! Checks requests against GitHub's OpenAPI description and Cloud Build's discovery document.
//! The replies about GitHub Actions are checked too.

use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use boon::{Compiler, Draft, SchemaIndex, Schemas};
use serde::Deserialize;
use serde_json::Value;

use super::http::{Handled, Reply, Request};
use super::published;

pub static GITHUB: LazyLock<ApiDescription> =
    LazyLock::new(|| ApiDescription::github(&published::cache_folder()));
pub static CLOUD_BUILD: LazyLock<ApiDescription> =
    LazyLock::new(|| ApiDescription::cloud_build(&published::cache_folder()));

pub struct ApiDescription {
    operations: Vec<Operation>,
    /// The status with which this API refuses an invalid request.
    invalid_status: u16,
}

#[derive(Deserialize)]
struct Operation {
    method: String,
    /// A template, such as `repos/{owner}/{repo}` or `builds/{id}:retry`.
    path: String,
    /// The names of its query parameters.
    query: Vec<String>,
    /// The JSON Schema of its request body.
    body: Option<Value>,
    /// The JSON Schema of its reply, where the simulator is held to that.
    reply: Option<Value>,
    /// GitHub has over a thousand operations, so each schema is compiled when it is first needed.
    #[serde(skip)]
    compiled_body: OnceLock<CompiledSchema>,
    #[serde(skip)]
    compiled_reply: OnceLock<CompiledSchema>,
}

struct CompiledSchema {
    schemas: Schemas,
    index: SchemaIndex,
}

impl ApiDescription {
    pub fn github(folder: &Path) -> Self {
        Self {
            operations: published::read(folder, "github-api.json"),
            invalid_status: 422,
        }
    }

    pub fn cloud_build(folder: &Path) -> Self {
        Self {
            operations: published::read(folder, "cloud-build-api.json"),
            invalid_status: 400,
        }
    }

    /// Refuses a request whose endpoint, query parameters or body the description does not allow.
    pub fn check(&self, request: &Request, path: &[&str]) -> Handled<()> {
        let Some(operation) = self.operation(request, path) else {
            return Err(Reply::violation(
                404,
                "the published description has no such endpoint",
            ));
        };
        operation
            .check(request)
            .map_err(|problem| Reply::violation(self.invalid_status, &problem))
    }

    /// Refuses a reply of the simulator's own that the description does not allow.
    pub fn check_reply(&self, request: &Request, path: &[&str], reply: &Reply) -> Handled<()> {
        let Some(operation) = self.operation(request, path) else {
            return Ok(());
        };
        let (Some(schema), 200) = (&operation.reply, reply.status) else {
            return Ok(());
        };
        let compiled = operation.compiled_reply.get_or_init(|| compile(schema));
        let body: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        let checked = compiled.schemas.validate(&body, compiled.index);
        checked.map_err(|error| Reply::violation(500, &format!("the simulator's reply: {error:#}")))
    }

    /// Where several templates match, the one with the fewest placeholders is meant.
    fn operation(&self, request: &Request, path: &[&str]) -> Option<&Operation> {
        self.operations
            .iter()
            .filter(|operation| operation.method == request.method && operation.matches(path))
            .min_by_key(|operation| operation.path.matches('{').count())
    }
}

impl Operation {
    fn matches(&self, path: &[&str]) -> bool {
        let templates: Vec<&str> = self.path.split('/').collect();
        if templates.len() != path.len() {
            return false;
        }
        std::iter::zip(templates, path).all(|(template, segment)| match template.split_once('}') {
            Some((_placeholder, suffix)) => segment.ends_with(suffix),
            None => template == *segment,
        })
    }

    fn check(&self, request: &Request) -> Result<(), String> {
        for name in request.query.keys() {
            if !self.query.contains(name) {
                return Err(format!("unknown parameter {name}"));
            }
        }
        let Some(schema) = &self.body else {
            return Ok(());
        };
        if request.bytes.is_empty() {
            return Ok(());
        }
        let compiled = self.compiled_body.get_or_init(|| compile(schema));
        compiled
            .schemas
            .validate(&request.body, compiled.index)
            .map_err(|error| format!("{error:#}"))
    }
}

fn compile(schema: &Value) -> CompiledSchema {
    const LOCATION: &str = "urn:request:body";
    let mut schemas = Schemas::new();
    let mut compiler = Compiler::new();
    compiler.set_default_draft(Draft::V4);
    compiler.add_resource(LOCATION, schema.clone()).unwrap();
    let index = compiler.compile(LOCATION, &mut schemas).unwrap();
    CompiledSchema { schemas, index }
}
