//! Poetry, and PDM and Pipenv, which start a command as it does.

use crate::runners::{Purpose, folders, profile::Profile, tool::Tool};

pub const TOOL: Tool = Tool::wrapper("poetry pdm pipenv", environment_manager);

fn environment_manager() -> Profile {
    Profile {
        package_folders: |_| {
            let caches = [
                ".cache/pypoetry",
                "Library/Caches/pypoetry",
                "AppData/Local/pypoetry/Cache",
                ".local/share",
            ];
            caches
                .iter()
                .map(|cache| folders::home().join(cache).join("virtualenvs"))
                .filter(|it| it.is_dir())
                .collect()
        },
        ..Profile::new("environment manager", Purpose::Analysis)
    }
}
