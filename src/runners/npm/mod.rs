//! npm, pnpm, Yarn and Bun.

use crate::runners::{
    Launch, Purpose, folders, javascript,
    profile::{Profile, set_default},
    tool::Tool,
};

pub const TOOL: Tool = Tool {
    shared_rules: javascript::rules,
    prepare_below,
    ..Tool::wrapper("npm npx pnpm pnpx yarn bun bunx", package_manager)
};

fn package_manager() -> Profile {
    Profile {
        rules: javascript::rules(),
        prepare: stay_offline,
        ..Profile::new("package manager", Purpose::Analysis)
    }
}

/// An update check would make the run depend on an outside service.
fn stay_offline(launch: &mut Launch) {
    set_default(launch, "npm_config_update_notifier", "false");
}

/// npm checks for an update once a week, but in every run where it cannot note the date, as in a sandbox.
fn prepare_below(launch: &mut Launch) {
    let folder = std::env::current_dir().unwrap_or_default();
    let uses_npm = folder.ancestors().any(|folder| folder.join("package.json").exists());
    if uses_npm && tempfile::tempfile_in(folders::home()).is_err() {
        stay_offline(launch);
    }
}
