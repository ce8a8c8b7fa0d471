//! CTest.

use crate::{
    command::{Command, INFORMS, Names},
    runners::{
        profile::{Profile, last_line},
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool = Tool::check(Names::program("ctest"), ctest);

fn ctest(command: &Command) -> Adapted {
    command.refuse("-N --show-only --print-labels --list-presets", INFORMS)?;
    command
        .refuse("-D --dashboard -M --test-model -T --test-action -S --script -SP", "drives a dashboard")?;
    let fresh = command.flag("--rerun-failed --repeat --repeat-until-fail --schedule-random -F");
    let mut profile = Profile::starting_anything("ctest");
    profile.rules.scratch.push("**/Testing/Temporary".into());
    profile.rules.builders.push("ctest".into());
    Ok(Profile {
        always_runs: fresh.map(|flag| format!("{flag} asks for a new run")),
        summary: |tail| last_line(tail, |line| line.contains("% tests passed")),
        ..profile
    })
}
