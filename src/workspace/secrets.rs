//! Which values must not leave the machine.

use std::env;

use bstr::{BString, ByteSlice};

use crate::model::bytes_of;

const SECRET_WORDS: &[&str] =
    &["AUTH", "COOKIE", "CREDENTIAL", "DSN", "KEY", "PASS", "PRIVATE", "PWD", "SECRET", "SESSION", "TOKEN"];
/// A shorter value would be found in any output by chance.
const SHORTEST_SECRET: usize = 6;

/// The values of this process's secret-looking variables.
pub fn secret_values() -> Vec<BString> {
    env::vars_os()
        .filter(|(name, value)| looks_secret(bytes_of(name), bytes_of(value)))
        .filter(|(_, value)| value.len() >= SHORTEST_SECRET && !std::path::Path::new(value).exists())
        .map(|(_, value)| bytes_of(&value).to_owned())
        .collect()
}

pub(super) fn looks_secret(name: &[u8], value: &[u8]) -> bool {
    // `GIT_AUTHOR_NAME` is no secret, and a session's id is one only as a login.
    let name = name.to_ascii_uppercase().replace("AUTHOR_", "").replace("SESSION_ID", "");
    let authority = value.split_once_str("://").and_then(|(_, rest)| rest.split_str("/").next());
    let is_place = matches!(&name[..], b"PWD" | b"OLDPWD") || name.starts_with(b"XDG_");
    (!is_place && SECRET_WORDS.iter().any(|word| name.contains_str(word)))
        || authority.is_some_and(|authority| authority.contains(&b'@'))
}
