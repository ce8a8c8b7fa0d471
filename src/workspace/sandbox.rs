//! The sandbox that Click runs under.

use std::env;

/// Describes how Click is confined, which can be all that made a check fail.
pub fn sandbox() -> String {
    let hosts = [
        ("SANDBOX_RUNTIME", "Claude Code's sandbox"),
        ("CODEX_SANDBOX", "Codex's sandbox"),
        ("CODEX_SANDBOX_NETWORK_DISABLED", "Codex's network block"),
    ];
    let mut marks: Vec<_> = hosts
        .iter()
        .filter(|(name, _)| env::var_os(name).is_some())
        .map(|(_, mark)| mark.to_string())
        .collect();
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let field =
        |name: &str| status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
    if let Some(filters) = field("Seccomp_filters:").filter(|count| *count != "0") {
        marks.push(format!("{filters} seccomp filters"));
    }
    if field("Uid:") == Some("0") {
        marks.push("root".into());
    }
    if marks.is_empty() { "no sandbox".into() } else { marks.join(", ") }
}
