//! Installing, removing and diagnosing the plugin, always through the hosts' own commands.

mod codex_trust;
mod doctor;
mod install;
mod program;

pub use doctor::{Finding, Health, binary, diagnose};
pub use install::{install, prepare_home, remove_files, uninstall};
pub use program::Program;

const MARKETPLACE: &str = "click";
const PLUGIN: &str = "click@click";
