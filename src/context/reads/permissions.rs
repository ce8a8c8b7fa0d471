//! Whether the user's rules might keep a file from the agent.
//!
//! Hooks run before the host applies those rules, and an outline shows some of the file. The
//! matching here is wider than the hosts' own, since a false alarm only costs an outline.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::model::hook::Host;

const CLAUDE_MANAGED: [&str; 3] =
    ["/etc/claude-code", "/Library/Application Support/ClaudeCode", r"C:\Program Files\ClaudeCode"];

pub fn may_withhold(host: Host, root: &Path, file: &Path, by_shell: bool) -> bool {
    match host {
        Host::Claude => claude_settings(root).any(|text| claude_withholds(&text, file, by_shell)),
        Host::Codex => folders("CODEX_HOME", ".codex", root).iter().any(|folder| codex_withholds(folder)),
    }
}

/// The host's folder of the user's settings, and those of the project.
fn folders(variable: &str, name: &str, root: &Path) -> Vec<PathBuf> {
    let user =
        std::env::var_os(variable).map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(name)));
    let project = std::env::var_os("CLAUDE_PROJECT_DIR").map(|folder| Path::new(&folder).join(name));
    user.into_iter().chain(project).chain([root.join(name)]).collect()
}

fn claude_settings(root: &Path) -> impl Iterator<Item = String> {
    let own = folders("CLAUDE_CONFIG_DIR", ".claude", root).into_iter();
    own.flat_map(|folder| [folder.join("settings.json"), folder.join("settings.local.json")])
        .chain(CLAUDE_MANAGED.map(|folder| Path::new(folder).join("managed-settings.json")))
        .filter_map(|path| read(&path))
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
