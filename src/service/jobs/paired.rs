//! Checks a repository together with those that the config pairs it with: the code that its charts
//! install, and the charts that install its code.

use anyhow::Result;

use crate::checker::check::{Checker, Input, Overrides};
use crate::checker::package::{Chart, Package};
use crate::checker::report::Report;
use crate::checker::source::path::{base_name, tidy};
use crate::checker::source::{Checkout, Elsewhere, Mirror, Tree};
use crate::checker::unchecked::{Unchecked, UncheckedKind};
use crate::service::bot::Context;

const SHORT_COMMIT_CHARS: usize = 12;

/// The other repositories that one check may read.
#[derive(Default)]
pub struct Pairs {
    /// The code of the checked repository's charts.
    code: Vec<Pair>,
    /// The charts that install the checked repository's code.
    charts: Vec<Pair>,
    /// The pairs that must not or cannot be read.
    unchecked: Vec<Unchecked>,
}

struct Pair {
    /// The chart's directory, in whichever of the two repositories has it.
    chart: String,
    other: OtherRepository,
}

struct OtherRepository {
    name: String,
    default_branch: String,
    mirror: Mirror,
}

enum Opened {
    Readable(OtherRepository),
    /// With the reason, which does not name the repository, since even its name may be private.
    Unreadable(&'static str),
}

impl Pairs {
    pub async fn find(context: &Context<'_>) -> Result<Self> {
        let mut pairs = Self::default();
        for source in &context.settings.sources {
            let chart = tidy(&source.chart);
            match open(context, &source.repository).await? {
                Opened::Readable(other) => pairs.code.push(Pair { chart, other }),
                Opened::Unreadable(why) => pairs.skip(format!("the code of `{chart}`"), why),
            }
        }
        for repository in &context.bot.config.repositories {
            for source in &repository.sources {
                if !context.settings.has_name(&source.repository) {
                    continue;
                }
                let chart = tidy(&source.chart);
                match open(context, &repository.name).await? {
                    Opened::Readable(other) => pairs.charts.push(Pair { chart, other }),
                    Opened::Unreadable(why) => {
                        pairs.skip("a chart that installs this code".into(), why)
                    }
                }
            }
        }
        Ok(pairs)
    }

    fn skip(&mut self, what: String, why: &str) {
        self.unchecked.push(Unchecked {
            in_base: true,
            ..Unchecked::new(UncheckedKind::Program, what, why)
        });
    }

    /// Fetches from the other repositories and runs the check. It blocks.
    pub fn check(self, checker: &Checker, input: &Input<'_>) -> Result<Report> {
        if self.code.is_empty() && self.charts.is_empty() && self.unchecked.is_empty() {
            return checker.check(input);
        }
        let mut overrides = Overrides {
            unchecked: self.unchecked,
            ..Overrides::default()
        };
        let code_of = |package: &str| self.code.iter().find(|pair| pair.chart == package);
        if !self.code.is_empty() {
            let project_of =
                |package: &str| Some(base_name(&code_of(package)?.other.name).to_owned());
            for wanted in checker.wanted_tags(input, &overrides, project_of)? {
                let Some(Pair { other, .. }) = code_of(&wanted.package) else {
                    continue;
                };
                let resolution = wanted.resolve(&other.name, |tag| other.at_tag(tag))?;
                overrides.unchecked.extend(resolution.unchecked);
                overrides.released.extend(resolution.code);
            }
        }
        for Pair { chart, other } in &self.charts {
            let chart = Chart::in_checkout(other.at_default_branch()?, chart);
            overrides.charts_elsewhere.push(Package::Helm(chart));
        }
        Ok(checker.check_with(input, &overrides)?.report)
    }
}

/// GitHub is asked each time, so that a repository that has become private is not read again.
async fn open(context: &Context<'_>, name: &str) -> Result<Opened> {
    let github = context.bot.github.repo(name);
    let repository = match github.repository().await {
        Ok(repository) => repository,
        Err(error) if error.is_permanent() => {
            tracing::warn!(%error, name, "cannot read a paired repository; install the App on it");
            return Ok(Opened::Unreadable(
                "it is in a repository that Bowsprit has no access to",
            ));
        }
        Err(error) => return Err(error.into()),
    };
    let may_be_private = repository.private != Some(false);
    if may_be_private && context.repository.private != Some(true) {
        return Ok(Opened::Unreadable(
            "it is in a private repository, and this one is public",
        ));
    }
    let folder = hex::encode(name.to_lowercase());
    Ok(Opened::Readable(OtherRepository {
        name: name.to_owned(),
        default_branch: repository.default_branch,
        mirror: context
            .mirror_of(&github, &format!("paired-{folder}"))
            .await?,
    }))
}

impl OtherRepository {
    fn at_tag(&self, tag: &str) -> Result<Option<Checkout>> {
        let Some(commit) = self.mirror.fetch_tag(tag, &self.default_branch)? else {
            return Ok(None);
        };
        Ok(Some(self.checkout(&commit, tag)?))
    }

    fn at_default_branch(&self) -> Result<Checkout> {
        let commit = self.mirror.fetch_branch(&self.default_branch)?;
        self.checkout(&commit, &commit[..SHORT_COMMIT_CHARS])
    }

    /// `revision` is what reports and links call the commit.
    fn checkout(&self, commit: &str, revision: &str) -> Result<Checkout> {
        Ok(Checkout {
            tree: Tree::of_commit(&self.mirror.git(), commit)?,
            path: Elsewhere::prefix(&self.name, revision),
        })
    }
}
