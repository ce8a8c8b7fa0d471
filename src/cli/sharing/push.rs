use std::{
    ffi::OsString,
    io::{self, Write},
};

use anyhow::Context;

use super::export::{Filters, tell_withheld};
use crate::{
    model::{PublicKey, Time, text::count},
    report::parse_since,
    settings::Home,
    share::Remote,
    workspace::require_root,
};

/// Add your receipts to a git remote, under refs/click/<your key>
///
/// Branches and tags are not touched. Anyone who can fetch from the remote can read the receipts.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  click push
  click push --with-output --check 'pytest*' upstream")]
pub struct Args {
    /// A remote's name, URL or path
    #[arg(default_value = "origin")]
    remote: OsString,
    #[command(flatten)]
    filters: Filters,
    /// Your receipts stay on the remote until they are this old
    #[arg(long, value_name = "AGE", default_value = "14d", value_parser = parse_since)]
    keep: Time,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<()> {
        let root = require_root()?;
        let signer = PublicKey::of(&Home::locate().signing_key()?);
        let pushed = Remote::for_pushing(&root, &self.remote)
            .and_then(|remote| remote.push(signer, &self.filters.into(), self.keep))
            .with_context(|| format!("cannot push to {}", self.remote.display()))?;
        if let Some(refusal) = pushed.replaced {
            writeln!(
                io::stderr(),
                "click: replaced the bundle that the remote held for this key: {refusal}"
            )?;
        }
        let (new, total) = (count(pushed.new, "receipt"), pushed.total);
        writeln!(io::stdout(), "Pushed {new}; the remote holds {total} signed by {}", signer.short())?;
        Ok(tell_withheld(pushed.withheld)?)
    }
}
