use std::{
    io::{self, IsTerminal, Write},
    path::PathBuf,
};

use anyhow::{Context, ensure};
use bytesize::ByteSize;
use globset::{Glob, GlobMatcher};

use crate::{
    model::{Time, text::count},
    report::parse_since,
    share::{Export, Selection, Withheld},
    store::Store,
    workspace::require_root,
};

/// Write receipts, with all that they need, to one bundle
#[derive(clap::Args)]
#[command(after_help = "Examples:
  click export receipts.bundle
  click export --since 1d --check 'pytest*' --with-output receipts.bundle
  click export - | ssh build 'cd project && click import -'")]
pub struct Args {
    /// The bundle, or - for standard output
    file: PathBuf,
    #[command(flatten)]
    filters: Filters,
}

#[derive(clap::Args)]
pub struct Filters {
    /// Only receipts made since then: an age such as 2h, or a date
    #[arg(long, value_name = "WHEN", value_parser = parse_since)]
    since: Option<Time>,
    /// Only checks whose command line matches this glob; may be repeated
    #[arg(long = "check", value_name = "GLOB", value_parser = parse_glob)]
    checks: Vec<GlobMatcher>,
    /// Also send what the checks printed, with secrets masked
    #[arg(long)]
    with_output: bool,
    /// Leave out what the checks printed, which is the default
    #[arg(long, overrides_with = "with_output")]
    no_output: bool,
}

fn parse_glob(text: &str) -> Result<GlobMatcher, globset::Error> {
    Ok(Glob::new(text)?.compile_matcher())
}

impl From<Filters> for Selection {
    fn from(Filters { since, checks, with_output, .. }: Filters) -> Self {
        Self { since, checks, with_output }
    }
}

impl Args {
    pub fn execute(self) -> anyhow::Result<()> {
        let root = require_root()?;
        let store = Store::open(&root);
        let _still = store.hold_still();
        let export = Export::new(&root, &store, &self.filters.into())?;
        if self.file.as_os_str() == "-" {
            ensure!(!io::stdout().is_terminal(), "a bundle is binary: name a file, or pipe it");
            export.write(io::stdout().lock())?;
        } else {
            export.write_file(&self.file).with_context(|| format!("cannot write {}", self.file.display()))?;
        }
        // Standard output may be the bundle, under any name.
        let receipts = count(export.receipts.len(), "receipt");
        writeln!(io::stderr(), "Exported {receipts} ({})", ByteSize(export.bytes()))?;
        Ok(tell_withheld(export.withheld)?)
    }
}

pub fn tell_withheld(withheld: Withheld) -> io::Result<()> {
    let causes = [
        (withheld.secret_receipts, "left out for a secret in the command line or in a path"),
        (withheld.masked_outputs, "sent with secrets masked in the output"),
        (withheld.unsearched_outputs, "sent without output, since the secrets of that run are not known"),
        (withheld.incomplete, "left out as damaged, or as older than a failure that was left out"),
        (withheld.crowded_out, "left out for lack of room"),
    ];
    let mut present = causes.into_iter().filter(|&(receipts, _)| receipts > 0);
    present.try_for_each(|(receipts, why)| writeln!(io::stderr(), "{} {why}", count(receipts, "receipt")))
}
