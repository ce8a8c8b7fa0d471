//! The secrets that are typed into a command line.

use bstr::{BString, ByteSlice};

use super::{
    Secrets,
    values::{is_name, is_path, is_secret_flag, secret_parts},
};

pub fn add(secrets: &mut Secrets, argv: &[BString]) {
    add_words(secrets, argv, false);
}

fn add_words(secrets: &mut Secrets, words: &[BString], in_script: bool) {
    let mut flag: &[u8] = b"";
    for word in words {
        add_word(secrets, flag, word, in_script);
        // A script, as after `sh -c`. Its words are shorter than it, so this ends.
        if word.contains_str(" ") {
            let parts = shlex::bytes::split(word).unwrap_or_else(|| word.fields().map(Vec::from).collect());
            let shorter = parts.iter().filter(|part| part.len() < word.len());
            let parts: Vec<_> = shorter.map(|part| part.trim_end_with(|c| c == ';').into()).collect();
            add_words(secrets, &parts, true);
        }
        flag = if word.starts_with(b"-") && is_name(word) { word } else { b"" };
    }
}

/// `flag` is the word before, if that may take this one as its value.
fn add_word(secrets: &mut Secrets, flag: &[u8], word: &[u8], in_script: bool) {
    secret_parts(word).iter().for_each(|part| secrets.add_value(part));
    if is_secret_flag(flag) && !word.starts_with(b"-") && !is_path(word) {
        secrets.add_value(word);
    } else if let (b"-u" | b"--user", Some((_, password))) = (flag, word.split_once_str(":"))
        && !password.starts_with(b":")
    {
        secrets.add_value(password);
    }
    let Some((name, value)) = word.split_once_str("=") else { return };
    if !is_name(name) || value.starts_with(b"$") {
        return;
    }
    if name.starts_with(b"-") {
        // The value may be an assignment itself, as in `--env=API_TOKEN=…`.
        add_word(secrets, name, value, in_script);
    } else if in_script && name.iter().any(u8::is_ascii_lowercase) {
        // It is as likely to be code or prose as a setting.
        secrets.add_variable(name, value);
    } else {
        secrets.add_setting(name, value);
    }
}
