//! Stage 2: renders each target on each side, and reads the code at the same time.

use std::sync::Arc;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::budget;
use super::plan::Plan;
use super::sides::Sides;
use super::target::{Origin, Target};
use crate::checker::confidence::Companions;
use crate::checker::needs::go::{self, Program};
use crate::checker::package::{
    self, Failure, File, FileSource, Manifests, Package, RenderRequest, Rendered, Renderer,
};
use crate::checker::rules::Installer;
use crate::checker::settings;
use crate::checker::source::Tree;
use crate::checker::unchecked::UncheckedKind;

/// Each render is a helm process, which may take hundreds of megabytes.
const MAX_RENDERS_AT_ONCE: usize = 8;

pub struct Loaded<'a> {
    pub targets: Vec<LoadedTarget<'a>>,
    /// There is no base's code if `--source` gives both sides the same.
    pub code: Sides<Program<'a>>,
    /// One for each of `Overrides::released`.
    pub released_code: Vec<Sides<Program<'a>>>,
    pub companions: Sides<Companions>,
}

pub struct LoadedTarget<'a> {
    pub target: &'a Target,
    pub head: Result<Objects, Failure>,
    pub base: BaseObjects,
    /// The head's failure is no fault of the package: it uses something that is never allowed.
    pub is_refused: bool,
}

pub enum BaseObjects {
    /// The check has no base.
    NoBase,
    /// The change adds the package.
    NewPackage,
    Loaded(Box<Objects>),
    Failed(Failure),
}

/// The Kubernetes objects of one target on one side.
pub struct Objects {
    pub rendered: Arc<Rendered>,
    /// Those that exist before the package is installed.
    pub cluster: Manifests,
    pub installers: Vec<Installer>,
    pub release: String,
    /// The namespace that it is installed in.
    pub namespace: String,
    /// The installers and cluster files that are left out of the fields above.
    pub unread: Vec<UnreadPart>,
}

/// Something beside the package that could not be read. The rest is checked without it.
pub struct UnreadPart {
    pub kind: UncheckedKind,
    pub what: String,
    pub failure: Failure,
    /// Its file does not exist, as on a branch that is older than the settings.
    pub is_missing: bool,
}

/// An error is a fault of this machine. A package's own fault stays with its target.
pub fn load<'a>(
    plan: &'a Plan<'a>,
    renderer: &Renderer,
    cache: &'a go::Cache,
    workers: &'a go::Workers,
    modules: &'a go::ModuleStore<'a>,
) -> Result<Loaded<'a>> {
    // A render mostly waits for helm, so renders get their own threads and cannot hold up the
    // parsing. The pool belongs to this check, so one slow chart cannot hold up another check.
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let render_pool = rayon::ThreadPoolBuilder::new()
        .num_threads(cores.clamp(2, MAX_RENDERS_AT_ONCE))
        .build()
        .context("cannot start threads")?;

    let loader = Loader { plan, renderer };
    let load_code = |trees: Sides<&'a Tree>| {
        let mut code = trees.map_in_parallel(|tree| Program::load(tree, cache, workers, modules));
        if let Some(base) = &code.base {
            code.head.compare_with(base);
        }
        code
    };
    let mut targets = Ok(Vec::new());
    let (code, companions) = render_pool.in_place_scope(|scope| {
        scope.spawn(|_| targets = loader.load_targets());
        workers.run(|| {
            let code = load_code(code_trees(plan));
            (code, plan.input.trees().map_in_parallel(Companions::read))
        })
    });
    let mut released_code = Vec::new();
    for released in &plan.overrides.released {
        let trees = Sides {
            head: &released.head.tree,
            base: released.base.as_ref().map(|base| &base.tree),
        };
        released_code.push(workers.run(|| load_code(trees)));
    }
    Ok(Loaded {
        targets: targets?,
        code,
        released_code,
        companions,
    })
}

fn code_trees<'a>(plan: &Plan<'a>) -> Sides<&'a Tree> {
    match &plan.overrides.source {
        Some(source) => Sides {
            head: &source.tree,
            base: None,
        },
        None => plan.input.trees(),
    }
}

pub struct Loader<'a, 'r> {
    pub plan: &'a Plan<'a>,
    pub renderer: &'r Renderer,
}

