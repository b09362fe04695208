//! `bowsprit explain`.

use std::io::{BufRead, BufReader, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use flate2::bufread::MultiGzDecoder;
use serde::Serialize;

use super::installed::as_installed;
use super::objects::ObjectArgs;
use super::paths::open;
use super::print;
use crate::checker::denials::{self, Assessment, Denial, Denials, Reader};
use crate::checker::output::printable;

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
    // Render first, so that a broken chart is reported before a long log is read.
    let manifests = if args.objects.is_given() {
        Some(args.objects.load(args.namespace.as_deref())?)
    } else {
        None
    };
    let found = read(&args.log)?;
    let assessments = match manifests {
        Some(manifests) => {
            let namespace = args.namespace.as_deref();
            let installed = as_installed(manifests, &args.objects, namespace, &found.denials)?;
            denials::assess(&found.denials, &installed)
        }
        None => Vec::new(),
    };
    let is_any_missing = assessments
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
    Ok(if is_any_missing {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

fn read(path: &Path) -> Result<Denials> {
    const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
    let cannot_read = || format!("cannot read {}", path.display());
    let mut input = BufReader::new(open(path)?);
    let denials = if input
        .fill_buf()
        .with_context(cannot_read)?
        .starts_with(GZIP_MAGIC)
    {
        Reader::read(MultiGzDecoder::new(input))
    } else {
        Reader::read(input)
    };
    denials.with_context(cannot_read)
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
        text += &format!("  {verdict}: {reason}\n");
        if let Some(fix) = fix {
            text += &format!("\n{fix}");
        }
        text += "\n";
    }
    if explanation.denials.is_empty() {
        text += "No permission denials.\n";
    }
    if explanation.truncated {
        text += "The log has more denials, which were too many to keep.\n";
    }
    text
}
