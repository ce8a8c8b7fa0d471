//! Secrets that show by their shape, wherever they came from.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::{Captures, Regex};

use super::{
    tokens::{TOKEN_STARTS, is_random, is_token},
    values::{is_path, is_secret_flag, is_secret_name},
};

/// Whether the first group of a match is a secret.
type Test = fn(&Captures) -> bool;

static SHAPES: LazyLock<Vec<(Regex, Test)>> = LazyLock::new(|| {
    let starts: Vec<_> = TOKEN_STARTS.iter().map(|start| regex::escape(start)).collect();
    let token = format!(r"(?:\b|\\n)(?<secret>(?:{})[\w.-]{{15,}}[\w-])", starts.join("|"));
    let shapes: [(&str, Test); 6] = [
        (&token, |found| is_token(&found["secret"])),
        (r#"://[^\s/:@"']*:(?<secret>[^\s/"']+)@"#, |found| !is_placeholder(&found["secret"])),
        (r"://(?<secret>[\w-]{16,})[:@]", |found| is_random(&found["secret"])),
        (
            r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?<secret>[\w\s+/=\\:,.'\x22]+(?:-\w[\w\s+/=\\:,]+)*)",
            |_| true,
        ),
        (r"\b(?:[Bb]earer|Basic) (?<secret>[\w.+/~-]{12,}=*)", |found| is_random(&found["secret"])),
        (
            r#"(?<name>[\w.-]+)(?<sign>=|["']?: )["']?(?<secret>[^\s"'&;,=\x1b][^\s"'&;,\x1b]{3,})"#,
            is_secret_pair,
        ),
    ];
    let compiled = |shape| Regex::new(&format!("(?-u){shape}")).expect("the shapes are valid");
    shapes.into_iter().map(|(shape, test)| (compiled(shape), test)).collect()
});

pub fn find(text: &[u8]) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for (shape, test) in SHAPES.iter() {
        let mut at = 0;
        while let Some(found) = shape.captures_at(text, at) {
            let Some(secret) = found.name("secret") else { break };
            // What is no secret can hold one, as `url=x?token=y` does.
            at = if test(&found) {
                spans.push(secret.range());
                secret.end()
            } else {
                secret.start() + usize::from(secret.start() == at)
            };
        }
    }
    spans
}

/// In source code and prose, what follows `token=` or `key:` is mostly no secret.
fn is_secret_pair(found: &Captures) -> bool {
    let (name, value) = (&found["name"], &found["secret"]);
    let is_assigned = &found["sign"] == b"=" && value.len() >= super::SHORTEST;
    let is_secret = match () {
        () if name.starts_with(b"-") => is_secret_flag(name) && is_assigned,
        () if !name.iter().any(u8::is_ascii_lowercase) && is_assigned => is_secret_name(name),
        () => is_secret_flag(name) && is_random(value),
    };
    is_secret && !is_placeholder(value) && !is_path(value)
}

/// As in `$TOKEN`, `{password}`, `***` and what is masked already.
fn is_placeholder(text: &[u8]) -> bool {
    text.first().is_some_and(|first| b"${<*".contains(first)) || text.starts_with(super::MASK.as_bytes())
}
