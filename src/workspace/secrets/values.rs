//! What makes a name or a value look secret, and the forms in which a value gets printed.

use bstr::ByteSlice;

use super::tokens::{is_token, random_runs};
use crate::model::{Check, os_string_of};

#[rustfmt::skip]
const ANYWHERE_IN_A_NAME: &[&str] = &[
    "AUTH", "BEARER", "COOKIE", "CREDENTIAL", "DSN", "KEY", "MNEMONIC", "PASS", "PRIVATE", "PWD", "SECRET",
    "SESSION", "TOKEN", "WEBHOOK",
];
/// These count only whole, or `PATH` would be a secret.
const WORDS_OF_A_NAME: &[&str] = &["CREDS", "HMAC", "JWT", "OTP", "PAT", "PSK", "PW", "SALT", "SAS"];
/// Flags are read more narrowly, since `--passWithNoTests` and `--keyword` take no secret.
#[rustfmt::skip]
const LAST_WORDS_OF_A_FLAG: &[&str] = &[
    "AUTH", "AUTHORIZATION", "BEARER", "COOKIE", "CREDENTIAL", "CREDENTIALS", "DSN", "JWT", "KEY", "PASS", "PAT",
    "PW", "PWD", "SIG",
];
const ENDS_OF_A_FLAG: &[&str] = &[
    "ACCESSKEY",
    "ACCOUNTKEY",
    "APIKEY",
    "PASSPHRASE",
    "PASSWD",
    "PASSWORD",
    "SECRET",
    "SECRETKEY",
    "TOKEN",
];

pub fn looks_secret(name: &[u8], value: &[u8]) -> bool {
    is_secret_name(name)
        || is_token(value)
        || logins(value).next().is_some()
        || !secret_parts(value).is_empty()
}

pub fn is_secret_name(name: &[u8]) -> bool {
    // `GIT_AUTHOR_NAME` is no secret, and a session's id is one only as a login.
    let name = name.to_ascii_uppercase().replace("AUTHOR_", "").replace("SESSION_ID", "");
    let is_place = matches!(&name[..], b"PWD" | b"OLDPWD") || name.starts_with(b"XDG_");
    !is_place
        && (ANYWHERE_IN_A_NAME.iter().any(|word| name.contains_str(word))
            || words(&name).any(|word| is_among(WORDS_OF_A_NAME, word)))
}

/// For a flag, or a key in a URL's query or in a connection string.
pub fn is_secret_flag(name: &[u8]) -> bool {
    let name = name.to_ascii_uppercase();
    !name.starts_with(b"--NO-")
        && (ENDS_OF_A_FLAG.iter().any(|end| name.ends_with_str(end))
            || words(&name).last().is_some_and(|word| is_among(LAST_WORDS_OF_A_FLAG, word)))
}

pub fn is_name(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(byte))
}

/// A variable such as `SSH_KEY` often says where the secret is.
pub fn is_path(value: &[u8]) -> bool {
    let has_shape = value.find_byteset(br"/\.").is_some();
    value.starts_with(Check::ROOT) || has_shape && std::path::Path::new(&os_string_of(value)).exists()
}

/// The passwords of URLs, and the secret pairs of a query or a connection string.
pub fn secret_parts(value: &[u8]) -> Vec<&[u8]> {
    let password = |login| match <[u8]>::split_once_str(login, ":") {
        Some((user, password)) => [random_runs(user, 16).next().map(|_| user), Some(password)],
        None => [random_runs(login, 16).next().map(|_| login), None],
    };
    let pairs = value.split(|byte| b";&? ".contains(byte)).filter_map(|pair| pair.split_once_str("="));
    let secret = pairs.filter(|(name, value)| is_name(name) && is_secret_flag(name) && !is_path(value));
    logins(value).flat_map(password).flatten().chain(secret.map(|(_, value)| value)).collect()
}

/// What stands before the `@` of each URL.
fn logins(value: &[u8]) -> impl Iterator<Item = &[u8]> {
    value.split_str("://").skip(1).filter_map(|rest| {
        let authority = rest.split(|byte| b"/ \n".contains(byte)).next()?;
        Some(authority.rsplit_once_str("@")?.0)
    })
}

/// The value, each of its lines, and each as JSON and as a URL spell it.
pub fn printed_forms(value: &[u8]) -> Vec<Vec<u8>> {
    let mut forms = vec![value.to_vec()];
    let lines = value.lines().flat_map(|line| line.split_str(r"\n"));
    for line in lines.map(<[u8]>::trim).filter(|line| !line.starts_with(b"-----")) {
        let json = serde_json::Value::from(line.to_str_lossy()).to_string();
        let json = json.as_bytes()[1..json.len() - 1].to_vec();
        forms.extend([line.to_vec(), json, percent_encoded(line), percent_decoded(line)]);
    }
    forms.sort();
    forms.dedup();
    forms
}

fn percent_encoded(text: &[u8]) -> Vec<u8> {
    let mut encoded = Vec::new();
    for &byte in text {
        match byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) {
            true => encoded.push(byte),
            false => encoded.extend(format!("%{byte:02X}").bytes()),
        }
    }
    encoded
}

fn percent_decoded(text: &[u8]) -> Vec<u8> {
    let mut parts = text.split_str("%");
    let mut decoded = parts.next().unwrap_or_default().to_vec();
    for part in parts {
        match part.split_at_checked(2).and_then(|(digits, rest)| Some((hex::decode(digits).ok()?, rest))) {
            Some((byte, rest)) => decoded.extend(byte.iter().chain(rest)),
            None => decoded.extend(b"%".iter().chain(part)),
        }
    }
    decoded
}

fn words(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    name.split(|byte| !byte.is_ascii_alphabetic())
}

fn is_among(list: &[&str], word: &[u8]) -> bool {
    list.iter().any(|listed| listed.as_bytes() == word)
}
