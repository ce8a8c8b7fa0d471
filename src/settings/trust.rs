//! The other signers whose receipts may be reused: a key and a label on each line of a file.

use std::path::PathBuf;

use anyhow::{anyhow, ensure};

use super::{Home, files};
use crate::model::PublicKey;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TrustedKey {
    pub key: PublicKey,
    /// May be empty.
    pub label: String,
}

impl Home {
    /// The user's own key, if there is one yet, and the listed ones. A line that cannot be read
    /// grants nothing.
    pub fn trusted(&self) -> Vec<PublicKey> {
        let text = files::read_text(&self.trust_file()).ok().flatten().unwrap_or_default();
        self.own_keys().chain(text.lines().filter_map(parse).map(|entry| entry.key)).collect()
    }

    /// The listed keys, or what is wrong with the list.
    pub fn trust_list(&self) -> anyhow::Result<Vec<TrustedKey>> {
        let path = self.trust_file();
        let text = files::read_text(&path)?.unwrap_or_default();
        let is_entry = |line: &str| !line.trim().is_empty() && !line.trim().starts_with('#');
        let mistake = |number| anyhow!("{}:{number}: expected a key of 64 hex digits", path.display());
        let entries = text.lines().zip(1..).filter(|(line, _)| is_entry(line));
        entries.map(|(line, number)| parse(line).ok_or_else(|| mistake(number))).collect()
    }

    /// Lists a key, or gives a listed one a new label.
    pub fn trust(&self, key: PublicKey, label: &str) -> anyhow::Result<()> {
        let usable = ed25519_dalek::VerifyingKey::from_bytes(&key.0).is_ok_and(|key| !key.is_weak());
        ensure!(usable, "{key} is not an Ed25519 public key; `click key` prints a machine's");
        ensure!(!label.contains(char::is_control), "a label must be one line of plain text");
        let line = format!("{key} {label}");
        files::rewrite(&self.trust_file(), |text| Ok(without(text, key) + line.trim_end() + "\n"))
    }

    /// Takes a key off the list, and says whether it was on it.
    pub fn distrust(&self, key: PublicKey) -> anyhow::Result<bool> {
        let mut listed = false;
        files::rewrite(&self.trust_file(), |text| {
            listed = text.lines().any(|line| names(line, key));
            Ok(without(text, key))
        })?;
        Ok(listed)
    }

    pub fn trust_file(&self) -> PathBuf {
        self.config_dir().join("trusted-keys")
    }
}

fn parse(line: &str) -> Option<TrustedKey> {
    let line = line.trim();
    let (key, label) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    Some(TrustedKey { key: key.parse().ok()?, label: label.trim().to_owned() })
}

fn names(line: &str, key: PublicKey) -> bool {
    parse(line).is_some_and(|entry| entry.key == key)
}

fn without(text: &str, key: PublicKey) -> String {
    text.lines().filter(|line| !names(line, key)).flat_map(|line| [line, "\n"]).collect()
}
