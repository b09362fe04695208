//! Finds and runs kustomize, or the copy of it that is built into kubectl.

use std::path::Path;

use anyhow::Result;

use crate::checker::package::fence::{Exit, Limits};
use crate::checker::package::tool::Tool;

pub const NOT_INSTALLED: &str = "neither kustomize nor kubectl is on PATH; install kustomize 5 \
    (https://kubectl.docs.kubernetes.io/installation/kustomize/) or kubectl";

/// The programs that can render a kustomization, the preferred one first.
const PROGRAMS: [Program; 2] = [
    Program {
        name: "kustomize",
        subcommand: "build",
    },
    Program {
        name: "kubectl",
        subcommand: "kustomize",
    },
];

struct Program {
    name: &'static str,
    subcommand: &'static str,
}

pub struct Kustomize {
    pub tool: Tool,
    subcommand: &'static str,
}

impl Kustomize {
    /// `None` if no program for it is installed.
    pub fn find(limits: Limits) -> Result<Option<Self>> {
        for Program { name, subcommand } in PROGRAMS {
            if let Some(tool) = Tool::find(name, limits)? {
                return Ok(Some(Self { tool, subcommand }));
            }
        }
        Ok(None)
    }

    /// Renders `root` as kustomize does by default, with each kustomization kept to its own files.
    #[cfg(feature = "service")]
    pub fn build_restricted(&self, root: &Path) -> Result<Exit> {
        self.tool
            .run_offline(root, &[self.subcommand, "."].map(String::from))
    }

    /// Renders `directory` of the copy at `root`. Plugins are off unless a flag turns them on.
    pub fn build(&self, root: &Path, directory: &str) -> Result<Exit> {
        // Many projects use files above a kustomization's directory. Every path in the copy has
        // been checked to stay inside it.
        let args = [
            self.subcommand,
            "--load-restrictor=LoadRestrictionsNone",
            &format!("./{directory}"),
        ];
        self.tool.run_offline(root, &args.map(String::from))
    }
}

/// The program that renders kustomizations, after a trial of it. For `bowsprit doctor`.
#[cfg(feature = "service")]
pub fn kustomize_program() -> Result<std::path::PathBuf> {
    let Some(kustomize) = Kustomize::find(Limits::default())? else {
        anyhow::bail!(NOT_INSTALLED);
    };
    let root = tempfile::tempdir()?;
    let trial = "buildMetadata: [originAnnotations]\nconfigMapGenerator: [{name: probe}]\n";
    std::fs::write(root.path().join("kustomization.yaml"), trial)?;
    let Exit::Success(_) = kustomize.build(root.path(), "")? else {
        let program = kustomize.tool.program.display();
        anyhow::bail!("{program} cannot render a small kustomization; install kustomize 5");
    };
    Ok(kustomize.tool.program)
}
