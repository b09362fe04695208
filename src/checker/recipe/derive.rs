//! Derives the recipes of a revision, and remembers them for as long as a package stays the same.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::kustomize::KustomizeMethod;
use super::model::{Method, Recipe, Recipes};
use super::{helm, shell};
use crate::checker::check::{self, Input};
use crate::checker::package::{
    self, Chart, ChartTrials, FileSource, Kustomization, OverlayTrials, Package, RenderRequest,
    Renderer,
};

const MAX_PACKAGES: usize = 12;
const MAX_REMEMBERED: usize = 64;
/// No further render of a revision starts after this long.
const MAX_TIME: Duration = Duration::from_secs(90);

pub struct Deriver {
    renderer: Renderer,
    /// The newest comes last.
    remembered: Mutex<VecDeque<Remembered>>,
}

struct Remembered {
    /// A digest of all that the package is rendered from.
    inputs: String,
    recipe: Recipe,
}

impl Default for Deriver {
    fn default() -> Self {
        Self {
            renderer: Renderer::new(None),
            remembered: Mutex::default(),
        }
    }
}

impl Deriver {
    /// Blocks while the packages of `input.head` are rendered. An `Err` is a fault of this machine.
    pub fn derive(&self, input: &Input<'_>) -> Result<Recipes> {
        let recipes = self.of_packages(input)?;
        // A file that a damaged mirror has lost must not pass for a fault of the package.
        input.head.require_intact()?;
        Ok(recipes)
    }

    fn of_packages(&self, input: &Input<'_>) -> Result<Recipes> {
        let Ok(installs) = check::default_installs(input) else {
            return Ok(Recipes::none(
                "Bowsprit's settings in this commit are broken.",
            ));
        };
        let deadline = Instant::now() + MAX_TIME;
        let mut recipes = Recipes::default();
        for (index, target) in installs.iter().enumerate() {
            if index == MAX_PACKAGES || Instant::now() > deadline {
                let why = "This commit has too many packages to try them all.";
                recipes.problems.push(why.to_owned());
                break;
            }
            let name = target.package.name();
            let request = RenderRequest {
                renderer: &self.renderer,
                install: &target.install,
                files: FileSource {
                    tree: input.head,
                    fallback: None,
                },
                allowed_repositories: input.dependency_repositories,
            };
            let derived = match &target.package {
                Package::Helm(chart) => self.of_chart(chart, &request, deadline),
                Package::Kustomize(kustomization) => {
                    self.of_kustomization(kustomization, &request, deadline)
                }
                _ => continue,
            };
            match derived {
                Ok(Some(recipe)) => recipes.recipes.push(recipe),
                Ok(None) => {
                    let why = "A package's path or settings are not safe to paste into a shell.";
                    recipes.problems.push(why.to_owned());
                }
                Err(package::Error::Machine(error)) => return Err(error),
                Err(_) => recipes.problems.push(does_not_render(&name)),
            }
        }
        Ok(recipes)
    }

    /// `None` if the command would not be safe to paste.
    fn of_chart(
        &self,
        chart: &Chart,
        request: &RenderRequest<'_>,
        deadline: Instant,
    ) -> Result<Option<Recipe>, package::Error> {
        let Some(arguments) = helm::arguments(chart, request) else {
            return Ok(None);
        };
        let trials = ChartTrials::load(chart, request)?;
        let inputs = format!("{} {arguments:?}", trials.digest());
        let recipe = self.remembering(inputs, deadline, || {
            let proved = helm::derive(arguments, trials, deadline)?;
            Ok(Recipe {
                package: chart.name(),
                images: proved.images,
                method: Method::Helm(proved.method),
            })
        })?;
        Ok(Some(recipe))
    }

    /// `None` if the command would not be safe to paste.
    fn of_kustomization(
        &self,
        kustomization: &Kustomization,
        request: &RenderRequest<'_>,
        deadline: Instant,
    ) -> Result<Option<Recipe>, package::Error> {
        let Some(method) = KustomizeMethod::new(kustomization.directory(), request.install) else {
            return Ok(None);
        };
        let trials = OverlayTrials::load(kustomization, request)?;
        let inputs = format!("{} {method:?}", trials.digest());
        let recipe = self.remembering(inputs, deadline, || {
            let proved = method.derive(&trials)?;
            Ok(Recipe {
                package: kustomization.directory().to_owned(),
                images: proved.images,
                method: Method::Kustomize(proved.method),
            })
        })?;
        Ok(Some(recipe))
    }

    fn remembering(
        &self,
        inputs: String,
        deadline: Instant,
        derive: impl FnOnce() -> Result<Recipe, package::Error>,
    ) -> Result<Recipe, package::Error> {
        let lock = || {
            self.remembered
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        if let Some(known) = lock().iter().find(|known| known.inputs == inputs) {
            return Ok(known.recipe.clone());
        }
        let recipe = derive()?;
        // A later try on a less busy machine may prove more.
        if Instant::now() > deadline {
            return Ok(recipe);
        }
        let mut remembered = lock();
        if remembered.len() == MAX_REMEMBERED {
            remembered.pop_front();
        }
        remembered.push_back(Remembered {
            inputs,
            recipe: recipe.clone(),
        });
        Ok(recipe)
    }
}

fn does_not_render(package: &str) -> String {
    match shell::path(package) {
        Some(_) => format!("`{package}` does not render; `bowsprit check` says why."),
        None => "A package does not render; `bowsprit check` says why.".to_owned(),
    }
}
