//! What is kept of a commit's packages, so that a command can be made without rendering.
//!
//! Its JSON is only cached: a recipe that no longer parses is derived again.

use serde::{Deserialize, Serialize};

use super::helm::HelmMethod;
use super::images::PackageImage;
use super::kustomize::KustomizeMethod;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Recipes {
    pub(super) recipes: Vec<Recipe>,
    /// A sentence for each package that has no recipe.
    pub(super) problems: Vec<String>,
}

impl Recipes {
    /// For a commit that could not be read. `why` is a sentence.
    pub fn none(why: &str) -> Self {
        Self {
            recipes: Vec::new(),
            problems: vec![why.to_owned()],
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recipe {
    /// The package's directory, which is safe to show.
    pub package: String,
    pub images: Vec<PackageImage>,
    pub method: Method,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Method {
    Helm(HelmMethod),
    Kustomize(KustomizeMethod),
}
