//! Whether a helper can be loaded into a command's runner without anything else noticing.
//!
//! A helper arrives through a variable, which it restores. Whatever comes to that variable first, as
//! `${PYTHONPATH:-src}` or a Makefile's `?=` does, would act on Click's value.

use super::{
    command::{Found, Route},
    options::listed,
};

/// Why the command must run without a helper.
pub fn obstacle(found: &Found, words: &[String]) -> Option<String> {
    let Some(route) = &found.route else { return Some("other commands would get its variables".into()) };
    let in_wrappers = || {
        let head = &words[..words.len().saturating_sub(route.typed)];
        listed("pytest unittest", route.tool).then(|| before_python(route, head))?
    };
    let why = found.parts.iter().find_map(|part| part.adapter.shuns_helper()).or_else(in_wrappers)?;
    Some(format!("Click's helper does not load into the runner: {why}"))
}

/// `head` holds the typed words before the runner's own arguments.
fn before_python(route: &Route, head: &[String]) -> Option<&'static str> {
    let is_behind = |names: &str| route.wrappers.iter().any(|wrapper| listed(names, wrapper));
    let names_file = head.iter().any(|word| word.starts_with("--env-file"))
        || (is_behind("uv uvx") && std::env::var_os("UV_ENV_FILE").is_some());
    let dotenv_sets_path =
        || std::fs::read_to_string(route.folder.join(".env")).is_ok_and(|text| text.contains("PYTHONPATH"));
    let isolates = |word: &String| {
        let switches = word.strip_prefix('-').unwrap_or_default().split(['-', 'm', 'W', 'X']).next();
        switches.is_some_and(|switches| switches.contains(['E', 'I', 'S']))
    };
    if names_file || (is_behind("poetry pdm pipenv") && dotenv_sets_path()) {
        Some("a file of variables may set PYTHONPATH")
    } else if head.iter().any(isolates) {
        Some("Python is told to ignore it")
    } else if is_behind("npm pnpm yarn") && route.wrappers.len() > 1 {
        Some("a package script starts it through another program")
    } else {
        None
    }
}
