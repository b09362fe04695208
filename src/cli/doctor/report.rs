//! Prints each result as it comes, since a call can take a while.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use clap::builder::styling::AnsiColor;

#[derive(Default)]
pub struct Report {
    faults: usize,
    warnings: usize,
    unchecked: usize,
}

impl Report {
    pub fn section(&self, title: &str) {
        say(title);
    }

    pub fn ok(&self, what: impl Display) {
        line(AnsiColor::Green, "ok", what);
    }

    /// Something will not work.
    pub fn fault(&mut self, what: impl Display, cure: impl Display) {
        self.faults += 1;
        line(AnsiColor::Red, "fault", what);
        line(AnsiColor::Red, "", format!("to mend: {cure}"));
    }

    /// A fault whose message holds its cure.
    pub fn error(&mut self, error: &anyhow::Error) {
        self.faults += 1;
        line(AnsiColor::Red, "fault", format!("{error:#}"));
    }

    pub fn warning(&mut self, what: impl Display, cure: impl Display) {
        self.warnings += 1;
        line(AnsiColor::Yellow, "warning", what);
        line(AnsiColor::Yellow, "", format!("to mend: {cure}"));
    }

    pub fn unchecked(&mut self, what: impl Display, why: impl Display) {
        self.unchecked += 1;
        line(AnsiColor::Blue, "unchecked", format!("{what}: {why}"));
    }

    pub fn finish(self) -> ExitCode {
        say(&format!(
            "\nFaults: {}. Warnings: {}. Unchecked: {}.",
            self.faults, self.warnings, self.unchecked
        ));
        ExitCode::from(u8::from(self.faults > 0))
    }
}

fn line(color: AnsiColor, label: &str, text: impl Display) {
    let style = color.on_default();
    say(&format!(
        "  {style}{label:<9}{style:#}  {}",
        text.to_string().replace('\n', " ")
    ));
}

/// A closed pipe is no reason to stop: the exit code still tells.
fn say(text: &str) {
    _ = writeln!(anstream::stdout(), "{text}");
}
