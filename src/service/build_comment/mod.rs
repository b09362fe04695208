//! The text of a build's comment, from a repository's template or ours.

mod diagnosis;
mod explanation;
mod facts;
mod validate;

use anyhow::{Context, Result, anyhow, ensure};
pub use diagnosis::Diagnosis;
pub use explanation::EXCERPT_HEADING;
pub use facts::{Facts, Place};
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};

use crate::service::config::Config;

const DEFAULT: &str = "the default template";

pub struct Templates(Environment<'static>);

impl Templates {
    /// Compiles and tries each repository's template, so that a broken one stops start-up.
    pub fn new(config: &Config) -> Result<Self> {
        let mut environment = Environment::new();
        let syntax = minijinja::syntax::SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .build()?;
        environment.set_syntax(syntax);
        environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        // `Facts` holds nothing that still needs escaping.
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.add_filter("trim_suffix", |text: &str, suffix: &str| {
            text.strip_suffix(suffix).unwrap_or(text).to_owned()
        });
        environment.add_template(DEFAULT, include_str!("default.md.j2"))?;
        let mut templates = Self(environment);
        for repository in &config.repositories {
            if let Some(source) = &repository.comment.template {
                let name = &repository.name;
                templates
                    .add(name, source, config)
                    .with_context(|| format!("the comment template of {name} is broken"))?;
            }
        }
        Ok(templates)
    }

    pub fn add(&mut self, name: &str, source: &str, config: &Config) -> Result<()> {
        self.0
            .add_template_owned(name.to_owned(), source.to_owned())
            .map_err(|error| anyhow!("{error:#}"))?;
        validate::validate(&self.0, &self.0.get_template(name)?, config)
    }

    /// With the template of this name, or else with ours.
    pub fn render_strictly(&self, name: &str, facts: &Facts) -> Result<String> {
        let template = self
            .0
            .get_template(name)
            .or_else(|_| self.0.get_template(DEFAULT))?;
        let body = template
            .render(Serde(facts))
            .map_err(|error| anyhow!("{error:#}"))?;
        ensure!(
            !body.trim().is_empty(),
            "the template gives no text for this build; every result needs some"
        );
        Ok(body)
    }

    /// A template that fails on this build gives way to ours: a result is never lost to it.
    pub fn render(&self, repository: &str, facts: &Facts) -> Result<String> {
        self.render_strictly(repository, facts).or_else(|error| {
            tracing::error!(%error, repository, "the comment template failed; using the default");
            self.render_strictly(DEFAULT, facts)
        })
    }
}
