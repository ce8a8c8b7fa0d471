use std::{
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};

use crate::{
    model::text::count,
    settings::Home,
    share::{Bundle, Imported},
    store::Store,
    workspace::require_root,
};

/// Verify a bundle and add its receipts to the store
///
/// A receipt is used only if its signer is trusted and it holds on this machine.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  click import receipts.bundle
  click import - < receipts.bundle")]
pub struct Args {
    /// The bundle, or - for standard input
    file: PathBuf,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<()> {
        let root = require_root()?;
        let bundle = if self.file.as_os_str() == "-" {
            ensure!(!io::stdin().is_terminal(), "name a bundle, or pipe one in");
            Bundle::read(io::stdin().lock()).context("cannot import the bundle")?
        } else {
            let file = fs_err::File::open(&self.file)?;
            Bundle::read(file).with_context(|| format!("cannot import {}", self.file.display()))?
        };
        let imported = bundle.import(&Store::open(&root)).context("cannot store the bundle's receipts")?;
        Ok(conclude("Imported", &imported, &root)?)
    }
}

/// Keeps the store under its cap, and says what came and which signers are not trusted.
pub fn conclude(verb: &str, imported: &Imported, root: &Path) -> io::Result<()> {
    let home = Home::locate();
    let trusted = home.trusted();
    if imported.new > 0 {
        Store::open(root).collect_if_over(home.settings().store_cap, &trusted);
    }
    let mut out = io::stdout();
    let known =
        if imported.known > 0 { format!(" ({} known already)", imported.known) } else { String::new() };
    writeln!(out, "{verb} {}{known}", count(imported.new, "receipt"))?;
    for (signer, &receipts) in imported.signers.iter().filter(|(signer, _)| !trusted.contains(signer)) {
        let receipts = count(receipts, "receipt");
        writeln!(
            out,
            "{receipts} will not be used: the signer is not trusted. If you know whose key this is:"
        )?;
        writeln!(out, "  click trust add {signer}")?;
    }
    Ok(())
}
