//! From a chart in a tree to its parsed manifests.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::cache::Cache;
use super::dependencies::{self, Remote};
use super::diagnosis::explain;
use super::dormant::Dormant;
use super::fence::{Ended, Limits};
use super::files::{Files, join, resolve};
use super::helm::Helm;
use super::parse::{Lines, Reader, Verbatim};
use super::template::Template;
use super::{Document, Failure, Manifests};
use crate::checker::source::{Location, Tree};

/// Helm's own default differs from one build of it to the next.
const DEFAULT_KUBE_VERSION: &str = "1.34.0";

/// How a chart is installed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Release {
    pub name: String,
    pub namespace: String,
    pub values: Vec<Document>,
    pub set: Vec<String>,
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Rendered {
    pub manifests: Manifests,
    pub omitted: Vec<Omitted>,
    pub dormant: Dormant,
    /// Each file in `crds/` that cannot be read, and why. The rest of the chart does not depend on them.
    pub unread: Vec<(String, String)>,
}

/// A dependency that the chart was rendered without.
#[derive(Debug, Serialize, Deserialize)]
pub struct Omitted {
    pub name: String,
    pub why: String,
    /// Another try may get it.
    pub may_pass: bool,
}

pub struct Renderer {
    cache: Cache,
    limits: Limits,
}

impl Renderer {
    pub fn new(cache_dir: Option<PathBuf>) -> Self {
        Self {
            cache: Cache::new(cache_dir),
            limits: Limits::default(),
        }
    }

    pub fn helm_major_version(&self) -> Result<u32> {
        Helm::find(self.limits)?.major_version()
    }

    /// An error that is a `Failure` is the chart's fault; any other is this machine's.
    pub fn render(
        &self,
        tree: &Tree,
        chart: &str,
        release: &Release,
        allowed: &[String],
    ) -> Result<Arc<Rendered>> {
        let directory = resolve(tree, chart)?;
        let declaration = join(&directory, "Chart.yaml");
        if tree.entry(&declaration).is_none() {
            return Err(Failure::in_file(
                chart,
                "this is not a chart's directory: it has no Chart.yaml",
            )
            .into());
        }
        let mut files = Files::default();
        files.add_directory(tree, &directory, "")?;
        let remotes = dependencies::add_local(&mut files, tree, &directory)?;

        let helm = Helm::find(self.limits)?;
        let mut digest = Sha256::new();
        digest.update(format!(
            "{} {} {release:?} {allowed:?}",
            *OWN_IDENTITY, helm.identity
        ));
        files.hash_into(&mut digest);
        self.cache.get_or_render(&hex::encode(digest.finalize()), || {
            let omitted = add_remote(&helm, &mut files, &remotes, allowed)?;
            let mut failure = match template(&helm, &files, release)? {
                Ended::Succeeded(output) => {
                    let output = String::from_utf8_lossy(&output);
                    let (manifests, unread) = read_output(&output, &files, &declaration, &release.namespace)?;
                    return Ok(Rendered { dormant: Dormant::find(&files, &manifests), manifests, omitted, unread });
                }
                Ended::Failed(errors) => explain(&errors, &files, &declaration, release),
                Ended::Stopped(cap) => Failure::in_file(
                    &declaration,
                    format!("the chart does not render: helm {cap} and was stopped. Look for a loop that does not end"),
                ),
            };
            for Omitted { name, why, .. } in &omitted {
                failure.message += &format!("\nThe dependency `{name}` was left out: {why}");
            }
            Err(failure.into())
        })
    }
}

/// Another build of this program may parse a render differently.
static OWN_IDENTITY: LazyLock<String> = LazyLock::new(|| {
    let file = std::env::current_exe()
        .and_then(|path| path.metadata())
        .ok();
    format!(
        "{} {:?}",
        env!("CARGO_PKG_VERSION"),
        file.map(|file| (file.len(), file.modified().ok()))
    )
});

fn add_remote(
    helm: &Helm,
    files: &mut Files,
    remotes: &[Remote],
    allowed: &[String],
) -> Result<Vec<Omitted>> {
    let mut omitted = Vec::new();
    for remote in remotes {
        let (repository, may_pass) = (&remote.repository, remote.is_allowed(allowed));
        let why = match may_pass.then(|| remote.fetch(helm, files)).transpose()? {
            Some(Ok(())) => continue,
            Some(Err(why)) => format!("it could not be fetched from `{repository}`: {why}"),
            None => format!(
                "it is not in `charts/`, and `{repository}` is not an allowed repository. \
                 Run `helm dependency build` first, or allow that repository"
            ),
        };
        remote.stand_in(files)?;
        omitted.push(Omitted {
            name: remote.name.clone(),
            why,
            may_pass,
        });
    }
    Ok(omitted)
}

