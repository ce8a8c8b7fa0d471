use std::{io::Write, process::ExitCode};

use anstyle::AnsiColor;
use anyhow::Context;

use crate::{
    host::setup::{Finding, Health, diagnose},
    settings::Home,
};

/// Check the binary, the plugin, the key, the observer and the store
///
/// Each problem comes with its fix. Exits with 1 if one of them keeps Click from working.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  click doctor")]
pub struct Args {}

impl Args {
    pub fn execute(self) -> anyhow::Result<ExitCode> {
        let cwd = std::env::current_dir().context("cannot read the current folder")?;
        let findings = diagnose(&Home::locate(), &cwd);
        let mut out = anstream::stdout().lock();
        let indent = format!("\n{:15}", "");
        for Finding { subject, health, text, fix } in &findings {
            let (label, colour) = match health {
                Health::Good => ("ok", AnsiColor::Green),
                Health::Warning => ("warn", AnsiColor::Yellow),
                Health::Failure => ("FAIL", AnsiColor::Red),
            };
            let style = colour.on_default();
            let text = fix.as_ref().map_or_else(|| text.clone(), |fix| format!("{text}\nfix: {fix}"));
            writeln!(out, "{style}{label:4}{style:#} {subject:9} {}", text.replace('\n', &indent))?;
        }
        Ok(ExitCode::from(u8::from(findings.iter().any(|finding| finding.health == Health::Failure))))
    }
}
