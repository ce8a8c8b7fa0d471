//! The files that only the user may change, whatever a contract says.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::paths;
use crate::{
    model::{Digest, hook::Host, spelling::folded},
    reuse::POLICY_PATH,
    settings::{Home, hosts},
};

const CLAUDE_SETTINGS: [&str; 2] = ["settings.json", "settings.local.json"];
const CODEX_SETTINGS: [&str; 2] = ["config.toml", "hooks.json"];

/// The keys of a host's settings that decide whether Click's hooks run, and with which home. The
/// hosts write other keys by themselves, as when the user answers a permission prompt.
const HOOK_KEYS: [&str; 6] = ["hooks", "disableAllHooks", "enabledPlugins", "env", "plugins", "features"];

pub struct Protected {
    root: PathBuf,
    click_folders: [PathBuf; 2],
    click_files: [PathBuf; 3],
    /// The user's folders of Claude Code and Codex.
    host_folders: [PathBuf; 2],
    host_files: Vec<PathBuf>,
}

impl Protected {
    pub fn new(home: &Home, root: &Path) -> Self {
        let [claude, codex] = [Host::Claude, Host::Codex]
            .map(|host| paths::resolve(&hosts::user_folder(host).unwrap_or_default()));
        let settings = [
            (&claude, CLAUDE_SETTINGS),
            (&root.join(".claude"), CLAUDE_SETTINGS),
            (&codex, CODEX_SETTINGS),
            (&root.join(".codex"), CODEX_SETTINGS),
        ];
        let host_files = settings.iter().flat_map(|(folder, names)| names.map(|name| folder.join(name)));
        Self {
            root: root.to_owned(),
            click_folders: [home.config_dir(), home.state_dir()].map(paths::resolve),
            click_files: [root.join(POLICY_PATH), home.config_file(), home.trust_file()]
                .map(|file| paths::resolve(&file)),
            host_files: host_files.map(|file| paths::resolve(&file)).collect(),
            host_folders: [claude, codex],
        }
    }

    /// What a resolved path is, if it is protected.
    pub fn describe(&self, path: &Path) -> Option<&'static str> {
        let inside = folded(&paths::inside(&self.root, path).unwrap_or_default());
        let names: Vec<_> = inside.split('/').collect();
        let is_host_setting = match names[..] {
            [.., ".claude" | ".codex"] => !path.is_dir(),
            // A prompt that is scheduled here would pass for the user's.
            [.., ".claude", "scheduled_tasks.json"] => true,
            [.., ".claude", name] => CLAUDE_SETTINGS.contains(&name),
            [.., ".codex", name] => CODEX_SETTINGS.contains(&name),
            _ => false,
        };
        let holds = |folder: &PathBuf| path.starts_with(folder) && !self.root.starts_with(folder);
        if inside == POLICY_PATH || path == self.click_files[0] {
            Some("Click's policy")
        } else if names.contains(&".click") || self.click_folders.iter().any(holds) {
            Some("part of Click's own settings and records")
        } else if is_host_setting || self.is_host_file(path) || self.host_folders.iter().any(holds) {
            Some("part of the host's settings")
        } else {
            names.contains(&".git").then_some("part of git's own folder")
        }
    }

    pub fn is_host_file(&self, path: &Path) -> bool {
        self.host_files.iter().any(|file| file == path)
    }

    /// Claude Code keeps its plans and its memory in its own folder, through its edit tools.
    pub fn is_agents_note(&self, path: &Path) -> bool {
        let below = paths::inside(&self.host_folders[0], path).unwrap_or_default();
        let names: Vec<_> = below.split('/').collect();
        below.ends_with(".md") && matches!(names[..], ["plans", ..] | ["projects", _, "memory", ..])
    }

    /// The settings that a script could change unseen by the tree, each with a hash of what counts in it.
    pub fn digests(&self) -> impl Iterator<Item = (&Path, Digest)> {
        let whole = self.click_files.iter().map(|file| (file.as_path(), Digest::of(&contents(file))));
        whole.chain(self.host_files.iter().map(|file| (file.as_path(), hook_settings(file))))
    }
}

/// Nothing for what is not a file, such as the device that a sandbox mounts in its place.
pub fn contents(file: &Path) -> Vec<u8> {
    if file.is_file() { std::fs::read(file).unwrap_or_default() } else { Vec::new() }
}

fn hook_settings(file: &Path) -> Digest {
    let bytes = contents(file);
    let parsed = serde_json::from_slice::<Value>(&bytes).ok().or_else(|| toml::from_slice(&bytes).ok());
    match parsed.or(bytes.is_empty().then_some(Value::Null)) {
        Some(settings) => Digest::of(HOOK_KEYS.map(|key| settings[key].to_string()).join("\n").as_bytes()),
        None => Digest::of(&bytes),
    }
}
