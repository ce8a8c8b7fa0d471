//! Whether the user's rules might keep a file from the agent.
//!
//! Hooks run before the host applies those rules, and an outline shows some of the file. The
//! matching here is wider than the hosts' own, since a false alarm only costs an outline.

use std::path::Path;

use serde_json::Value;

use crate::{model::hook::Host, settings::hosts, workspace::Process};

pub fn may_withhold(host: Host, cwd: &Path, file: &Path, by_shell: bool) -> bool {
    let Some(arguments) = Process::starter().and_then(|host| host.arguments()) else { return true };
    let folders = hosts::settings_folders(host, cwd);
    match host {
        Host::Claude => {
            // It reads without asking only below the folder in which it was started.
            let is_elsewhere = |start| !dunce::canonicalize(start).is_ok_and(|start| file.starts_with(start));
            let names = ["settings.json", "settings.local.json", "managed-settings.json"];
            let files = folders.iter().flat_map(|folder| names.map(|name| folder.join(name)));
            let mut settings = files
                .map(|path| read(&path).unwrap_or_default())
                .map(Some)
                .chain(values_of(&arguments, "--settings").map(|value| given_settings(value, cwd)));
            let mut disallowed =
                values_of(&arguments, "--disallowedTools").chain(values_of(&arguments, "--disallowed-tools"));
            hosts::claude_project().is_some_and(is_elsewhere)
                || disallowed.any(|rules| rules.contains("Read") || (by_shell && rules.contains("Bash")))
                || settings.any(|text| text.is_none_or(|text| claude_withholds(&text, file, by_shell)))
        }
        Host::Codex => {
            // As in `-c permissions.NAME.filesystem=...`.
            let hides_files = |it: &String| it.contains("permissions") && it.contains('=');
            arguments.iter().any(hides_files) || folders.iter().any(|folder| codex_withholds(folder))
        }
    }
}

/// What follows each use of a flag, up to the next flag.
fn values_of<'a>(arguments: &'a [String], flag: &'a str) -> impl Iterator<Item = &'a str> {
    let uses = arguments.chunk_by(|_, next| !next.starts_with('-'));
    uses.filter_map(move |words| Some((words[0].strip_prefix(flag)?, &words[1..])))
        .flat_map(|(attached, rest)| {
            attached.strip_prefix('=').into_iter().chain(rest.iter().map(String::as_str))
        })
        .filter(|value| !value.is_empty())
}

/// `--settings` takes JSON or the path of a file. `None` if that cannot be read.
fn given_settings(value: &str, cwd: &Path) -> Option<String> {
    if value.trim_start().starts_with('{') {
        return Some(value.to_owned());
    }
    read(&hosts::claude_project().unwrap_or_else(|| cwd.to_owned()).join(value))
}

fn claude_withholds(settings: &str, file: &Path, by_shell: bool) -> bool {
    let settings: Value = serde_json::from_str(settings).unwrap_or_default();
    let strings = |pointer| settings.pointer(pointer).and_then(Value::as_array).into_iter().flatten();
    let mut rules = strings("/permissions/deny").chain(strings("/permissions/ask")).filter_map(Value::as_str);
    let by_rule = rules.any(|rule| match rule.strip_suffix(')').and_then(|rule| rule.split_once('(')) {
        Some(("Read", pattern)) => may_match(pattern, file),
        Some(("Bash", pattern)) => by_shell && (pattern.starts_with("cat") || pattern.starts_with('*')),
        _ => rule == if by_shell { "Bash" } else { "Read" },
    });
    let mut hidden = strings("/sandbox/filesystem/denyRead").filter_map(Value::as_str);
    by_rule || hidden.any(|pattern| may_match(pattern, file))
}

/// Whatever the pattern is anchored to, and for a folder as for a file.
fn may_match(pattern: &str, file: &Path) -> bool {
    let parts: Vec<&str> =
        pattern.split('/').filter(|part| !matches!(*part, "" | "." | ".." | "~")).collect();
    let glob = globset::GlobBuilder::new(&format!("**/{}", parts.join("/"))).case_insensitive(true).build();
    glob.map_or(true, |glob| {
        let glob = glob.compile_matcher();
        file.ancestors().any(|path| glob.is_match(path))
    })
}

fn codex_withholds(folder: &Path) -> bool {
    let says_any = |text: &str, words: [&str; 2]| {
        words.iter().any(|word| text.contains(&format!("\"{word}\"")) || text.contains(&format!("'{word}'")))
    };
    let mut rule_files = std::fs::read_dir(folder.join("rules")).into_iter().flatten().flatten();
    let restricts_cat =
        |rule: &str| says_any(rule, ["cat", "/bin/cat"]) && says_any(rule, ["forbidden", "prompt"]);
    let hides_files = |config: String| {
        let config: toml::Table = config.parse().unwrap_or_default();
        config.get("permissions").is_some_and(|profiles| says_any(&profiles.to_string(), ["deny", "none"]))
    };
    rule_files
        .any(|file| read(&file.path()).is_some_and(|rules| rules.split("prefix_rule").any(restricts_cat)))
        || read(&folder.join("config.toml")).is_some_and(hides_files)
}

fn read(path: &Path) -> Option<String> {
    path.is_file().then(|| std::fs::read_to_string(path).ok())?
}
