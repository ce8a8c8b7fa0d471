use std::io::{self, Write};

use anyhow::{Context, bail};

use crate::{guard, model::PublicKey, report::text::Inert, settings::Home};

/// Choose whose receipts may be reused, besides your own
///
/// The list is yours alone and holds for every workspace. Nothing in a repository can add to it.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  click trust add \"$(ssh build click key)\" build-server
  click trust list
  click trust remove build-server")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Trust a signer
    Add {
        /// What `click key` prints on the signer's machine
        key: String,
        /// A name for it in the list
        label: Vec<String>,
    },
    /// Print the trusted keys, each with its label
    List,
    /// Stop trusting a signer. Its receipts stay in the store, unused
    Remove {
        /// The key, its first eight or more digits, or its label
        key: String,
    },
}

impl Args {
    pub fn execute(self) -> anyhow::Result<()> {
        let home = Home::locate();
        let mut out = io::stdout();
        if !matches!(self.action, Action::List) {
            guard::require_user(&home, "change whom Click trusts")?;
        }
        match self.action {
            Action::Add { key, label } => {
                // The text is not repeated, in case it is a mistyped secret.
                let key: PublicKey =
                    key.trim().parse().ok().context("a key is 64 hex digits, as `click key` prints it")?;
                home.trust(key, &label.join(" "))?;
                writeln!(out, "Trusting {key}")?;
            }
            Action::List => {
                for entry in home.trust_list()? {
                    writeln!(out, "{}", format!("{} {}", entry.key, Inert(entry.label)).trim_end())?;
                }
            }
            Action::Remove { key: name } => {
                let key = name.trim().parse().or_else(|_| find(&home, name.trim()))?;
                if !home.distrust(key)? {
                    bail!("{key} is not on the list");
                }
                writeln!(out, "No longer trusting {key}")?;
            }
        }
        Ok(())
    }
}

fn find(home: &Home, name: &str) -> anyhow::Result<PublicKey> {
    let digits = name.to_ascii_lowercase();
    let mut entries = home.trust_list()?;
    entries.retain(|entry| {
        !name.is_empty() && entry.label == name
            || digits.len() >= 8 && entry.key.to_string().starts_with(&digits)
    });
    match &entries[..] {
        [entry] => Ok(entry.key),
        [] => bail!("no trusted key goes by {name:?}; see `click trust list`"),
        _ => bail!("{} trusted keys go by {name:?}; give the key itself", entries.len()),
    }
}
