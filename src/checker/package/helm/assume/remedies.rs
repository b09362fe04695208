//! Proposes what to assume next, given how helm refused.

use std::sync::LazyLock;

use regex::Regex;
use semver::Version;

use super::assumed::Assumed;
use super::filler::Filler;
use super::kube_version::{self, Constraint};
use super::references::{References, string_literals};
use super::refusal::{self, Refusal};
use super::templates::{PartId, Templates};
use super::values::{self, CiFile, Values};
use super::{Refused, clues};
use crate::checker::package::helm::chart_files::ChartFiles;
use crate::checker::package::helm::release::{DEFAULT_KUBE_VERSION, Release};
use crate::checker::package::objects::yaml;
use crate::checker::source::path::join;

const MAX_CANDIDATES: usize = 8;

/// As in `cert-manager.io/v1` or `policy/v1beta1/PodDisruptionBudget`.
static API_VERSION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[a-z][a-z0-9.-]{0,100}/v[0-9][a-z0-9]{0,20}(/[A-Z][A-Za-z0-9]{0,60})?")
        .expect("the pattern is valid")
});

pub struct Remedies<'a> {
    files: &'a ChartFiles,
    release: &'a Release,
    templates: Templates<'a>,
    ci_files: Vec<CiFile>,
}

impl<'a> Remedies<'a> {
    pub fn new(files: &'a ChartFiles, release: &'a Release) -> Self {
        Self {
            files,
            release,
            templates: Templates::read(files),
            ci_files: values::ci_files(files),
        }
    }

    pub fn whole_ci_files(&self) -> Vec<Assumed> {
        let mut all = Vec::new();
        for file in &self.ci_files {
            all.push(Assumed {
                ci_file: Some(file.name.clone()),
                kube_version: self.version_for_chart_yaml(),
                ..Assumed::default()
            });
        }
        all
    }

    /// Each adds something to `assumed`. The likeliest to help comes first.
    pub fn for_refusal(&self, assumed: &Assumed, refused: &Refused) -> Vec<Assumed> {
        if refusal::is_about_kube_version(&refused.errors) {
            return match self.version_for_chart_yaml() {
                Some(version) => vec![with_version(assumed, version)],
                None => Vec::new(),
            };
        }
        let Some(refusal) = Refusal::parse(&refused.errors) else {
            return Vec::new();
        };
        let Some(directory) = self.files.directory_named_by_helm(refusal.chart) else {
            return Vec::new();
        };
        let template = join(&directory, refusal.template);
        let at_line = clues::actions_at(&self.templates, &template, refusal.line);
        let clues = clues::find(&self.templates, &refusal, &at_line);
        let guards = self.guards_of(&clues);
        let values = Values::new(self.files, refusal.chart, self.release, &self.ci_files);

        let mut remedies = self.offer_apis(assumed, &guards, &refusal);
        remedies.extend(self.change_version(assumed, &guards));
        let filler = Filler {
            templates: &self.templates,
            values: &values,
        };
        let candidates = filler.candidates(&clues, &at_line, &refusal);
        let asked_at = refused.failure.location.as_ref();
        for mut remedy in filler.fill(assumed, &candidates, asked_at) {
            filler.fill_ahead(&mut remedy, &directory);
            remedies.push(remedy);
        }
        remedies
    }

    /// The text of the clues, of the conditions around them, and of all that those are computed from.
    fn guards_of(&self, clues: &[PartId]) -> Vec<&'a str> {
        let references = References::new(&self.templates);
        let mut guards = Vec::new();
        for clue in clues {
            for &id in [*clue].iter().chain(&self.templates.parts[*clue].enclosing) {
                for input in references.with_inputs(id) {
                    guards.push(self.templates.parts[input].text);
                }
            }
        }
        guards
    }

    fn offer_apis(
        &self,
        assumed: &Assumed,
        guards: &[&str],
        refusal: &Refusal<'_>,
    ) -> Vec<Assumed> {
        let mut texts = guards.to_vec();
        texts.retain(|guard| guard.contains("APIVersions"));
        if texts.is_empty() {
            return Vec::new();
        }
        texts.extend(guards);
        texts.push(refusal.message);

        let mut remedies = Vec::new();
        let mut all = assumed.clone();
        for found in texts.iter().flat_map(|text| API_VERSION.find_iter(text)) {
            let api = found.as_str().to_owned();
            let is_known =
                all.api_versions.contains(&api) || self.release.api_versions.contains(&api);
            if !is_known && remedies.len() < MAX_CANDIDATES {
                let mut one = assumed.clone();
                one.api_versions.push(api.clone());
                remedies.push(one);
                all.api_versions.push(api);
            }
        }
        // A guard may ask for several at once.
        if remedies.len() > 1 {
            remedies.insert(2, all);
        }
        remedies
    }

    /// The `kubeVersion` in `Chart.yaml`, which may be empty.
    fn supported_versions(&self) -> String {
        let Some(file) = self.files.get("Chart.yaml") else {
            return String::new();
        };
        match yaml::document(&file.text()) {
            Ok(chart) => chart.get("kubeVersion").string(),
            Err(_) => String::new(),
        }
    }

    /// `None` if the user chose the version.
    fn changeable_version(&self, assumed: &Assumed) -> Option<Version> {
        if self.release.kube_version.is_some() {
            return None;
        }
        let current = assumed.kube_version.as_deref();
        Version::parse(current.unwrap_or(DEFAULT_KUBE_VERSION)).ok()
    }

    /// `None` if the usual version will do, or no other.
    fn version_for_chart_yaml(&self) -> Option<String> {
        let current = self.changeable_version(&Assumed::default())?;
        let supported = self.supported_versions();
        let supported = Constraint::parse(&supported)?;
        if supported.allows(&current) {
            return None;
        }
        Some(
            kube_version::nearest(&current, supported, |version| supported.allows(version))?
                .to_string(),
        )
    }

    /// Finds versions for which a guard's `semverCompare` gives the other answer.
    fn change_version(&self, assumed: &Assumed, guards: &[&str]) -> Vec<Assumed> {
        let mut remedies = Vec::new();
        let Some(current) = self.changeable_version(assumed) else {
            return remedies;
        };
        if !guards.iter().any(|guard| guard.contains("KubeVersion")) {
            return remedies;
        }
        let supported = self.supported_versions();
        let supported = Constraint::parse(&supported);
        let comparisons = guards
            .iter()
            .filter(|guard| guard.contains("semverCompare"));
        let literals = comparisons.flat_map(|guard| string_literals(guard));
        for tested in literals.filter_map(Constraint::parse).take(MAX_CANDIDATES) {
            let is_wanted = |version: &Version| {
                tested.allows(version) != tested.allows(&current)
                    && supported.is_none_or(|range| range.allows(version))
            };
            if let Some(version) = kube_version::nearest(&current, tested, is_wanted) {
                remedies.push(with_version(assumed, version.to_string()));
            }
        }
        remedies
    }
}

fn with_version(assumed: &Assumed, version: String) -> Assumed {
    Assumed {
        kube_version: Some(version),
        ..assumed.clone()
    }
}
