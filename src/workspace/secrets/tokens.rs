//! Text that was drawn at random, as a service's token is.

/// How the tokens of well-known services start.
#[rustfmt::skip]
pub const TOKEN_STARTS: &[&str] = &[
    "AGE-SECRET-KEY-", "AIza", "AKIA", "ASIA", "SG.", "dckr_pat_", "dop_v1_", "eyJ", "gho_", "ghp_", "ghr_",
    "ghs_", "ghu_", "github_pat_", "glpat-", "glrt-", "hf_", "hvs.", "npm_", "pypi-", "rk_live_", "rk_test_",
    "shpat_", "sk-", "sk_live_", "sk_test_", "whsec_", "xapp-", "xoxa-", "xoxb-", "xoxp-", "xoxr-", "xoxs-",
    "ya29.",
];

pub fn is_token(value: &[u8]) -> bool {
    let is_drawn =
        |rest: &[u8]| is_random(rest) || rest.len() == 16 && rest.iter().all(u8::is_ascii_uppercase);
    let mut rests = TOKEN_STARTS.iter().filter_map(|start| value.strip_prefix(start.as_bytes()));
    rests.any(|rest| rest.len() >= 16 && is_drawn(rest))
}

pub fn is_random(text: &[u8]) -> bool {
    random_runs(text, 8).next().is_some()
}

/// The stretches of at least `length` letters and digits that look drawn by lot.
pub fn random_runs(value: &[u8], length: usize) -> impl Iterator<Item = &[u8]> {
    let is_random = |run: &[u8]| {
        let has_both = run.iter().any(u8::is_ascii_digit) && run.iter().any(u8::is_ascii_alphabetic);
        let changes = run.windows(2).filter(|two| two[0].is_ascii_lowercase() != two[1].is_ascii_lowercase());
        has_both || changes.count() * 5 > run.len() * 2
    };
    value.split(|byte| !byte.is_ascii_alphanumeric()).filter(move |run| run.len() >= length && is_random(run))
}
