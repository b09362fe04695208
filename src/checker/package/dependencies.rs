//! Completes a chart with the dependencies that it does not carry.

use anyhow::Result;

use super::fence::Ended;
use super::files::{File, Files, join, resolve};
use super::helm::Helm;
use super::{Failure, yaml};
use crate::checker::source::{Location, Tree};

const MAX_DEPTH: usize = 5;
const MAX_REMOTE: usize = 20;

/// A dependency that is neither in the chart nor elsewhere in the repository.
pub struct Remote {
    pub name: String,
    pub version: String,
    pub repository: String,
    /// The directory, within the copy, of the chart that declares it.
    parent: String,
}

/// Copies in the `file://` dependencies of the chart at `source`, and returns the remote ones.
pub fn add_local(files: &mut Files, tree: &Tree, source: &str) -> Result<Vec<Remote>, Failure> {
    let mut remotes = Vec::new();
    let mut charts = vec![(source.to_owned(), String::new(), 0)];
    while let Some((source, parent, depth)) = charts.pop() {
        for dependency in declared(files, &parent)? {
            if is_carried(files, &dependency) {
                continue;
            }
            let declaration = join(&source, "Chart.yaml");
            if !is_plain_name(&dependency.name) {
                return Err(Failure::in_file(
                    &declaration,
                    format!("`{}` is no chart's name", dependency.name),
                ));
            }
            let Some(relative) = dependency.repository.strip_prefix("file://") else {
                remotes.push(dependency);
                continue;
            };
            if depth == MAX_DEPTH {
                return Err(Failure::in_file(
                    &declaration,
                    format!("dependencies nest over {MAX_DEPTH} deep"),
                ));
            }
            let path = if relative.starts_with('/') {
                relative.to_owned()
            } else {
                join(&source, relative)
            };
            let found = resolve(tree, &path).map_err(|failure| {
                Failure::in_file(
                    &declaration,
                    format!("dependency `{}`: {failure}", dependency.name),
                )
            })?;
            let place = join(&parent, &format!("charts/{}", dependency.name));
            files.add_directory(tree, &found, &place)?;
            charts.push((found, place, depth + 1));
        }
    }
    if remotes.len() > MAX_REMOTE {
        return Err(Failure::in_file(
            source,
            format!("the chart has over {MAX_REMOTE} remote dependencies"),
        ));
    }
    Ok(remotes)
}

fn declared(files: &Files, parent: &str) -> Result<Vec<Remote>, Failure> {
    let mut all: Vec<Remote> = Vec::new();
    for name in [
        "Chart.yaml",
        "requirements.yaml",
        "Chart.lock",
        "requirements.lock",
    ] {
        let Some(file) = files.get(&join(parent, name)) else {
            continue;
        };
        let text = file.text();
        let document = yaml::document(&text).map_err(|invalid| {
            Failure::at(
                Location::new(&file.source, invalid.line),
                format!("this is not YAML: {}", invalid.why),
            )
        })?;
        for entry in document.get("dependencies").items() {
            let [chart, version, repository] =
                ["name", "version", "repository"].map(|key| entry.get(key).string());
            match all.iter_mut().find(|known| known.name == chart) {
                Some(known) if name.ends_with(".lock") => known.version = version,
                None if name.ends_with(".yaml") => {
                    all.push(Remote {
                        name: chart,
                        version,
                        repository,
                        parent: parent.to_owned(),
                    });
                }
                _ => {}
            }
        }
    }
    Ok(all)
}

fn is_carried(files: &Files, dependency: &Remote) -> bool {
    let archive = join(&dependency.parent, &format!("charts/{}", dependency.name));
    let is_its_archive = |path: &str| {
        path.strip_prefix(&archive)
            .and_then(|rest| rest.strip_suffix(".tgz"))
            .is_some_and(|version| {
                version.is_empty()
                    || version
                        .trim_start_matches(['-', 'v'])
                        .starts_with(|c: char| c.is_ascii_digit())
            })
    };
    files.iter().any(|(path, _)| is_its_archive(path))
        || files
            .subcharts(&dependency.parent)
            .iter()
            .any(|(_, name)| *name == dependency.name)
}

