//! Renders a kustomization: copies it, runs kustomize on the copy and parses the output.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Context;
use sha2::{Digest, Sha256};

use super::copy::Sources;
use super::program::{Kustomize, NOT_INSTALLED};
use super::schemas::without_schemas;
use super::{Kustomization, origins};
use crate::checker::package::error::{Error, Failure};
use crate::checker::package::fence::Exit;
use crate::checker::package::install::Install;
use crate::checker::package::namespace::parse_in_own_namespace;
use crate::checker::package::objects::{Document, parse};
use crate::checker::package::rendered::Rendered;
use crate::checker::package::renderer::RenderRequest;

const MAX_ERROR_CHARS: usize = 600;

pub fn render(
    kustomization: &Kustomization,
    request: &RenderRequest<'_>,
) -> Result<Arc<Rendered>, Error> {
    let RenderRequest {
        renderer, install, ..
    } = *request;
    let sources = Sources::read(request.files.tree, kustomization.directory())?;
    let Some(kustomize) = Kustomize::find(renderer.limits)? else {
        return Err(Failure::in_file(&sources.main_file, NOT_INSTALLED).into());
    };
    let mut inputs = Sha256::new();
    inputs.update(format!("{} {install:?}", kustomize.tool.identity));
    sources.hash_into(&mut inputs);
    renderer.cache.get_or_render(inputs, || {
        let output = build(&kustomize, &sources)?;
        Ok(parse_output(output, &sources, install)?)
    })
}

fn build(kustomize: &Kustomize, sources: &Sources) -> Result<String, Error> {
    let mut shortened = BTreeMap::new();
    for path in &sources.resources {
        if let Some(text) = without_schemas(&sources.files[path]) {
            shortened.insert(path.clone(), text);
        }
    }
    let mut exit = build_copy(kustomize, sources, &shortened)?;
    // A patch may refer to a part of a schema.
    if matches!(exit, Exit::Error(_)) && !shortened.is_empty() {
        exit = build_copy(kustomize, sources, &BTreeMap::new())?;
    }
    let why = match exit {
        Exit::Success(output) => return Ok(String::from_utf8_lossy(&output).into_owned()),
        Exit::Error(errors) => errors,
        Exit::OverLimit(limit) => format!("kustomize {limit} and was stopped"),
    };
    let message = format!("the kustomization does not render: {why}");
    Err(Failure::in_file(&sources.main_file, message).into())
}

fn build_copy(
    kustomize: &Kustomize,
    sources: &Sources,
    replacements: &BTreeMap<String, String>,
) -> anyhow::Result<Exit> {
    let cannot_copy = "cannot make a copy of the kustomization";
    let copy = tempfile::tempdir().context(cannot_copy)?;
    let root = copy.path().canonicalize().context(cannot_copy)?;
    sources.write_to(&root, replacements).context(cannot_copy)?;
    Ok(match kustomize.build(&root, &sources.directory)? {
        Exit::Error(errors) => Exit::Error(summarise(
            &errors.replace(&format!("{}/", root.display()), ""),
        )),
        other => other,
    })
}

/// Kustomize warns of old fields first, and ends a long chain of causes with the one that matters.
fn summarise(errors: &str) -> String {
    let lines: Vec<_> = errors
        .lines()
        .filter(|line| !line.starts_with("# Warning"))
        .collect();
    let text = lines.join("\n");
    let text = text.trim().trim_start_matches("Error: ");
    let excess = text.chars().count().saturating_sub(MAX_ERROR_CHARS);
    if excess == 0 {
        return text.to_owned();
    }
    format!("…{}", text.chars().skip(excess).collect::<String>())
}

fn parse_output(text: String, sources: &Sources, install: &Install) -> Result<Rendered, Failure> {
    let output = [Document {
        name: sources.main_file.clone(),
        text,
    }];
    // A line of the output means nothing to the user.
    let mut rendered = parse_in_own_namespace(install, |namespace| parse(&output, namespace))
        .map_err(|failure| Failure::in_file(&sources.main_file, failure.message))?;
    if rendered.manifests.objects.is_empty() {
        let why = "this holds no Kubernetes objects";
        return Err(Failure::in_file(&sources.main_file, why));
    }
    origins::point_at_sources(&mut rendered.manifests, &output[0].text, sources);
    Ok(rendered)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checker::package::fence::Limits;
    use crate::checker::package::files::FileSource;
    use crate::checker::package::renderer::Renderer;
    use crate::checker::source::Tree;

    #[test]
    fn a_kustomization_that_floods_its_output_is_stopped() {
        let root = tempfile::tempdir().unwrap();
        let generators =
            "configMapGenerator: [{name: a, files: [large]}, {name: b, files: [large]}]";
        std::fs::write(root.path().join("kustomization.yaml"), generators).unwrap();
        std::fs::write(root.path().join("large"), "x".repeat(600_000)).unwrap();
        let renderer = Renderer {
            limits: Limits {
                output_bytes: 1 << 20,
                ..Limits::default()
            },
            ..Renderer::new(None)
        };
        let request = RenderRequest {
            renderer: &renderer,
            install: &Install::default(),
            files: FileSource {
                tree: &Tree::of_directory(root.path()).unwrap(),
                fallback: None,
            },
            allowed_repositories: &[],
        };
        let error = render(&Kustomization::at("."), &request).unwrap_err();
        let message = error.to_string();
        assert!(
            message.contains("kustomize wrote more than 1 MiB"),
            "{message}"
        );
    }
}
