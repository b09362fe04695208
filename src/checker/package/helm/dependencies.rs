//! Completes a chart with the dependencies that are not in its `charts/` directory.

use std::sync::LazyLock;

use anyhow::Context;

use super::chart_files::ChartFiles;
use super::downloads::{Download, Downloads};
use super::program::Helm;
use crate::checker::package::error::{Error, Failure};
use crate::checker::package::fence::Exit;
use crate::checker::package::files::{read_text, resolve};
use crate::checker::package::objects::yaml;
use crate::checker::package::rendered::OmittedDependency;
use crate::checker::source::path::join;
use crate::checker::source::{Location, Tree};

const MAX_DEPTH: usize = 5;
const MAX_REMOTE: usize = 20;

pub struct Dependency {
    name: String,
    version: String,
    repository: String,
    /// The directory, in the copy, of the chart that declares it.
    parent: String,
}

/// A chart whose dependencies have not been looked at yet.
struct PendingChart {
    in_repository: String,
    in_copy: String,
    depth: usize,
}

static DOWNLOADS: LazyLock<Downloads> = LazyLock::new(Downloads::default);

/// Copies in the `file://` dependencies of the chart in `directory`, and returns the remote ones.
pub fn add_local(
    files: &mut ChartFiles,
    tree: &Tree,
    directory: &str,
) -> Result<Vec<Dependency>, Failure> {
    let mut remote = Vec::new();
    let mut pending = vec![PendingChart {
        in_repository: directory.to_owned(),
        in_copy: String::new(),
        depth: 0,
    }];
    while let Some(chart) = pending.pop() {
        let refuse = |why: String| Failure::in_file(&join(&chart.in_repository, "Chart.yaml"), why);
        for dependency in declared(files, &chart.in_copy)? {
            if dependency.is_in(files) {
                continue;
            }
            let name = &dependency.name;
            if !is_valid_name(name) {
                return Err(refuse(format!("`{name}` is not a valid name for a chart")));
            }
            let local_path = match dependency.repository.strip_prefix("file://") {
                Some(path) => Some(path.to_owned()),
                None => library_beside(&dependency, tree, &chart.in_repository),
            };
            let Some(path) = local_path else {
                remote.push(dependency);
                continue;
            };
            if chart.depth == MAX_DEPTH {
                let why = format!("dependencies are nested more than {MAX_DEPTH} levels deep");
                return Err(refuse(why));
            }
            let path = if path.starts_with('/') {
                path
            } else {
                join(&chart.in_repository, &path)
            };
            let subchart = PendingChart {
                in_repository: resolve(tree, &path)
                    .map_err(|failure| refuse(format!("dependency `{name}`: {failure}")))?,
                in_copy: dependency.path_in_copy(),
                depth: chart.depth + 1,
            };
            files.add_directory(tree, &subchart.in_repository, &subchart.in_copy)?;
            pending.push(subchart);
        }
    }
    if remote.len() > MAX_REMOTE {
        let why = format!("the chart has more than {MAX_REMOTE} remote dependencies");
        return Err(Failure::in_file(directory, why));
    }
    Ok(remote)
}

/// A repository of many charts names its own library chart by the URL that it is published at. This
/// is the way to that library from the chart in `directory`, if it is there in a version that fits.
fn library_beside(dependency: &Dependency, tree: &Tree, directory: &str) -> Option<String> {
    let path = format!("../{}", dependency.name);
    let text = read_text(tree, &join(directory, &format!("{path}/Chart.yaml"))).ok()?;
    let chart = yaml::document(&text).ok()?;
    let version = semver::Version::parse(chart.get("version").text()).ok()?;
    let fits = semver::VersionReq::parse(&dependency.version)
        .ok()?
        .matches(&version);
    let is_library = chart.get("type").text() == "library";
    if fits && is_library && chart.get("name").text() == dependency.name {
        return Some(path);
    }
    None
}

/// Downloads the dependencies whose repository is allowed. Each of the others, and each that fails
/// to download, is replaced by an empty chart so that the rest can be rendered.
pub fn add_remote(
    files: &mut ChartFiles,
    dependencies: &[Dependency],
    helm: &Helm,
    allowed_repositories: &[String],
) -> Result<Vec<OmittedDependency>, Error> {
    let mut omitted = Vec::new();
    for dependency in dependencies {
        let (repository, path) = (&dependency.repository, dependency.path_in_copy());
        let is_allowed = is_allowed(repository, allowed_repositories);
        let why = if is_allowed {
            match dependency.download(helm)? {
                Download::Archive(archive) => {
                    files.add_generated(format!("{path}.tgz"), archive)?;
                    continue;
                }
                Download::Failed(why) => {
                    format!("it could not be fetched from `{repository}`: {why}")
                }
            }
        } else {
            format!(
                "it is not in `charts/`, and `{repository}` is not an allowed repository. \
                 Run `helm dependency build` first, or allow that repository with \
                 `--allow-repository` (`dependency_repositories` in the service's configuration)"
            )
        };
        files.add_generated(format!("{path}/Chart.yaml"), dependency.empty_chart())?;
        omitted.push(OmittedDependency {
            name: dependency.name.clone(),
            why,
            is_temporary: is_allowed,
        });
    }
    Ok(omitted)
}

