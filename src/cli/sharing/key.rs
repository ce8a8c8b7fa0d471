use std::io::{self, Write};

use anyhow::anyhow;
use ed25519_dalek::SigningKey;

use crate::{model::PublicKey, settings::Home};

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

pub fn public(key: &SigningKey) -> PublicKey {
    PublicKey(key.verifying_key().to_bytes())
}

impl Args {
    pub fn execute(self) -> anyhow::Result<()> {
        if !self.generate {
            return Ok(writeln!(io::stdout(), "{}", public(&Home::locate().signing_key()?))?);
        }
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(|error| anyhow!("no randomness: {error}"))?;
        writeln!(io::stdout(), "{}", hex::encode(secret))?;
        let key = public(&SigningKey::from_bytes(&secret));
        writeln!(io::stderr(), "Give the secret to CI as CLICK_SIGNING_KEY. To use its receipts:")?;
        Ok(writeln!(io::stderr(), "  click trust add {key} ci")?)
    }
}
