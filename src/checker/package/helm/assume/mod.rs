//! Gets a chart to render that refuses its default values, as its user would.
//!
//! Helm stops at the first thing that a chart lacks. `remedies` guesses from the templates what that
//! is, and only another render shows whether a guess was right. A wrong one is taken back.

mod assumed;
mod clues;
mod filler;
mod kube_version;
pub(super) mod references;
mod refusal;
mod remedies;
pub(super) mod templates;
pub(super) mod values;

use std::time::{Duration, Instant};

pub use assumed::Assumed;
use remedies::Remedies;

use super::chart_files::ChartFiles;
use super::release::Release;
use crate::checker::package::error::{Error, Failure};
use crate::checker::package::rendered::Rendered;

/// The renders that may be spent on single values, APIs and versions.
const MAX_RENDERS: usize = 16;
/// The further renders that may be spent on each whole file in `ci/`.
const MAX_RENDERS_FOR_CI_FILE: usize = 3;
/// No further render starts after this long.
pub const MAX_TIME: Duration = Duration::from_secs(60);

pub enum Attempt {
    Rendered(Box<Rendered>),
    Refused(Refused),
    /// Helm printed something that is not Kubernetes objects.
    Failed(Failure),
    /// Helm hit a limit.
    Stopped(Failure),
}

/// Helm ended with an error.
pub struct Refused {
    /// What helm printed.
    pub errors: String,
    pub failure: Failure,
}

/// Renders the chart with as few assumptions as will do, which is usually none.
pub fn render_assuming(
    files: &ChartFiles,
    release: &Release,
    attempt: &dyn Fn(&Assumed) -> Result<Attempt, Error>,
) -> Result<Rendered, Error> {
    let nothing = Assumed::default();
    let refused = match attempt(&nothing)? {
        Attempt::Rendered(rendered) => return Ok(*rendered),
        Attempt::Failed(failure) | Attempt::Stopped(failure) => return Err(failure.into()),
        Attempt::Refused(refused) => refused,
    };
    let files = templates::with_archives_unpacked(files);
    let remedies = Remedies::new(&files, release);
    let mut search = Search {
        attempt,
        remedies: &remedies,
        renders_left: MAX_RENDERS,
        deadline: Instant::now() + MAX_TIME,
        seen_errors: vec![refused.errors.clone()],
        furthest: Furthest::new(&nothing, &refused),
    };
    if let Some(rendered) = search.go_on_from(&nothing, &refused)? {
        return Ok(rendered);
    }

    // A whole file comes last, because it may also turn off RBAC or name another image.
    let failure = search.furthest.failure();
    if refusal::depends_on_values(&refused.errors) {
        for assumed in remedies.whole_ci_files() {
            search.renders_left = MAX_RENDERS_FOR_CI_FILE;
            search.seen_errors = vec![refused.errors.clone()];
            if let Some(rendered) = search.try_with(&assumed)? {
                return Ok(rendered);
            }
        }
    }
    Err(failure.into())
}

struct Search<'a> {
    attempt: &'a dyn Fn(&Assumed) -> Result<Attempt, Error>,
    remedies: &'a Remedies<'a>,
    renders_left: usize,
    deadline: Instant,
    /// A guess that leads to one of these again has not helped.
    seen_errors: Vec<String>,
    furthest: Furthest,
}

impl Search<'_> {
    fn go_on_from(
        &mut self,
        assumed: &Assumed,
        refused: &Refused,
    ) -> Result<Option<Rendered>, Error> {
        for next in self.remedies.for_refusal(assumed, refused) {
            if let Some(rendered) = self.try_with(&next)? {
                return Ok(Some(rendered));
            }
        }
        Ok(None)
    }

    fn try_with(&mut self, assumed: &Assumed) -> Result<Option<Rendered>, Error> {
        if self.renders_left == 0 || Instant::now() > self.deadline {
            self.furthest.was_cut_short = true;
            return Ok(None);
        }
        self.renders_left -= 1;
        match (self.attempt)(assumed)? {
            Attempt::Rendered(rendered) => Ok(Some(Rendered {
                assumptions: assumed.list(),
                ..*rendered
            })),
            Attempt::Failed(_) | Attempt::Stopped(_) => Ok(None),
            Attempt::Refused(refused) => {
                if self.seen_errors.contains(&refused.errors) {
                    return Ok(None);
                }
                self.seen_errors.push(refused.errors.clone());
                if assumed.list().len() > self.furthest.assumed.list().len() {
                    self.furthest = Furthest::new(assumed, &refused);
                }
                self.go_on_from(assumed, &refused)
            }
        }
    }
}

/// The refusal that came after the most others, which is the one that the user has to deal with.
struct Furthest {
    assumed: Assumed,
    failure: Failure,
    advice: Option<&'static str>,
    was_cut_short: bool,
}

impl Furthest {
    fn new(assumed: &Assumed, refused: &Refused) -> Self {
        Self {
            assumed: assumed.clone(),
            failure: refused.failure.clone(),
            advice: refusal::advice(&refused.errors),
            was_cut_short: false,
        }
    }

    fn failure(&self) -> Failure {
        let mut failure = self.failure.clone();
        let assumptions = self.assumed.list();
        let assumptions: Vec<_> = assumptions.iter().map(ToString::to_string).collect();
        if !assumptions.is_empty() {
            failure.message += &format!("\nIt got this far with {}.", assumptions.join(", "));
        }
        if self.was_cut_short {
            failure.message += &format!(
                "\nThe search for values stopped at its limit of {MAX_RENDERS} renders or {} s.",
                MAX_TIME.as_secs()
            );
        }
        if let Some(advice) = self.advice {
            failure.message += &format!("\n{advice}");
        }
        failure
    }
}
