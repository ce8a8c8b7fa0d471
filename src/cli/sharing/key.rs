use std::io::{self, Write};

use crate::{
    model::PublicKey,
    settings::{Home, new_key},
};

/// Print the public key that signs this machine's receipts
#[derive(clap::Args)]
#[command(after_help = "Examples:
  click key
  click key --generate | gh secret set CLICK_SIGNING_KEY")]
pub struct Args {
    /// Make a key for CI, and store it nowhere: the secret goes to standard output, and the public
    /// key to standard error
    #[arg(long)]
    generate: bool,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<()> {
        if !self.generate {
            return Ok(writeln!(io::stdout(), "{}", PublicKey::of(&Home::locate().signing_key()?))?);
        }
        let secret = new_key()?;
        writeln!(io::stdout(), "{}", hex::encode(secret.as_bytes()))?;
        let key = PublicKey::of(&secret);
        writeln!(io::stderr(), "Give the secret to CI as CLICK_SIGNING_KEY. To use its receipts:")?;
        Ok(writeln!(io::stderr(), "  click trust add {key} ci")?)
    }
}
