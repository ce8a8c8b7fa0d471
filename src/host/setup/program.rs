//! A host's own command.

use std::{
    path::PathBuf,
    process::{Command, Stdio},
};

use anyhow::{Context, ensure};
use serde_json::Value;

use super::PLUGIN;
use crate::{model::hook::Host, shell};

pub struct Program {
    pub host: Host,
    path: PathBuf,
}

/// The plugin as a host lists it.
pub struct Installed {
    pub version: String,
    pub enabled: bool,
}

impl Program {
    pub fn find(host: Host) -> Option<Self> {
        which::which(host.name()).ok().map(|path| Self { host, path })
    }

    pub(super) fn command(&self) -> Command {
        Command::new(&self.path)
    }

    /// Its output, or an error with what it said.
    pub(super) fn run(&self, args: &[&str]) -> anyhow::Result<String> {
        let line = || shell::join([self.host.name()].iter().chain(args));
        let started = self.command().args(args).stdin(Stdio::null()).output();
        let output = started.with_context(|| format!("cannot start {}", self.path.display()))?;
        let (stdout, stderr) =
            (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        ensure!(output.status.success(), "`{}` failed: {}", line(), format!("{stdout}{stderr}").trim());
        Ok(stdout.into_owned())
    }

    /// A listing's rows. Claude Code prints an array, and Codex one under `key`.
    pub(super) fn list(&self, args: &[&str], key: &str) -> anyhow::Result<Vec<Value>> {
        let unreadable = || format!("cannot read the output of `{} {}`", self.host.name(), args.join(" "));
        let listing: Value = serde_json::from_str(&self.run(args)?).with_context(unreadable)?;
        listing.as_array().or(listing[key].as_array()).cloned().with_context(unreadable)
    }

    pub(super) fn plugin(&self) -> anyhow::Result<Option<Installed>> {
        let plugins = self.list(&["plugin", "list", "--json"], "installed")?;
        let own = plugins.iter().find(|plugin| plugin["id"] == PLUGIN || plugin["pluginId"] == PLUGIN);
        Ok(own.map(|plugin| Installed {
            version: plugin["version"].as_str().unwrap_or("unknown").to_owned(),
            enabled: plugin["enabled"] != false,
        }))
    }
}
