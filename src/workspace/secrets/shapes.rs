//! Secrets that show by their shape, wherever they came from.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::{Captures, Regex};

use super::values::{is_path, is_secret_flag, is_secret_name, random_runs};

/// How the tokens of well-known services start.
#[rustfmt::skip]
const TOKEN_STARTS: &[&str] = &[
    "AGE-SECRET-KEY-", "AIza", "AKIA", "ASIA", "SG.", "dckr_pat_", "dop_v1_", "eyJ", "gho_", "ghp_", "ghr_",
    "ghs_", "ghu_", "github_pat_", "glpat-", "glrt-", "hf_", "hvs.", "npm_", "pypi-", "rk_live_", "rk_test_",
    "shpat_", "sk-", "sk_live_", "sk_test_", "whsec_", "xapp-", "xoxa-", "xoxb-", "xoxp-", "xoxr-", "xoxs-",
    "ya29.",
];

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

pub fn is_token(value: &[u8]) -> bool {
    let is_drawn =
        |rest: &[u8]| is_random(rest) || rest.len() == 16 && rest.iter().all(u8::is_ascii_uppercase);
    let mut rests = TOKEN_STARTS.iter().filter_map(|start| value.strip_prefix(start.as_bytes()));
    rests.any(|rest| rest.len() >= 16 && is_drawn(rest))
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

fn is_random(text: &[u8]) -> bool {
    random_runs(text, 8).next().is_some()
}

/// As in `$TOKEN`, `{password}`, `***` and what is masked already.
fn is_placeholder(text: &[u8]) -> bool {
    text.first().is_some_and(|first| b"${<*".contains(first)) || text.starts_with(super::MASK.as_bytes())
}
