//! Finds the images that a build's steps pushed, in the log of any provider.
//!
//! A fork writes its build's log, so only images under the configured prefixes count.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::checker::recipe::Reference;
use crate::service::model::LogLine;

const MAX_IMAGES: usize = 50;
const MAX_LINE_BYTES: usize = 2000;

/// The lines that name the whole image.
static PUSHED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u)
        # buildx, and `buildx imagetools create`
          pushing\ manifest\ for\ ([!-~]+) (?:\ [0-9.]+s)? \ done
        | pushing\ sha256:[0-9a-f]{64}\ to\ ([!-~]+)
        # ko and crane
        | Published\ ([!-~]+@sha256:[0-9a-f]{64})
        | ([!-~]+/[!-~]+):\ digest:\ sha256:[0-9a-f]{64}
        # kaniko
        | Pushing\ image\ to\ ([!-~]+)
        | Pushed\ ([!-~]+@sha256:[0-9a-f]{64})";
    Regex::new(pattern).expect("the pattern is valid")
});

/// `docker push` names the repository when it starts, and the tag when it has finished.
static DOCKER_START: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)The push refers to repository \[([!-~]+)\]").expect("the pattern is valid")
});
static DOCKER_END: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)(?:^| )(\w[\w.-]*): digest: sha256:[0-9a-f]{64}")
        .expect("the pattern is valid")
});

pub struct PushedImages<'a> {
    prefixes: &'a [String],
    images: Vec<Reference>,
    /// By step, since steps that run at once share the log.
    docker: BTreeMap<Option<usize>, DockerPushes>,
}

/// Pushes whose lines overlap in the log. Usually there is only one.
#[derive(Default)]
struct DockerPushes {
    repositories: Vec<String>,
    tags: Vec<String>,
}

impl DockerPushes {
    fn have_all_finished(&self) -> bool {
        self.tags.len() >= self.repositories.len()
    }

    /// Empty if there is no telling which tag belongs to which repository.
    fn images(&self) -> Vec<String> {
        let has_one_tag = self.tags.iter().all(|tag| *tag == self.tags[0]);
        if !self.have_all_finished() || (self.repositories.len() > 1 && !has_one_tag) {
            return Vec::new();
        }
        let mut images = Vec::new();
        for repository in &self.repositories {
            images.extend(self.tags.iter().map(|tag| format!("{repository}:{tag}")));
        }
        images
    }
}

impl<'a> PushedImages<'a> {
    pub fn under(prefixes: &'a [String]) -> Self {
        Self {
            prefixes,
            images: Vec::new(),
            docker: BTreeMap::new(),
        }
    }

    pub fn feed(&mut self, line: LogLine<'_>) {
        let text = line.text;
        let may_be_a_push = text.contains("ush") || text.contains("sha256:");
        if !may_be_a_push || text.len() > MAX_LINE_BYTES {
            return;
        }
        if let Some(found) = PUSHED.captures(text) {
            let (_, [name]) = found.extract();
            self.add(name);
        } else if let Some(found) = DOCKER_START.captures(text) {
            let mut pushes = self.docker.remove(&line.step).unwrap_or_default();
            if pushes.have_all_finished() || pushes.repositories.len() == MAX_IMAGES {
                self.add_docker(&std::mem::take(&mut pushes));
            }
            pushes.repositories.push(found[1].to_owned());
            self.docker.insert(line.step, pushes);
        } else if let Some(found) = DOCKER_END.captures(text)
            && let Some(pushes) = self.docker.get_mut(&line.step)
            && pushes.tags.len() < MAX_IMAGES
        {
            pushes.tags.push(found[1].to_owned());
        }
    }

    /// The images' names. A digest is given only for an image that has no better tag than `latest`.
    pub fn finish(mut self) -> Vec<String> {
        for pushes in std::mem::take(&mut self.docker).values() {
            self.add_docker(pushes);
        }
        let mut names = Vec::new();
        for image in &self.images {
            let mut same = self
                .images
                .iter()
                .filter(|other| other.repository == image.repository);
            if image.tag.is_some() || !same.any(Reference::has_own_tag) {
                names.push(image.to_string());
            }
        }
        names
    }

    fn add_docker(&mut self, pushes: &DockerPushes) {
        for name in pushes.images() {
            self.add(&name);
        }
    }

    fn add(&mut self, name: &str) {
        let Some(mut image) = Reference::parse(name) else {
            return;
        };
        if image.tag.is_some() {
            image.digest = None;
        }
        let is_new = self.images.len() < MAX_IMAGES && !self.images.contains(&image);
        if is_new && is_runnable(&image) && self.is_allowed(&image) {
            self.images.push(image);
        }
    }

    fn is_allowed(&self, image: &Reference) -> bool {
        let folder = format!("{}/", image.repository);
        self.prefixes.iter().any(|prefix| {
            let prefix = prefix.trim_end_matches('/').to_lowercase();
            folder.starts_with(&format!("{prefix}/"))
        })
    }
}

/// Signatures, SBOMs and kaniko's cached layers are pushed in the same way as images.
fn is_runnable(image: &Reference) -> bool {
    let is_attachment = image
        .tag
        .as_ref()
        .is_some_and(|tag| tag.starts_with("sha256-"));
    image.has_version() && !is_attachment && image.name() != "cache"
}
