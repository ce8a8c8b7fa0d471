use std::{
    io::{self, Write},
    process::ExitCode,
    time::Duration,
};

use anyhow::Context;
use bytesize::ByteSize;

use crate::{
    model::text::count,
    reuse::parse_duration,
    settings::Home,
    store::{Limits, Store},
    workspace::require_root,
};

/// Remove old receipts and history, and pack the store's refs
///
/// It is safe beside running checks. Click also does this by itself when the store passes its cap.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  click gc --dry-run
  click gc --max-age 7d --max-size 200MB")]
pub struct Args {
    /// Say what would be removed, and change nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Remove what has not been made or reused for this long
    #[arg(long, value_name = "AGE", default_value = "90d", value_parser = parse_duration)]
    max_age: Duration,
    /// Keep the newest that fits in this size [default: the setting store_cap]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_size: Option<u64>,
}

/// A bare `500` is more likely a forgotten unit than a wish to empty the store, as `0` is.
fn parse_size(text: &str) -> Result<u64, String> {
    let size = text.parse::<ByteSize>().ok().filter(|size| text == "0" || *size >= ByteSize::kb(1));
    size.map(|size| size.0).ok_or_else(|| "expected a size such as 500MB or 2GiB".to_owned())
}

impl Args {
    pub fn execute(self) -> anyhow::Result<ExitCode> {
        let (store, home) = (Store::open(&require_root()?), Home::locate());
        let limits = Limits {
            max_age: Some(self.max_age),
            max_bytes: Some(self.max_size.unwrap_or_else(|| home.settings().store_cap)),
            trusted: &home.trusted(),
        };
        let (verb, outcome) = match self.dry_run {
            true => ("Would remove", store.plan_collection(limits)),
            false => ("Removed", store.collect(limits)),
        };
        let collected = outcome.context("cannot collect the store")?;
        writeln!(
            io::stdout(),
            "{verb} {} and {} ({}): {} -> {}{}",
            count(collected.receipts, "receipt"),
            count(collected.log_entries, "log record"),
            count(collected.objects, "object"),
            ByteSize(collected.bytes_before),
            if self.dry_run { "about " } else { "" },
            ByteSize(collected.bytes_after),
        )?;
        Ok(ExitCode::SUCCESS)
    }
}
