//! `cmake --build`.

use crate::{
    command::{Command, Names, Stop, WRITES, listed, strings},
    runners::{
        Purpose,
        profile::Profile,
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool = Tool::check(Names::program("cmake"), cmake);

fn cmake(command: &Command) -> Adapted {
    let args = command.args();
    if args.first().is_none_or(|first| first != "--build") {
        return Err(Stop::Unknown);
    }
    let targets = || args.iter().skip(2).map(|arg| arg.trim_start_matches("--target="));
    let changes_things =
        |target: &&str| listed("clean install uninstall format", target) || target.starts_with("install/");
    if let Some(target) = targets().find(changes_things) {
        return Err(command.untouched(&format!("--target {target}"), WRITES));
    }
    let purpose =
        if targets().any(|it| listed("test check", it)) { Purpose::Test } else { Purpose::Analysis };
    let mut profile = Profile { purpose, ..Profile::starting_anything("cmake --build") };
    profile.rules.builders.extend(strings("cmake"));
    Ok(profile)
}
