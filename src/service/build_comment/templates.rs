//! Compiles and renders comment templates.

use anyhow::{Context, Result, anyhow, ensure};
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};

use super::Variables;
use super::validate::validate;
use crate::service::config::Config;

/// The default template's name, which shows in errors. A repository's template has the
/// repository's name.
const DEFAULT: &str = "the default template";

pub struct Templates {
    environment: Environment<'static>,
}

impl Templates {
    /// Compiles and tries each repository's template, so that a broken one stops start-up.
    pub fn new(config: &Config) -> Result<Self> {
        let mut templates = Self {
            environment: environment()?,
        };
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
        // The alternate format shows the template's faulty line.
        self.environment
            .add_template_owned(name.to_owned(), source.to_owned())
            .map_err(|error| anyhow!("{error:#}"))?;
        let template = self.environment.get_template(name)?;
        validate(&self.environment, &template, config)
    }

    /// Renders the template called `name`, or the default one if there is none of that name.
    pub fn try_render(&self, name: &str, variables: &Variables) -> Result<String> {
        let template = match self.environment.get_template(name) {
            Ok(template) => template,
            Err(_) => self.environment.get_template(DEFAULT)?,
        };
        let body = template
            .render(Serde(variables))
            .map_err(|error| anyhow!("{error:#}"))?;
        ensure!(
            !body.trim().is_empty(),
            "the template gives no text for this build, and a comment cannot be empty"
        );
        Ok(body)
    }

    /// Falls back to the default template if the repository's fails, so that no result is lost.
    pub fn render(&self, repository: &str, variables: &Variables) -> Result<String> {
        match self.try_render(repository, variables) {
            Ok(body) => Ok(body),
            Err(error) => {
                tracing::error!(%error, repository, "the comment template failed; using the default");
                self.try_render(DEFAULT, variables)
            }
        }
    }
}

fn environment() -> Result<Environment<'static>> {
    let mut environment = Environment::new();
    let syntax = minijinja::syntax::SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .build()?;
    environment.set_syntax(syntax);
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    // `Variables` holds nothing that still needs escaping.
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.add_filter("trim_suffix", |text: &str, suffix: &str| {
        text.strip_suffix(suffix).unwrap_or(text).to_owned()
    });
    environment.add_template(DEFAULT, include_str!("default.md.j2"))?;
    Ok(environment)
}
