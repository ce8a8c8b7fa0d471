use std::{
    ffi::OsString,
    io::{self, Write},
};

use anyhow::{Context, ensure};

use crate::{model::text::count, settings::Home, share::Remote, workspace::require_root};

/// Import the receipts that were pushed to a git remote
#[derive(clap::Args)]
#[command(after_help = "Examples:
  click pull
  click pull --trusted upstream")]
pub struct Args {
    /// A remote's name, URL or path
    #[arg(default_value = "origin")]
    remote: OsString,
    /// Fetch only the refs of trusted signers
    #[arg(long)]
    trusted: bool,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<()> {
        let root = require_root()?;
        let trusted = Home::locate().trusted();
        let pulled = Remote::for_pulling(&root, &self.remote)
            .and_then(|remote| remote.pull(|signer| !self.trusted || trusted.contains(&signer)))
            .with_context(|| format!("cannot pull from {}", self.remote.display()))?;
        super::import::conclude("Pulled", &pulled.imported, &root)?;
        for refusal in &pulled.refused {
            writeln!(io::stderr(), "click: {refusal:#}")?;
        }
        ensure!(pulled.refused.is_empty(), "{} could not be pulled", count(pulled.refused.len(), "ref"));
        Ok(())
    }
}