fn is_plain_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

impl Remote {
    /// Whether its repository is one of `prefixes` or lies under one.
    pub fn is_allowed(&self, prefixes: &[String]) -> bool {
        let url = &self.repository;
        !url.contains("..")
            && !url.contains(['%', '\\', '@', '?', '#'])
            && prefixes.iter().any(|prefix| {
                url.strip_prefix(prefix.trim_end_matches('/'))
                    .is_some_and(|rest| {
                        !prefix.is_empty() && (rest.is_empty() || rest.starts_with('/'))
                    })
            })
    }

    /// Downloads it into the chart. `Ok(Err(why))` means that the repository did not supply it.
    pub fn fetch(&self, helm: &Helm, files: &mut Files) -> Result<Result<(), String>> {
        let scratch = tempfile::tempdir()?;
        let mut args = vec!["pull".to_owned(), format!("--version={}", self.version)];
        if self.repository.starts_with("oci://") {
            args.push(format!(
                "{}/{}",
                self.repository.trim_end_matches('/'),
                self.name
            ));
        } else {
            args.extend([format!("--repo={}", self.repository), self.name.clone()]);
        }
        match helm.run_online(scratch.path(), &args)? {
            Ended::Succeeded(_) => {}
            Ended::Failed(errors) => {
                return Ok(Err(errors.trim().trim_start_matches("Error: ").to_owned()));
            }
            Ended::Stopped(cap) => return Ok(Err(format!("helm {cap}"))),
        }
        let archive = std::fs::read_dir(scratch.path())?.flatten().find(|entry| {
            entry
                .path()
                .extension()
                .is_some_and(|extension| extension == "tgz")
        });
        let Some(archive) = archive else {
            return Ok(Err("helm saved no archive".to_owned()));
        };
        let name = join(&self.parent, &format!("charts/{}.tgz", self.name));
        files.insert(
            name.clone(),
            File {
                source: name,
                content: std::fs::read(archive.path())?,
            },
        )?;
        Ok(Ok(()))
    }

    /// Puts an empty chart in its place, so that the rest can be rendered.
    pub fn stand_in(&self, files: &mut Files) -> Result<(), Failure> {
        // Helm matches a subchart to its condition and alias only if the version fits.
        let lowest = self
            .version
            .trim_start_matches(['^', '~', '>', '=', 'v', ' '])
            .split([' ', ','])
            .next();
        let lowest = lowest.unwrap_or_default().replace(['x', '*'], "0");
        let version = if semver::Version::parse(&lowest).is_ok() {
            &lowest
        } else {
            "0.0.0"
        };
        let name = join(&self.parent, &format!("charts/{}/Chart.yaml", self.name));
        let content = format!(
            "apiVersion: v2\nname: \"{}\"\nversion: {version}\n",
            self.name
        )
        .into_bytes();
        files.insert(
            name.clone(),
            File {
                source: name,
                content,
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_allowed_prefix_ends_at_a_path_boundary() {
        let allowed = |repository: &str| {
            let (name, version, parent) = Default::default();
            Remote {
                name,
                version,
                parent,
                repository: repository.into(),
            }
            .is_allowed(&[
                "https://charts.example/stable/".into(),
                "oci://registry.example".into(),
            ])
        };
        assert!(allowed("https://charts.example/stable"));
        assert!(allowed("oci://registry.example/team"));
        assert!(!allowed("https://charts.example/stable-not"));
        assert!(!allowed("https://charts.example/stable/../private"));
        assert!(!allowed("oci://registry.example.other.example/team"));
        assert!(!allowed("oci://registry.example@other.example/team"));
    }
}
