//! Follows a program into the dependencies to which it gives a client.
//!
//! Which those are shows only when the program is evaluated. So it is evaluated without any, then
//! with the libraries that were given a client, and again if those hand it on to others.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use super::cache::ParseCache;
use super::dependencies::{Dependencies, Library, Unread};
use super::models::{self, Outcome};
use super::repository::{Closure, Package};
use crate::checker::source::path::below;

/// Through how many libraries in a row a client is followed.
const MAX_ROUNDS: usize = 3;
/// The most source that is read from one program's dependencies.
const MAX_BYTES: u64 = 8 << 20;
/// The part of that which may go to packages that a library only imports.
const MAX_IMPORTED_BYTES: u64 = 3 << 20;

/// What a program needs, together with the libraries that could be read.
#[derive(Default)]
pub struct Followed {
    pub outcome: Outcome,
    /// The modules that were read, each with its version.
    pub modules: BTreeSet<String>,
    /// The packages that are given a client and were not read in full, each with the reason.
    pub unread: BTreeMap<String, Unread>,
    /// The steps of the evaluations that included libraries.
    pub steps: u64,
}

pub struct Follower<'a, 't> {
    pub program: &'a Closure<'t>,
    pub dependencies: Dependencies<'t>,
    /// Those of the base, if this is the head of a change.
    pub base: Option<Dependencies<'t>>,
    pub cache: &'t ParseCache,
}

impl Follower<'_, '_> {
    /// `own` is the outcome without any library. `evaluate` is given the program with some, those
    /// libraries, and the steps that it may take.
    pub fn follow(
        &self,
        own: Outcome,
        max_steps: u64,
        evaluate: impl Fn(&Closure<'_>, &[Library], u64) -> Option<Outcome>,
    ) -> Followed {
        let mut followed = Followed::default();
        let mut libraries = Vec::new();
        let mut latest: Option<Outcome> = None;
        for _ in 0..MAX_ROUNDS {
            let users = &latest.as_ref().unwrap_or(&own).unknown_client_users;
            let count = libraries.len();
            self.read_new(users, &mut libraries, &mut followed.unread);
            if libraries.len() == count {
                break;
            }
            let steps_left = max_steps.saturating_sub(followed.steps);
            let outcome = evaluate(&self.program_with(&libraries), &libraries, steps_left);
            followed.steps += outcome.as_ref().map_or(0, |outcome| outcome.steps);
            if outcome.as_ref().is_none_or(|outcome| outcome.exhausted) {
                libraries.truncate(count);
                followed.explain_rest(users, &Unread::TooLarge);
                break;
            }
            latest = outcome;
        }

        followed.outcome = own;
        if let Some(latest) = latest {
            followed.outcome.add_from_dependencies(latest);
        }
        let users = std::mem::take(&mut followed.outcome.unknown_client_users);
        followed.explain_rest(&users, &Unread::TooMany);
        for library in libraries {
            if let Some(problem) = library
                .files
                .iter()
                .find_map(|(_, file)| file.problem.clone())
            {
                followed
                    .unread
                    .insert(library.import_path, Unread::Unreadable(problem));
            }
            followed.modules.insert(library.origin);
        }
        followed
    }

    fn read_new(
        &self,
        users: &BTreeSet<String>,
        libraries: &mut Vec<Library>,
        unread: &mut BTreeMap<String, Unread>,
    ) {
        let first_new = libraries.len();
        for path in users {
            if unread.contains_key(path) {
                continue;
            }
            match self.read(path, libraries, MAX_BYTES) {
                Ok(library) => libraries.push(library),
                Err(why) => {
                    unread.insert(path.clone(), why);
                }
            }
        }
        self.read_imports(libraries, first_new);
    }

    fn read(&self, path: &str, libraries: &[Library], max_bytes: u64) -> Result<Library, Unread> {
        // A package that has been read lacks only its generated files.
        if self.is_own(path) || libraries.iter().any(|known| known.import_path == path) {
            return Err(Unread::Generated);
        }
        let used: u64 = libraries.iter().map(|library| library.bytes).sum();
        let library = self
            .dependencies
            .read(path, max_bytes.saturating_sub(used), self.cache)?;
        if self
            .base
            .as_ref()
            .is_some_and(|base| base.lacks_source_of(path))
        {
            return Err(Unread::NotAtBase);
        }
        Ok(library)
    }

    /// Adds the packages about Kubernetes that the new libraries import from their own modules.
    /// They have its types and helpers. One that is left out is treated like any unknown library.
    fn read_imports(&self, libraries: &mut Vec<Library>, first_new: usize) {
        let mut pending: VecDeque<_> = libraries[first_new..]
            .iter()
            .flat_map(own_imports)
            .collect();
        let mut seen = BTreeSet::new();
        while let Some(path) = pending.pop_front() {
            if seen.insert(path.clone())
                && let Ok(library) = self.read(&path, libraries, MAX_IMPORTED_BYTES)
                && imports(&library).any(|import| import.contains("k8s.io/"))
            {
                pending.extend(own_imports(&library));
                libraries.push(library);
            }
        }
    }

    fn is_own(&self, path: &str) -> bool {
        let mut packages = self.program.packages.iter();
        packages.any(|package| package.import_path == path)
    }

    fn program_with<'l>(&'l self, libraries: &'l [Library]) -> Closure<'l> {
        let mut packages: Vec<Arc<Package<'l>>> = self.program.packages.clone();
        for library in libraries {
            let files = library.files.iter();
            packages.push(Arc::new(Package {
                import_path: library.import_path.clone(),
                files: files
                    .map(|(path, file)| (path.as_str(), file.clone()))
                    .collect(),
                is_dependency: true,
            }));
        }
        Closure {
            packages,
            truncated: self.program.truncated,
        }
    }
}

impl Followed {
    /// Gives this reason for each of `users` that has none yet.
    fn explain_rest(&mut self, users: &BTreeSet<String>, why: &Unread) {
        for path in users {
            self.unread.entry(path.clone()).or_insert(why.clone());
        }
    }
}

fn imports(library: &Library) -> impl Iterator<Item = &str> {
    let imports = library.files.iter().flat_map(|(_, file)| &file.imports);
    imports.map(|import| &*import.path)
}

fn own_imports(library: &Library) -> Vec<String> {
    imports(library)
        .filter(|path| below(path, &library.module_path).is_some() && !models::stand_in_for(path))
        .map(String::from)
        .collect()
}
