//! Writes the `helm upgrade --install` command.

use serde::{Deserialize, Serialize};

use super::forms::Layout;
use crate::checker::package::{Assumption, Chart, File, RenderRequest};
use crate::checker::recipe::images::Replacements;
use crate::checker::recipe::shell;

const MAX_COMMAND_BYTES: usize = 4000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HelmMethod {
    /// The lines of the command that do not depend on the images. They are safe to paste.
    arguments: Vec<String>,
    /// The values without which the chart does not render, and which only its user knows.
    required: Vec<String>,
    layout: Layout,
}

/// The release, the chart and the settings, as lines of a command. `None` if they are not safe to paste.
pub fn arguments(chart: &Chart, request: &RenderRequest<'_>) -> Option<Vec<String>> {
    let install = request.install;
    let release = chart.release_name(install, request.files.tree);
    let namespace = &install.namespace;
    if !shell::is_plain_word(&release) || !shell::is_plain_word(namespace) {
        return None;
    }
    let mut lines = vec![format!("{release} {}", shell::path(&chart.name())?)];
    if namespace != "default" {
        lines.push(format!("--namespace {namespace} --create-namespace"));
    }
    for file in &install.values {
        let File::InRepository(path) = file else {
            return None;
        };
        lines.push(format!("--values {}", shell::path(path)?));
    }
    for pair in &install.set {
        lines.push(format!("--set {}", shell::quoted(pair)?));
    }
    Some(lines)
}

impl HelmMethod {
    pub(super) fn new(arguments: Vec<String>, assumptions: &[Assumption], layout: Layout) -> Self {
        let mut required = Vec::new();
        for assumption in assumptions {
            if assumption.kind.is_about_values() && shell::is_plain_word(&assumption.name) {
                required.push(assumption.name.clone());
            }
        }
        Self {
            arguments,
            required,
            layout,
        }
    }

    /// `None` if the chart's values cannot put these images in place.
    pub fn command(&self, replacements: &Replacements) -> Option<String> {
        let mut lines = self.arguments.clone();
        for setting in self.layout.solve(replacements)? {
            // A value may repeat part of an image that the chart names, which can be any text.
            let argument = setting.argument();
            if !shell::is_plain_word(&argument) {
                return None;
            }
            // With `--set`, a tag that is all digits would become a number.
            lines.push(format!("--set-string {argument}"));
        }
        let command = format!("helm upgrade --install {}", lines.join(" \\\n  "));
        (command.len() <= MAX_COMMAND_BYTES).then_some(command)
    }

    /// The required values that the command does not set.
    pub fn still_required(&self, replacements: &Replacements) -> Vec<&str> {
        let settings = self.layout.solve(replacements).unwrap_or_default();
        let is_unset = |key: &&str| settings.iter().all(|setting| setting.key != *key);
        self.required
            .iter()
            .map(String::as_str)
            .filter(is_unset)
            .collect()
    }
}
