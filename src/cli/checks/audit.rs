//! `click audit`.

use std::{ffi::OsString, io::Write, process::ExitCode};

use super::forecast::plain;
use crate::{host::Caller, verify, workspace::require_root};

/// Run for real every group that would be reused, and report any disagreement
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  click audit -- pytest -q\n\nIt exits with 1 if a real run disagrees with its receipt."
)]
pub struct Audit {
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Audit {
    pub fn execute(self) -> anyhow::Result<ExitCode> {
        let audited = verify::audit(&self.command, &Caller::detect(&require_root()?, &self.command).agent)?;
        let (wrong, mut out): (Vec<_>, _) =
            (audited.iter().filter(|one| !one.agrees()).collect(), std::io::stdout());
        for one in &wrong {
            let files = if one.files.is_empty() {
                "the command".into()
            } else {
                bstr::BString::from(bstr::join(" ", &one.files)).to_string()
            };
            let (claimed, real) = (one.claimed.code(), one.run.exit.map_or(0, |exit| exit.code()));
            let output =
                one.run.receipt.map(|id| format!("; see `click show {}`", id.short())).unwrap_or_default();
            let line = format!(
                "{files} would have been reused with exit {claimed} ({}), and exited {real}{output}",
                one.route
            );
            writeln!(out, "click: DISAGREES: {}", plain(&line))?;
        }
        match audited.len() {
            0 => writeln!(out, "click: nothing would be reused, so there is nothing to audit")?,
            count => writeln!(
                out,
                "click: audited {count} reusable group(s): {} agree, {} disagree",
                count - wrong.len(),
                wrong.len()
            )?,
        }
        Ok(if wrong.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
