//! Renders one copy of a chart again and again with other values, and returns helm's own output.

use std::cell::RefCell;
use std::path::Path;

use anyhow::Context;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::assume::{Assumed, Attempt, render_assuming};
use super::chart::Chart;
use super::dependencies;
use super::program::Helm;
use super::release::Release;
use super::render::{COPY, LoadedChart, load, render_once, run_template, write_copy};
use crate::checker::package::assumption::Assumption;
use crate::checker::package::error::{Error, Failure};
use crate::checker::package::fence::Exit;
use crate::checker::package::renderer::RenderRequest;
use crate::checker::source::path::{self, join};

/// A template that is added for one render, so that helm itself merges the values for us.
const VALUES_TEMPLATE: &str = "templates/bowsprit-values.yaml";
const VALUES_PREFIX: &str = "bowspritValues: ";

pub struct ChartTrials {
    helm: Helm,
    chart: LoadedChart,
    release: Release,
    allowed_repositories: Vec<String>,
    assumed: Assumed,
    /// `None` until the trials start.
    copy: Option<TempDir>,
}

/// The render with nothing changed.
pub struct FirstRender {
    pub output: String,
    /// The values of the chart, its subcharts and the user, merged.
    pub values: serde_json::Value,
    pub assumptions: Vec<Assumption>,
    /// Some dependencies could not be fetched, so their objects are missing.
    pub lacks_dependencies: bool,
    /// A fresh checkout does not have all the dependencies in `charts/`.
    pub needs_dependency_update: bool,
}

impl ChartTrials {
    /// Reads the chart. This renders nothing.
    pub fn load(chart: &Chart, request: &RenderRequest<'_>) -> Result<Self, Error> {
        let (install, files) = (request.install, request.files);
        let values = files.read_all(&install.values)?;
        Ok(Self {
            helm: Helm::find(request.renderer.limits)?,
            chart: load(chart, chart.tree(files.tree))?,
            release: Release::new(chart.release_name(install, files.tree), install, values),
            allowed_repositories: request.allowed_repositories.to_vec(),
            assumed: Assumed::default(),
            copy: None,
        })
    }

    /// Changes when the chart or its settings do.
    pub fn digest(&self) -> String {
        let mut digest = Sha256::new();
        digest.update(format!("{:?}", self.release));
        self.chart.files.hash_into(&mut digest);
        hex::encode(digest.finalize())
    }

    /// The text of the chart's own templates.
    pub fn templates(&self) -> Vec<String> {
        let files = self.chart.files.iter();
        let templates = files.filter(|(name, _)| name.starts_with("templates/"));
        templates
            .map(|(_, file)| file.text().into_owned())
            .collect()
    }

    pub fn start(&mut self) -> Result<FirstRender, Error> {
        let needs_dependency_update = self.has_dependencies_elsewhere();
        let LoadedChart { files, remote, .. } = &mut self.chart;
        let omitted =
            dependencies::add_remote(files, remote, &self.helm, &self.allowed_repositories)?;
        let copy = write_copy(&self.chart.files, &self.release);
        let copy = copy.context("cannot make a copy of the chart")?;
        let directory = copy.path().to_owned();
        self.copy = Some(copy);

        let mut assumptions = Vec::new();
        let mut output = self.render_with_values(&directory)?;
        if output.is_none() {
            assumptions = self.assume(&directory)?;
            output = self.render_with_values(&directory)?;
        }
        let output = output.ok_or_else(|| Failure::new("the chart does not render"))?;
        let (objects, values) = take_values(&output);
        Ok(FirstRender {
            output: objects,
            values,
            assumptions,
            lacks_dependencies: !omitted.is_empty(),
            needs_dependency_update,
        })
    }

    /// The arguments of `--set` that every render has.
    pub fn user_sets(&mut self) -> &mut Vec<String> {
        &mut self.release.set
    }

    /// Each of `set_strings` is `KEY=VALUE`. Returns `None` if the chart refuses them.
    pub fn render(&mut self, set_strings: Vec<String>) -> Result<Option<String>, Error> {
        let copy = self.copy.as_ref().context("the trials have not started")?;
        self.release.set_strings = set_strings;
        match run_template(&self.helm, copy.path(), &self.release, &self.assumed)? {
            Exit::Success(output) => Ok(Some(String::from_utf8_lossy(&output).into_owned())),
            Exit::Error(_) | Exit::OverLimit(_) => Ok(None),
        }
    }

    fn render_with_values(&mut self, directory: &Path) -> Result<Option<String>, Error> {
        let cannot_write = "cannot write to the copy of the chart";
        let chart = directory.join(COPY);
        std::fs::create_dir_all(chart.join("templates")).context(cannot_write)?;
        let template = format!("{VALUES_PREFIX}{{{{ toJson .Values }}}}\n");
        std::fs::write(chart.join(VALUES_TEMPLATE), template).context(cannot_write)?;
        let output = self.render(Vec::new());
        std::fs::remove_file(chart.join(VALUES_TEMPLATE)).context(cannot_write)?;
        output
    }

    /// Finds what the chart requires, as a check does, and uses it in every later render.
    fn assume(&mut self, directory: &Path) -> Result<Vec<Assumption>, Error> {
        let last_tried = RefCell::new(Assumed::default());
        let attempt = |assumed: &Assumed| -> Result<Attempt, Error> {
            last_tried.replace(assumed.clone());
            render_once(&self.helm, directory, &self.chart, &self.release, assumed)
        };
        let rendered = render_assuming(&self.chart.files, &self.release, &attempt)?;
        self.assumed = last_tried.into_inner();
        Ok(rendered.assumptions)
    }

    fn has_dependencies_elsewhere(&self) -> bool {
        let directory = path::directory(&self.chart.chart_yaml);
        let mut files = self.chart.files.iter();
        !self.chart.remote.is_empty()
            || files.any(|(name, file)| {
                name.ends_with("/Chart.yaml") && file.source != join(directory, name)
            })
    }
}

/// Splits helm's output into the chart's own objects and the values that our template printed.
fn take_values(output: &str) -> (String, serde_json::Value) {
    let mut objects = String::new();
    let mut values = serde_json::Value::Null;
    for line in output.split_inclusive('\n') {
        match line.strip_prefix(VALUES_PREFIX) {
            Some(json) => values = serde_json::from_str(json).unwrap_or_default(),
            None => objects.push_str(line),
        }
    }
    (objects, values)
}
