//! Renders a chart: copies it, completes its dependencies, runs helm on the copy and parses the output.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Context;
use sha2::{Digest, Sha256};

use super::assume::{self, Assumed, Attempt, Refused, render_assuming};
use super::chart::Chart;
use super::chart_files::ChartFiles;
use super::dependencies::{self, Dependency};
use super::diagnosis::explain;
use super::output::parse_output;
use super::program::Helm;
use super::release::{AssumedFlags, Release};
use crate::checker::package::cache::Outcome;
use crate::checker::package::error::{Error, Failure};
use crate::checker::package::fence::Exit;
use crate::checker::package::files::resolve;
use crate::checker::package::rendered::{OmittedDependency, Rendered};
use crate::checker::package::renderer::RenderRequest;
use crate::checker::source::Tree;
use crate::checker::source::path::join;

/// The directory of the copy, under helm's working directory.
pub(super) const COPY: &str = "chart";
/// The file of assumed values, beside the copy.
const ASSUMED_VALUES: &str = "assumed.json";
const CORRECT_PATH: &str = "Correct `--chart`, or `path` in the settings";

/// A chart that has been read from its repository.
pub(super) struct LoadedChart {
    pub files: ChartFiles,
    /// The path of its `Chart.yaml`, where a failure with no better place is reported.
    pub chart_yaml: String,
    /// The dependencies that the repository does not have.
    pub remote: Vec<Dependency>,
}

pub fn render(chart: &Chart, request: &RenderRequest<'_>) -> Result<Arc<Rendered>, Error> {
    let RenderRequest {
        renderer,
        install,
        files,
        allowed_repositories,
    } = *request;
    let values = files
        .read_all(&install.values)
        .map_err(|failure| failure.with_advice("Correct `-f`, or `values` in the settings"))?;
    let release = Release::new(chart.release_name(install, files.tree), install, values);
    let mut loaded = load(chart, chart.tree(files.tree)).map_err(|mut failure| {
        if let Some(location) = &mut failure.location {
            location.path = chart.report_path(&location.path);
        }
        failure
    })?;
    let helm = Helm::find(renderer.limits)?;

    let mut inputs = Sha256::new();
    let identity = &helm.tool.identity;
    inputs.update(format!("{identity} {release:?} {allowed_repositories:?}"));
    loaded.files.hash_into(&mut inputs);
    renderer.cache.get_or_render(inputs, || {
        let omitted = dependencies::add_remote(
            &mut loaded.files,
            &loaded.remote,
            &helm,
            allowed_repositories,
        )?;
        run_helm(&helm, &loaded, &release, omitted)
    })
}

/// The chart's files, with its local dependencies.
pub(super) fn files_of(chart: &Chart, repository: &Tree) -> Result<ChartFiles, Failure> {
    Ok(load(chart, chart.tree(repository))?.files)
}

pub(super) fn load(chart: &Chart, tree: &Tree) -> Result<LoadedChart, Failure> {
    let directory =
        resolve(tree, chart.directory()).map_err(|failure| failure.with_advice(CORRECT_PATH))?;
    let chart_yaml = join(&directory, "Chart.yaml");
    if tree.entry(&chart_yaml).is_none() {
        let why = "this is not a chart's directory: it has no Chart.yaml";
        return Err(Failure::in_file(chart.directory(), why).with_advice(CORRECT_PATH));
    }
    let mut files = ChartFiles::default();
    files.add_directory(tree, &directory, "")?;
    let remote = dependencies::add_local(&mut files, tree, &directory)?;
    files.rename_sources(|path| chart.report_path(path));
    Ok(LoadedChart {
        files,
        chart_yaml: chart.report_path(&chart_yaml),
        remote,
    })
}

fn run_helm(
    helm: &Helm,
    chart: &LoadedChart,
    release: &Release,
    omitted: Vec<OmittedDependency>,
) -> Result<Outcome, Error> {
    let copy = write_copy(&chart.files, release).context("cannot make a copy of the chart")?;
    let started = Instant::now();
    let hit_limit = Cell::new(false);
    let attempt = |assumed: &Assumed| {
        let attempt = render_once(helm, copy.path(), chart, release, assumed)?;
        if matches!(attempt, Attempt::Stopped(_)) {
            hit_limit.set(true);
        }
        Ok(attempt)
    };
    match render_assuming(&chart.files, release, &attempt) {
        Ok(rendered) => Ok(Outcome::from(Rendered {
            omitted,
            ..rendered
        })),
        Err(Error::Package(mut failure)) => {
            for OmittedDependency { name, why, .. } in &omitted {
                failure.message += &format!("\nThe dependency `{name}` was left out: {why}");
            }
            // A busy machine or a failed download says nothing about the next try.
            let may_pass_later = hit_limit.get()
                || started.elapsed() >= assume::MAX_TIME
                || omitted.iter().any(|dependency| dependency.is_temporary);
            if may_pass_later {
                return Err(failure.into());
            }
            Ok(Outcome::Failed(failure))
        }
        Err(error) => Err(error),
    }
}

