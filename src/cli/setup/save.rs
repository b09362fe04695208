//! Saves a new App: its secrets in files that only their owner can read, and the rest in the config.

use std::fs::{self, DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::service::github::registration::NewApp;

/// The directory beside the config. The files in `deploy/` mount the secrets under this name too.
const DIRECTORY: &str = "secrets";
const KEYS: [&str; 3] = ["private_key", "webhook_secret", "client_secret"];

#[derive(Clone)]
pub struct Destination {
    config: PathBuf,
    pub secrets_dir: PathBuf,
}

impl Destination {
    pub fn prepare(config: &Path) -> Result<Self> {
        let secrets = config.with_file_name(DIRECTORY);
        let unwritable = || format!("cannot write to {}", secrets.display());
        if !secrets.is_dir() {
            DirBuilder::new()
                .mode(0o700)
                .create(&secrets)
                .with_context(unwritable)?;
        }
        tempfile::tempfile_in(&secrets).with_context(unwritable)?;
        for path in KEYS.map(|key| secrets.join(key)) {
            ensure!(
                path.symlink_metadata().is_err(),
                "{} exists; move it away first",
                path.display()
            );
        }
        // The config is often inside a git clone.
        let ignore = secrets.join(".gitignore");
        if !ignore.exists() {
            fs::write(ignore, "*\n").with_context(unwritable)?;
        }
        Ok(Self {
            config: config.to_owned(),
            secrets_dir: secrets,
        })
    }

    pub fn save_secrets(&self, app: &NewApp) -> Result<()> {
        let secrets = [&app.pem, &app.webhook_secret, &app.client_secret];
        for (key, secret) in KEYS.into_iter().zip(secrets) {
            let path = self.secrets_dir.join(key);
            write_private_file(&path, secret.expose()).with_context(|| {
                format!(
                    "cannot write {}; delete the App at {} and start again",
                    path.display(),
                    app.html_url
                )
            })?;
        }
        Ok(())
    }

    /// Adds lines and changes none, so that the file keeps its comments.
    pub fn add_to_config(&self, app: &NewApp) -> Result<()> {
        let path = self.config.canonicalize()?;
        let text = with_github_settings(&fs::read_to_string(&path)?, &config_lines(app))?;
        let mut file = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
        file.as_file()
            .set_permissions(path.metadata()?.permissions())?;
        file.write_all(text.as_bytes())?;
        file.persist(path)?;
        Ok(())
    }
}

fn write_private_file(path: &Path, text: &str) -> std::io::Result<()> {
    let mut file = File::options()
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(path)?;
    file.write_all(text.as_bytes())?;
    file.sync_all()
}

/// The lines that belong under `[github]`.
pub fn config_lines(app: &NewApp) -> String {
    let files = KEYS
        .map(|key| format!("{key}_file = \"{DIRECTORY}/{key}\"\n"))
        .concat();
    format!(
        "app_id = {}\nclient_id = {}\n{files}",
        app.id,
        toml::Value::from(app.client_id.as_str())
    )
}

fn with_github_settings(config: &str, settings: &str) -> Result<String> {
    let mut lines: Vec<_> = config.split_inclusive('\n').collect();
    let is_header = |line: &&str| {
        line.split('#')
            .next()
            .is_some_and(|code| code.trim() == "[github]")
    };
    match lines.iter().position(is_header) {
        Some(header) if lines[header].ends_with('\n') => lines.insert(header + 1, settings),
        Some(_) => lines.extend(["\n", settings]),
        None => lines.extend(["\n[github]\n", settings]),
    }
    let text = lines.concat();
    let table: toml::Table = crate::toml_file::parse("with the App added", &text)?;
    ensure!(
        table
            .get("github")
            .is_some_and(|github| github.get("app_id").is_some()),
        "cannot find its [github] section"
    );
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds_to_the_github_section_or_creates_it() {
        let add = |config| with_github_settings(config, "app_id = 1\n").ok();
        assert_eq!(
            add("[github] # ours\na = 2\n").unwrap(),
            "[github] # ours\napp_id = 1\na = 2\n"
        );
        assert_eq!(add("[github]").unwrap(), "[github]\napp_id = 1\n");
        assert_eq!(add("a = 2\n").unwrap(), "a = 2\n\n[github]\napp_id = 1\n");
        assert_eq!(add("github = { a = 2 }\n"), None);
        assert_eq!(add("template = '''\n[github]\n'''\n"), None);
    }
}
