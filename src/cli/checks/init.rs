//! `click init`.

use std::io::{self, Write};

use anyhow::ensure;

use crate::{
    reuse::{POLICY_PATH, STARTER_POLICY},
    settings::Home,
    store::Store,
    workspace::require_root,
};

/// Write a commented starter policy to .click/policy.toml
#[derive(clap::Args)]
pub struct Init {}

impl Init {
    pub fn execute(self) -> anyhow::Result<()> {
        let root = require_root()?;
        crate::guard::require_user(&Home::locate(), "change the policy")?;
        let path = root.join(POLICY_PATH);
        ensure!(path.symlink_metadata().is_err(), "{POLICY_PATH} exists already, and is left as it is");
        Store::open(&root).ensure()?;
        fs_err::write(path, STARTER_POLICY)?;
        Ok(writeln!(io::stdout(), "Wrote {POLICY_PATH}. It counts once it is committed.")?)
    }
}