/// The dependencies of the chart at `parent`, with the versions from its lock file if it has one.
fn declared(files: &ChartFiles, parent: &str) -> Result<Vec<Dependency>, Failure> {
    let mut all: Vec<Dependency> = Vec::new();
    for file in ["Chart.yaml", "requirements.yaml"] {
        for dependency in listed_in(files, parent, file)? {
            if all.iter().all(|known| known.name != dependency.name) {
                all.push(dependency);
            }
        }
    }
    for file in ["Chart.lock", "requirements.lock"] {
        for locked in listed_in(files, parent, file)? {
            if let Some(known) = all.iter_mut().find(|known| known.name == locked.name) {
                known.version = locked.version;
            }
        }
    }
    Ok(all)
}

fn listed_in(files: &ChartFiles, parent: &str, name: &str) -> Result<Vec<Dependency>, Failure> {
    let Some(file) = files.get(&join(parent, name)) else {
        return Ok(Vec::new());
    };
    let text = file.text();
    let document = yaml::document(&text).map_err(|invalid| {
        Failure::at(
            Location::new(&file.source, invalid.line),
            format!("this is not YAML: {}", invalid.why),
        )
    })?;
    let entries = document.get("dependencies").items().iter();
    let dependencies = entries.map(|entry| Dependency {
        name: entry.get("name").string(),
        version: entry.get("version").string(),
        repository: entry.get("repository").string(),
        parent: parent.to_owned(),
    });
    Ok(dependencies.collect())
}

/// The name becomes part of a path and an argument of helm.
fn is_valid_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// Whether `url` is one of `prefixes` or lies under one.
fn is_allowed(url: &str, prefixes: &[String]) -> bool {
    // With these, a URL can start with an allowed prefix and still lead somewhere else.
    if url.contains("..") || url.contains(['%', '\\', '@', '?', '#']) {
        return false;
    }
    prefixes.iter().any(|prefix| {
        let rest = url.strip_prefix(prefix.trim_end_matches('/'));
        !prefix.is_empty() && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    })
}

fn pull(helm: &Helm, args: &[String]) -> anyhow::Result<Download> {
    let directory = tempfile::tempdir().context("cannot make a temporary directory")?;
    match helm.run_online(directory.path(), args)? {
        Exit::Success(_) => {}
        Exit::Error(errors) => {
            let why = errors.trim().trim_start_matches("Error: ");
            return Ok(Download::Failed(why.to_owned()));
        }
        Exit::OverLimit(limit) => return Ok(Download::Failed(format!("helm {limit}"))),
    }
    for entry in std::fs::read_dir(directory.path())?.flatten() {
        if entry.path().extension() == Some("tgz".as_ref()) {
            return Ok(Download::Archive(std::fs::read(entry.path())?));
        }
    }
    Ok(Download::Failed("helm saved no archive".to_owned()))
}

impl Dependency {
    fn path_in_copy(&self) -> String {
        join(&self.parent, &format!("charts/{}", self.name))
    }

    /// Whether the chart has it already, as an archive or unpacked.
    fn is_in(&self, files: &ChartFiles) -> bool {
        let stem = self.path_in_copy();
        let is_its_archive = |path: &str| {
            let Some(version) = path
                .strip_prefix(&stem)
                .and_then(|rest| rest.strip_suffix(".tgz"))
            else {
                return false;
            };
            let number = version.trim_start_matches(['-', 'v']);
            version.is_empty() || number.starts_with(|c: char| c.is_ascii_digit())
        };
        files.iter().any(|(path, _)| is_its_archive(path))
            || files.subchart(&self.parent, &self.name).is_some()
    }

    fn download(&self, helm: &Helm) -> anyhow::Result<Download> {
        let Self {
            name, repository, ..
        } = self;
        let mut args = vec!["pull".to_owned(), format!("--version={}", self.version)];
        if repository.starts_with("oci://") {
            args.push(format!("{}/{name}", repository.trim_end_matches('/')));
        } else {
            args.extend([format!("--repo={repository}"), name.clone()]);
        }
        DOWNLOADS.get_or_download(&args, || pull(helm, &args))
    }

    /// The `Chart.yaml` of an empty chart that can take its place.
    fn empty_chart(&self) -> Vec<u8> {
        // Helm applies a dependency's condition and alias only if the subchart's version is in range.
        let range = self
            .version
            .trim_start_matches(['^', '~', '>', '=', 'v', ' ']);
        let lowest = range.split([' ', ',']).next().unwrap_or_default();
        let mut version = lowest.replace(['x', '*'], "0");
        if semver::Version::parse(&version).is_err() {
            version = "0.0.0".to_owned();
        }
        let name = &self.name;
        format!("apiVersion: v2\nname: \"{name}\"\nversion: {version}\n").into_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_allowed_prefix_ends_at_a_path_boundary() {
        let prefixes = [
            "https://charts.example/stable/".to_owned(),
            "oci://registry.example".to_owned(),
        ];
        let allowed = |url: &str| is_allowed(url, &prefixes);
        assert!(allowed("https://charts.example/stable"));
        assert!(allowed("oci://registry.example/team"));
        assert!(!allowed("https://charts.example/stable-not"));
        assert!(!allowed("https://charts.example/stable/../private"));
        assert!(!allowed("oci://registry.example.other.example/team"));
        assert!(!allowed("oci://registry.example@other.example/team"));
    }
}