impl<'a> Loader<'a, '_> {
    fn load_targets(&self) -> Result<Vec<LoadedTarget<'a>>> {
        let targets = self.plan.targets.par_iter().with_max_len(1);
        targets.map(|target| self.load_target(target)).collect()
    }

    pub fn load_target(&self, target: &'a Target) -> Result<LoadedTarget<'a>> {
        let (head, base) = rayon::join(|| self.load_head(target), || self.load_base(target));
        if let Ok(objects) = &head {
            self.plan.budget.keep(objects.estimated_bytes());
        }
        if let Ok(BaseObjects::Loaded(objects)) = &base {
            self.plan.budget.keep(objects.estimated_bytes());
        }
        let is_refused = matches!(head, Err(package::Error::Refused(_)));
        let head = match head {
            Ok(objects) => Ok(objects),
            Err(package::Error::Package(failure) | package::Error::Refused(failure)) => {
                Err(failure)
            }
            Err(package::Error::Machine(error)) => return Err(error),
        };
        let base = match base {
            Ok(base) => base,
            Err(package::Error::Package(failure) | package::Error::Refused(failure)) => {
                BaseObjects::Failed(failure)
            }
            Err(package::Error::Machine(error)) => return Err(error),
        };
        Ok(LoadedTarget {
            target,
            head,
            base,
            is_refused,
        })
    }

    pub fn load_head(&self, target: &Target) -> Result<Objects, package::Error> {
        let input = self.plan.input;
        let files = FileSource {
            tree: input.head,
            // The change may have deleted the values file of a profile that only the base has.
            fallback: match target.origin {
                Origin::Head => None,
                Origin::RemovedByChange | Origin::RedefinedByChange => input.base,
            },
        };
        self.load_objects(target, &target.package, files)
    }

    pub fn load_base(&self, target: &Target) -> Result<BaseObjects, package::Error> {
        let input = self.plan.input;
        let Some(base) = input.base else {
            return Ok(BaseObjects::NoBase);
        };
        let Some(package) = target.package.in_other_revision(input.head, base) else {
            return Ok(BaseObjects::NewPackage);
        };
        package.require_history()?;
        let files = FileSource {
            tree: base,
            // The change may have added a values file.
            fallback: Some(input.head),
        };
        let objects = self.load_objects(target, &package, files)?;
        // Without a file that the head has, the base would seem to have the head's findings too.
        if let Some(broken) = objects.unread.iter().find(|part| !part.is_missing) {
            return Ok(BaseObjects::Failed(broken.failure.clone()));
        }
        Ok(BaseObjects::Loaded(Box::new(objects)))
    }

    fn load_objects(
        &self,
        target: &Target,
        package: &Package,
        files: FileSource<'_>,
    ) -> Result<Objects, package::Error> {
        self.plan.budget.allow_more()?;
        let rendered = package.render(&RenderRequest {
            renderer: self.renderer,
            install: &target.install,
            files,
            allowed_repositories: self.plan.input.dependency_repositories,
        })?;
        let namespace = rendered
            .namespace
            .as_ref()
            .unwrap_or(&target.install.namespace);
        let mut objects = Objects {
            namespace: namespace.clone(),
            rendered,
            cluster: Manifests::default(),
            installers: Vec::new(),
            release: package.release_name(&target.install, files.tree),
            unread: Vec::new(),
        };
        objects.add_cluster(&target.cluster, files);
        for installer in &target.installers {
            budget::require_room_for(objects.estimated_bytes())?;
            objects.add_installer(installer, files)?;
        }
        Ok(objects)
    }
}

impl Objects {
    pub fn estimated_bytes(&self) -> usize {
        let mut bytes = self.rendered.manifests.estimated_bytes + self.cluster.estimated_bytes;
        for installer in &self.installers {
            bytes += installer.cluster.estimated_bytes;
        }
        bytes
    }

    pub fn unread_cluster(&self) -> Option<&UnreadPart> {
        let mut parts = self.unread.iter();
        parts.find(|part| part.kind == UncheckedKind::Cluster)
    }

    fn add_cluster(&mut self, cluster: &[File], files: FileSource<'_>) {
        let (present, missing): (Vec<File>, Vec<File>) =
            cluster.iter().cloned().partition(|file| files.has(file));
        for group in missing.chunks(1).chain([&present[..]]) {
            match package::read_objects(group, files, "default") {
                Ok(objects) => self.cluster.extend(objects),
                Err(failure) => self.unread.push(UnreadPart {
                    kind: UncheckedKind::Cluster,
                    what: format!("the cluster's objects in `{}`", names_of(group)),
                    failure: failure
                        .with_advice("Correct the file, `--cluster`, or `cluster` in the settings"),
                    is_missing: group.iter().any(|file| !files.has(file)),
                }),
            }
        }
    }

    fn add_installer(
        &mut self,
        settings: &settings::Installer,
        files: FileSource<'_>,
    ) -> Result<()> {
        let cluster = File::all_at(&settings.cluster);
        match package::read_objects(&cluster, files, "default") {
            Ok(cluster) => self.installers.push(Installer {
                user: settings.user.clone(),
                helm: match settings.helm {
                    Some(version) => version,
                    None => package::helm_major_version()?,
                },
                create_namespace: settings.create_namespace,
                wait: settings.wait,
                cluster,
            }),
            Err(failure) => self.unread.push(UnreadPart {
                kind: UncheckedKind::Installer,
                what: format!("the installer `{}`", settings.user),
                failure: failure
                    .with_advice("Correct the file, or `cluster` under `[[chart.installer]]`"),
                is_missing: cluster.iter().any(|file| !files.has(file)),
            }),
        }
        Ok(())
    }
}

fn names_of(files: &[File]) -> String {
    let names: Vec<_> = files.iter().map(File::name).collect();
    names.join("`, `")
}
