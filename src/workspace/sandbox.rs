//! The sandbox that Click runs under.

use std::env;

use super::sockets;
use crate::model::Receipt;

/// Describes how Click is confined, which can be all that made a check fail, or skip a test.
pub fn sandbox() -> String {
    let hosts = [("SANDBOX_RUNTIME", "Claude Code's sandbox"), ("CODEX_SANDBOX", "Codex's sandbox")];
    let mut marks: Vec<_> = hosts
        .iter()
        .filter(|(name, _)| env::var_os(name).is_some())
        .map(|(_, mark)| mark.to_string())
        .collect();
    // procfs does not know this field.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let field =
        |name: &str| status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
    if let Some(filters) = field("Seccomp_filters:").filter(|count| *count != "0") {
        marks.push(format!("{filters} seccomp filters"));
    }
    if env::var_os("CODEX_SANDBOX_NETWORK_DISABLED").is_some() || sockets::are_blocked() {
        marks.push(Receipt::NETWORK_BLOCK.into());
    }
    #[cfg(target_os = "linux")]
    if procfs::net::route().is_ok_and(|routes| routes.is_empty()) {
        marks.push("no route out".into());
    }
    if marks.is_empty() { "no sandbox".into() } else { marks.join(", ") }
}
