//! `bowsprit explain`.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use flate2::bufread::MultiGzDecoder;
use serde::Serialize;

use super::objects::{ObjectArgs, open};
use super::print;
use crate::checker::denials::{self, Assessment, Denial, Denials, Reader};
use crate::checker::output::printable;
use crate::checker::package::Manifests;
use crate::checker::rbac::Account;

/// Find the permission denials in a log, and what a chart lacks for them
#[derive(clap::Args)]
pub struct Args {
    /// The log, or - for standard input
    #[arg(default_value = "-")]
    log: PathBuf,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// The release's namespace [default: that of the log's service account]
    #[arg(short, long, value_name = "NS", value_parser = NonEmptyStringValueParser::new())]
    namespace: Option<String>,
    #[command(flatten)]
    objects: ObjectArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(Serialize)]
struct Explanation<'a> {
    denials: Vec<Explained<'a>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

#[derive(Serialize)]
struct Explained<'a> {
    #[serde(flatten)]
    denial: &'a Denial,
    #[serde(flatten)]
    assessment: Option<Assessment>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    if args.log == Path::new("-") {
        ensure!(
            !args.objects.reads_standard_input(),
            "the log and the manifests cannot both come from standard input"
        );
        ensure!(
            !std::io::stdin().is_terminal(),
            "name a log file, or pipe one in"
        );
    }
    // A fault in the chart should show before a long log is read.
    let manifests = args
        .objects
        .is_given()
        .then(|| args.objects.load(args.namespace.as_deref()))
        .transpose()?;
    let found = read(&args.log)?;
    let assessments = match manifests {
        Some(manifests) => denials::assess(
            &found.denials,
            &as_installed(manifests, &args, &found.denials)?,
        ),
        None => Vec::new(),
    };
    let lacking = assessments
        .iter()
        .any(|assessment| assessment.granted == Some(false));
    let mut assessments = assessments.into_iter();
    let denials = found.denials.iter().map(|denial| Explained {
        denial,
        assessment: assessments.next(),
    });
    let explanation = Explanation {
        denials: denials.collect(),
        truncated: found.truncated,
    };
    print(&match args.format {
        Format::Text => printable(&text(&explanation)),
        Format::Json => serde_json::to_string_pretty(&explanation)? + "\n",
    })?;
    Ok(ExitCode::from(u8::from(lacking)))
}

fn read(path: &Path) -> Result<Denials> {
    let buffered = |input| BufReader::with_capacity(1 << 16, input);
    let mut input = buffered(open(path)?);
    let mut read = || match input.fill_buf()?.starts_with(b"\x1f\x8b") {
        true => Reader::read(BufReader::new(MultiGzDecoder::new(&mut input))),
        false => Reader::read(&mut input),
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// The chart as it was installed: in the namespace of the log's account, if only that explains it.
fn as_installed(manifests: Manifests, args: &Args, denials: &[Denial]) -> Result<Manifests> {
    if args.namespace.is_some() || args.objects.chart.is_none() {
        return Ok(manifests);
    }
    let own = denials::accounts(&manifests);
    let denied: BTreeSet<_> = denials
        .iter()
        .filter_map(|it| Account::from_user_name(it.user.as_ref()?))
        .collect();
    let is_namesake = |account: &&Account| {
        account.name != "default" && own.iter().any(|own| own.name == account.name)
    };
    match denied.iter().find(is_namesake) {
        Some(account) if own.is_disjoint(&denied) => args.objects.load(Some(&account.namespace)),
        _ => Ok(manifests),
    }
}

fn text(explanation: &Explanation<'_>) -> String {
    let mut text = String::new();
    for Explained { denial, assessment } in &explanation.denials {
        text += &format!("{denial}\n");
        let Some(Assessment {
            granted,
            reason,
            fix,
        }) = assessment
        else {
            continue;
        };
        let verdict = match granted {
            Some(true) => "granted",
            Some(false) => "not granted",
            None => "cannot tell",
        };
        text += &format!(
            "  {verdict}: {reason}\n{}\n",
            fix.as_ref()
                .map(|fix| format!("\n{fix}"))
                .unwrap_or_default()
        );
    }
    if explanation.denials.is_empty() {
        text += "No permission denials.\n";
    }
    if explanation.truncated {
        text += "The log has more denials, which were too many to keep.\n";
    }
    text
}
