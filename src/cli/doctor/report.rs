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
        print_line(title);
    }

    pub fn ok(&self, what: impl Display) {
        print_result(AnsiColor::Green, "ok", what);
    }

    /// Something will not work.
    pub fn fault(&mut self, what: impl Display, fix: impl Display) {
        self.faults += 1;
        print_result(AnsiColor::Red, "fault", what);
        print_result(AnsiColor::Red, "", format!("to fix: {fix}"));
    }

    /// A fault whose message already says how to fix it.
    pub fn error(&mut self, error: &anyhow::Error) {
        self.faults += 1;
        print_result(AnsiColor::Red, "fault", format!("{error:#}"));
    }

    pub fn warning(&mut self, what: impl Display, fix: impl Display) {
        self.warnings += 1;
        print_result(AnsiColor::Yellow, "warning", what);
        print_result(AnsiColor::Yellow, "", format!("to fix: {fix}"));
    }

    pub fn unchecked(&mut self, what: impl Display, why: impl Display) {
        self.unchecked += 1;
        print_result(AnsiColor::Blue, "unchecked", format!("{what}: {why}"));
    }

    pub fn finish(self) -> ExitCode {
        print_line(&format!(
            "\nFaults: {}. Warnings: {}. Unchecked: {}.",
            self.faults, self.warnings, self.unchecked
        ));
        if self.faults == 0 {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        }
    }
}

fn print_result(color: AnsiColor, label: &str, text: impl Display) {
    let style = color.on_default();
    print_line(&format!(
        "  {style}{label:<9}{style:#}  {}",
        text.to_string().replace('\n', " ")
    ));
}

/// Ignores a closed pipe, since the exit code still gives the result.
fn print_line(text: &str) {
    _ = writeln!(anstream::stdout(), "{text}");
}
