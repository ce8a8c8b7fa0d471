//! The key that signs this machine's receipts: 32 secret bytes, written as hex.

use std::{io::ErrorKind, path::PathBuf};

use anyhow::{Context, anyhow};
use ed25519_dalek::SigningKey;

use super::{Home, files};
use crate::model::PublicKey;

const VARIABLE: &str = "CLICK_SIGNING_KEY";

impl Home {
    /// `$CLICK_SIGNING_KEY`, else the key file, which is created if it is missing.
    pub fn signing_key(&self) -> anyhow::Result<SigningKey> {
        match self.existing_signing_key()? {
            Some(key) => Ok(key),
            None => self.create_key().context("cannot create a signing key"),
        }
    }

    /// As [`Home::signing_key`], but never creates one.
    pub fn existing_signing_key(&self) -> anyhow::Result<Option<SigningKey>> {
        key_in_environment()?.map_or_else(|| self.key_in_file(), |key| Ok(Some(key)))
    }

    pub fn key_file(&self) -> PathBuf {
        self.state_dir().join("signing-key")
    }

    /// The public halves of the keys that this process could sign with.
    pub(super) fn own_keys(&self) -> impl Iterator<Item = PublicKey> + use<> {
        let readable = [key_in_environment(), self.key_in_file()].into_iter().flatten().flatten();
        readable.map(|key| PublicKey::of(&key))
    }

    fn key_in_file(&self) -> anyhow::Result<Option<SigningKey>> {
        let path = self.key_file();
        let damaged = || anyhow!("{} is not a signing key; delete it to get a new one", path.display());
        files::read_text(&path)?.map(|text| parse(&text).ok_or_else(damaged)).transpose()
    }

    fn create_key(&self) -> anyhow::Result<SigningKey> {
        let (key, path) = (new_key()?, self.key_file());
        let staged = files::staged_beside(&path, format!("{}\n", hex::encode(key.as_bytes())).as_bytes())?;
        staged.as_file().sync_all()?;
        match staged.persist_noclobber(&path) {
            Ok(_) => Ok(key),
            // Another process got there first, and may have signed with its key already.
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => {
                self.key_in_file()?.with_context(|| format!("{} cannot be read", path.display()))
            }
            Err(failure) => Err(failure.error).with_context(|| path.display().to_string()),
        }
    }
}

pub fn new_key() -> anyhow::Result<SigningKey> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).map_err(|error| anyhow!("no randomness: {error}"))?;
    Ok(SigningKey::from_bytes(&secret))
}

fn key_in_environment() -> anyhow::Result<Option<SigningKey>> {
    let value = std::env::var_os(VARIABLE).unwrap_or_default();
    // CI systems hand an empty value to jobs that may not see a secret.
    if value.is_empty() {
        return Ok(None);
    }
    let key = value.to_str().and_then(parse);
    key.map(Some).with_context(|| format!("{VARIABLE} is not a signing key of 64 hex digits"))
}

fn parse(text: &str) -> Option<SigningKey> {
    let mut secret = [0; 32];
    hex::decode_to_slice(text.trim(), &mut secret).ok()?;
    Some(SigningKey::from_bytes(&secret))
}