/// `directory` holds the copy of the chart.
pub(super) fn render_once(
    helm: &Helm,
    directory: &Path,
    chart: &LoadedChart,
    release: &Release,
    assumed: &Assumed,
) -> Result<Attempt, Error> {
    let LoadedChart {
        files, chart_yaml, ..
    } = chart;
    Ok(match run_template(helm, directory, release, assumed)? {
        Exit::Success(output) => {
            let output = String::from_utf8_lossy(&output);
            match parse_output(&output, files, chart_yaml, &release.namespace) {
                Ok(rendered) => Attempt::Rendered(Box::new(rendered)),
                Err(failure) => Attempt::Failed(failure),
            }
        }
        Exit::Error(errors) => Attempt::Refused(Refused {
            failure: explain(&errors, files, chart_yaml, release),
            errors,
        }),
        Exit::OverLimit(limit) => Attempt::Stopped(Failure::in_file(
            chart_yaml,
            format!(
                "the chart does not render: helm {limit} and was stopped. Look for a loop that does not end"
            ),
        )),
    })
}

pub(super) fn run_template(
    helm: &Helm,
    directory: &Path,
    release: &Release,
    assumed: &Assumed,
) -> Result<Exit, Error> {
    let mut flags = AssumedFlags {
        values_files: Vec::new(),
        api_versions: &assumed.api_versions,
        kube_version: assumed.kube_version.as_deref(),
    };
    if let Some(file) = &assumed.ci_file {
        flags.values_files.push(join(COPY, file));
    }
    if let Some(values) = assumed.values_file() {
        std::fs::write(directory.join(ASSUMED_VALUES), values)
            .context("cannot write the assumed values")?;
        flags.values_files.push(ASSUMED_VALUES.to_owned());
    }
    let args = release.template_arguments(COPY, &flags)?;
    Ok(helm.run_offline(directory, &args)?)
}

pub(super) fn write_copy(
    files: &ChartFiles,
    release: &Release,
) -> std::io::Result<tempfile::TempDir> {
    let directory = tempfile::tempdir()?;
    files.write_to(&directory.path().join(COPY))?;
    for values in &release.values {
        std::fs::write(directory.path().join(&values.copy), &values.original.text)?;
    }
    Ok(directory)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::checker::package::fence::Limits;
    use crate::checker::package::files::FileSource;
    use crate::checker::package::install::Install;
    use crate::checker::package::renderer::Renderer;

    fn render(renderer: &Renderer, template: &str) -> Result<Arc<Rendered>, Error> {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir(root.path().join("templates")).unwrap();
        let chart_yaml = "apiVersion: v2\nname: app\nversion: 1.0.0";
        std::fs::write(root.path().join("Chart.yaml"), chart_yaml).unwrap();
        std::fs::write(root.path().join("templates/a.yaml"), template).unwrap();
        let request = RenderRequest {
            renderer,
            install: &Install {
                namespace: "default".into(),
                ..Install::default()
            },
            files: FileSource {
                tree: &Tree::of_directory(root.path()).unwrap(),
                fallback: None,
            },
            allowed_repositories: &[],
        };
        super::render(&Chart::at("."), &request)
    }

    fn stopped_by(limits: Limits, template: &str) -> String {
        let renderer = Renderer {
            limits,
            ..Renderer::new(None)
        };
        match render(&renderer, template) {
            Err(Error::Package(failure)) => failure.message,
            other => panic!("expected a fault of the chart, got {other:?}"),
        }
    }

    #[test]
    fn a_chart_that_loops_or_floods_is_stopped_at_each_limit() {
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
    fn a_refusal_is_stored_but_a_limit_that_was_hit_is_not() {
        let cache = tempfile::tempdir().unwrap();
        let message = |template: &str| {
            let renderer = Renderer {
                limits: Limits {
                    output_bytes: 1 << 20,
                    ..Limits::default()
                },
                ..Renderer::new(Some(cache.path().into()))
            };
            render(&renderer, template).unwrap_err().to_string()
        };
        message("a: {{ repeat 2000000 \"x\" }}");
        assert_eq!(cache.path().read_dir().unwrap().count(), 0);
        let refuses = "{{ required \"give a\" .Values.a }}{{ fail (randAlpha 9) }}";
        assert_eq!(message(refuses), message(refuses));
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
        let file = cache.path().read_dir().unwrap().next().unwrap().unwrap();
        let stored = std::fs::read_to_string(file.path()).unwrap();
        assert!(
            stored.contains("API_KEY") && !stored.contains("hidden"),
            "{stored}"
        );
    }
}