fn template(helm: &Helm, files: &Files, release: &Release) -> Result<Ended> {
    let scratch = tempfile::tempdir().context("cannot make a temporary directory")?;
    files
        .write_to(&scratch.path().join("chart"))
        .context("cannot copy the chart")?;
    let mut args = ["template", "--skip-schema-validation", "--include-crds"]
        .map(str::to_owned)
        .to_vec();
    args.push(format!("--namespace={}", release.namespace));
    args.push(format!(
        "--kube-version={}",
        release
            .kube_version
            .as_deref()
            .unwrap_or(DEFAULT_KUBE_VERSION)
    ));
    args.extend(
        release
            .api_versions
            .iter()
            .map(|version| format!("--api-versions={version}")),
    );
    for (index, values) in release.values.iter().enumerate() {
        std::fs::write(scratch.path().join(values_file(index)), &values.text)?;
        args.push(format!("--values={}", values_file(index)));
    }
    args.extend(release.set.iter().map(|pair| format!("--set={pair}")));
    args.extend(["--", &release.name, "./chart"].map(str::to_owned));
    if args.iter().any(|arg| arg.contains('\0'))
        || args.iter().map(String::len).sum::<usize>() > 100_000
    {
        return Err(Failure::new(
            "the settings for helm hold a NUL, or more than 100 kB; use a values file",
        )
        .into());
    }
    helm.run_offline(scratch.path(), &args)
}

/// What helm is told that the values at `index` are called.
pub fn values_file(index: usize) -> String {
    format!("values-{index}.yaml")
}

/// Helm heads each object with the name of its template.
fn read_output(
    output: &str,
    files: &Files,
    declaration: &str,
    namespace: &str,
) -> Result<(Manifests, Vec<(String, String)>), Failure> {
    let mut reader = Reader::new(namespace);
    let mut unread = Vec::new();
    let mut templates = HashMap::new();
    let output = output.strip_prefix("---\n# Source: ").unwrap_or(output);
    for part in output.split("\n---\n# Source: ") {
        let Some((name, text)) = part.split_once('\n') else {
            continue;
        };
        let (file, template) = templates
            .entry(name)
            .or_insert_with(|| (files.named_by_helm(name), None));
        let path = file.map_or(declaration, |file| &file.source);
        let from_crds = name.contains("crds/") && !name.contains("/templates/");
        let lines: &mut dyn Lines = match file {
            Some(_) if from_crds => &mut Verbatim,
            _ => template.get_or_insert_with(|| {
                Template::new(&file.map(|file| file.text()).unwrap_or_default())
            }),
        };
        let known = reader.objects().len();
        if let Err(invalid) = reader.read(text, path, lines) {
            let location = Location {
                path: path.to_owned(),
                line: lines.source_of(invalid.line),
            };
            if !from_crds {
                return Err(Failure::at(
                    location,
                    format!("cannot read what this renders: {}", invalid.why),
                ));
            }
            unread.push((
                location.to_string(),
                format!("it is not YAML that helm can install: {}", invalid.why),
            ));
        }
        reader.objects()[known..]
            .iter_mut()
            .for_each(|object| object.from_crds = from_crds);
    }
    Ok((reader.finish(), unread))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn render(renderer: &Renderer, template: &str) -> Result<Arc<Rendered>> {
        let root = tempfile::tempdir()?;
        std::fs::create_dir(root.path().join("templates"))?;
        std::fs::write(
            root.path().join("Chart.yaml"),
            "apiVersion: v2\nname: app\nversion: 1.0.0",
        )?;
        std::fs::write(root.path().join("templates/a.yaml"), template)?;
        let release = Release {
            name: "app".into(),
            namespace: "default".into(),
            ..Release::default()
        };
        renderer.render(&Tree::of_directory(root.path())?, ".", &release, &[])
    }

    fn stopped_by(limits: Limits, template: &str) -> String {
        let error = render(
            &Renderer {
                limits,
                ..Renderer::new(None)
            },
            template,
        )
        .unwrap_err();
        error.downcast::<Failure>().unwrap().message
    }

    #[test]
    fn a_chart_that_loops_or_floods_is_stopped_at_each_cap() {
        let endless = "{{ $n := until 9999 }}{{ range $n }}{{ range $n }}{{ range $n }}{{ end }}{{ end }}{{ end }}";
        let message = stopped_by(
            Limits {
                cpu_seconds: 1,
                ..Limits::default()
            },
            endless,
        );
        assert!(
            message.contains("helm used more than 1 s of processor time and was stopped"),
            "{message}"
        );
        let message = stopped_by(
            Limits {
                wall_time: Duration::from_secs(1),
                ..Limits::default()
            },
            endless,
        );
        assert!(message.contains("helm ran for more than 1 s"), "{message}");
        let message = stopped_by(
            Limits {
                output_bytes: 1 << 20,
                ..Limits::default()
            },
            "a: {{ repeat 2000000 \"x\" }}",
        );
        assert!(message.contains("helm wrote more than 1 MiB"), "{message}");
    }

    #[test]
    fn a_stored_render_is_reused_and_holds_nothing_secret() {
        let template = "\
{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: hidden-1}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: r{{ randAlpha 9 }}}, data: {a: '-----BEGIN PRIVATE KEY----- hidden-2'}}
---
apiVersion: v1
kind: Pod
metadata: {name: a}
spec: {containers: [{args: [--token=hidden-3, --password, hidden-4], env: [{name: API_KEY, value: hidden-5}]}]}";
        let cache = tempfile::tempdir().unwrap();
        let random_name = || {
            let rendered = render(&Renderer::new(Some(cache.path().into())), template).unwrap();
            rendered.manifests.config_maps[0].name.clone()
        };
        assert_eq!(random_name(), random_name());
        let stored = std::fs::read_to_string(
            cache
                .path()
                .read_dir()
                .unwrap()
                .next()
                .unwrap()
                .unwrap()
                .path(),
        )
        .unwrap();
        assert!(
            stored.contains("API_KEY") && !stored.contains("hidden"),
            "{stored}"
        );
    }
}
