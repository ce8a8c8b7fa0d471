//! Claude Code and Codex CLI.
