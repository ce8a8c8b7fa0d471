use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Context;

use crate::{
    model::text::count,
    store::{Findings, Store},
    workspace::require_root,
};

/// Verify the store's objects, signatures, refs and log
///
/// Exits 1 if something is damaged. Damage never makes an answer wrong: the check just runs again.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  click fsck
  click fsck --repair")]
pub struct Args {
    /// Remove what is damaged, with the receipts that needed it, and rejoin the log
    #[arg(long)]
    repair: bool,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<ExitCode> {
        let store = Store::open(&require_root()?);
        let mut out = io::stdout();
        let verify = || store.verify().context("cannot verify the store");
        let mut findings = verify()?;
        if self.repair && store.dir().exists() {
            store
                .repair(&findings)
                .context("cannot repair the store; deleting .click/objects and .click/refs is safe")?;
            let before = std::mem::replace(&mut findings, verify()?);
            for problem in before.problems.difference(&findings.problems) {
                writeln!(out, "repaired: {}", problem.escape_debug())?;
            }
        }
        for problem in &findings.problems {
            writeln!(out, "{}", problem.escape_debug())?;
        }
        write_notes(&mut out, &findings)?;

        let verdict = match (findings.problems.len(), self.repair) {
            (0, _) => "the store is sound.".to_owned(),
            (left, false) => {
                format!("{}. Run `click fsck --repair` to heal the store.", count(left, "problem"))
            }
            (left, true) => {
                format!("{} left. Deleting .click/objects and .click/refs is safe.", count(left, "problem"))
            }
        };
        let (objects, receipts) = (count(findings.objects, "object"), count(findings.receipts, "receipt"));
        let records = count(findings.log_entries, "log record");
        writeln!(out, "Checked {objects}, {receipts} and {records}: {verdict}")?;
        Ok(if findings.problems.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn write_notes(out: &mut impl Write, findings: &Findings) -> io::Result<()> {
    let notes = [
        (findings.future_objects, "object", "from a newer version of Click, left alone"),
        (findings.without_output, "receipt", "without output; the check runs again if that is needed"),
        (
            findings.detached_entries,
            "log record",
            "outside the log; `click fsck --repair` puts back the older ones",
        ),
    ];
    let mut present = notes.into_iter().filter(|&(number, ..)| number > 0);
    present.try_for_each(|(number, noun, words)| writeln!(out, "note: {} {words}", count(number, noun)))
}
