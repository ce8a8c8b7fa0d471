//! The plugin's files, which the binary carries, and their way into a host.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{MARKETPLACE, PLUGIN, Program};
use crate::{
    host::notes,
    model::hook::Host,
    settings::{Home, write_atomically},
};

macro_rules! embedded {
    ($($path:literal,)*) => { &[$(($path, include_str!(concat!("../../../", $path))),)*] };
}

/// The marketplace, laid out as in the repository.
const FILES: &[(&str, &str)] = embedded![
    ".claude-plugin/marketplace.json",
    "src/host/plugin/.claude-plugin/plugin.json",
    "src/host/plugin/.codex-plugin/plugin.json",
    "src/host/plugin/README.md",
    "src/host/plugin/commands/dashboard.md",
    "src/host/plugin/commands/mode.md",
    "src/host/plugin/commands/status.md",
    "src/host/plugin/hooks/codex.json",
    "src/host/plugin/hooks/hooks.json",
    "src/host/plugin/hooks/launch.sh",
];

const CLAUDE_HOOKS: &str = "src/host/plugin/hooks/hooks.json";

fn marketplace_folder(home: &Home) -> PathBuf {
    notes::folder(home).join("marketplace")
}

/// Creates the key, which a sandboxed command could not, and unpacks the marketplace.
pub fn prepare_home(home: &Home) -> anyhow::Result<()> {
    home.signing_key()?;
    notes::note_binary(home)?;
    let folder = marketplace_folder(home);
    FILES.iter().try_for_each(|(path, text)| write_atomically(&folder.join(path), text))?;
    if cfg!(windows) {
        write_atomically(&folder.join(CLAUDE_HOOKS), hooks_without_shell()?)?;
    }
    Ok(())
}

/// Claude Code's hooks with this binary as their program. Windows need not have the shell that
/// `launch.sh` takes, and is slow to start one.
fn hooks_without_shell() -> anyhow::Result<String> {
    let hook = json!({"type": "command", "command": notes::own_path()?, "args": ["hook", "claude"]});
    let mut file: Value = serde_json::from_str(include_str!("../plugin/hooks/hooks.json"))?;
    for groups in file["hooks"].as_object_mut().into_iter().flat_map(|events| events.values_mut()) {
        *groups = json!([{"hooks": [hook]}]);
    }
    Ok(format!("{file:#}\n"))
}

/// Whether the installed hooks name another binary than this one, as after an upgrade that moved it.
pub(super) fn hooks_start_another_binary(home: &Home) -> bool {
    let installed = || std::fs::read_to_string(marketplace_folder(home).join(CLAUDE_HOOKS));
    cfg!(windows) && installed().is_ok_and(|text| hooks_without_shell().is_ok_and(|own| own != text))
}

/// Installs or renews the plugin, after [`prepare_home`].
pub fn install(home: &Home, program: &Program) -> anyhow::Result<()> {
    // A host keeps its copy of an earlier release, and may know the name from another source.
    uninstall(home, program)?;
    program.run(&["plugin", "marketplace", "add", &notes::shell_path(&marketplace_folder(home))?])?;
    program.run(&["plugin", if program.host == Host::Claude { "install" } else { "add" }, PLUGIN])?;
    Ok(())
}

/// Whether there was anything to remove.
pub fn uninstall(home: &Home, program: &Program) -> anyhow::Result<bool> {
    // The listings fail once a marketplace's folder is gone, so the removals are simply tried.
    let was_installed = program.plugin().is_ok_and(|plugin| plugin.is_some());
    let removed =
        program.run(&["plugin", if program.host == Host::Claude { "uninstall" } else { "remove" }, PLUGIN]);
    if was_installed {
        removed?;
    }
    let was_known = program.run(&["plugin", "marketplace", "remove", MARKETPLACE]).is_ok();
    notes::forget_start(home, program.host);
    Ok(was_installed || was_known)
}

/// Deletes what installation and the hooks wrote. The key, settings and receipts stay.
pub fn remove_files(home: &Home) -> anyhow::Result<()> {
    let folder = notes::folder(home);
    if folder.exists() {
        fs_err::remove_dir_all(folder)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::FILES;

    #[test]
    fn every_file_of_the_plugin_is_embedded() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        for entry in walkdir::WalkDir::new(root.join("src/host/plugin")) {
            let path = entry.unwrap().path().to_owned();
            assert!(path.is_dir() || FILES.iter().any(|(name, _)| root.join(name) == path), "{path:?}");
        }
    }

    #[test]
    fn the_plugin_has_the_version_of_the_package() {
        for (_, text) in FILES.iter().filter(|(name, _)| name.ends_with("/plugin.json")) {
            let manifest: serde_json::Value = serde_json::from_str(text).unwrap();
            assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
        }
    }
}
