//! make, CMake and CTest.

use super::{Adapted, INFORMS, WRITES, any_tool};
use crate::{
    observe::Rules,
    runners::{
        Purpose,
        command::{Command, Stop},
        options::{self, listed, strings},
        profile::{Profile, last_line},
    },
};

pub(super) fn rules() -> Rules {
    Rules {
        builders: strings(
            "cc1 cc1plus as *-as ld ld.* *-ld *-ld.* collect2 ar ranlib clang clang-* clang++* \
             cc c++ gcc g++ gcc-* g++-* *-gcc *-g++ *-gcc-* *-g++-* make gmake ninja",
        ),
        ..Rules::default()
    }
}

pub(super) fn make(command: &Command) -> Adapted {
    let valued = "-C --directory -f --file --makefile -I --include-dir -o --old-file -W --what-if";
    let is_target = |word: &&str| !word.contains('=') && word.parse::<f32>().is_err();
    let targets: Vec<_> =
        options::operands(command.args(), valued).map(|(_, it)| it).filter(is_target).collect();
    if targets.is_empty() || !targets.iter().all(|target| listed("test check", target)) {
        return Err(Stop::Unknown);
    }
    command.refuse("-n --dry-run --just-print --recon -q --question -p --print-data-base -v", INFORMS)?;
    command.refuse("-t --touch", WRITES)?;
    Ok(any_tool(&format!("make {}", targets.join(" "))))
}

pub(super) fn cmake(command: &Command) -> Adapted {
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
    let mut profile = Profile { purpose, ..any_tool("cmake --build") };
    profile.rules.builders.extend(strings("cmake"));
    Ok(profile)
}

pub(super) fn ctest(command: &Command) -> Adapted {
    let args = command.args();
    command.refuse("-N --show-only --print-labels --list-presets", INFORMS)?;
    command
        .refuse("-D --dashboard -M --test-model -T --test-action -S --script -SP", "drives a dashboard")?;
    let fresh = options::find(args, "--rerun-failed --repeat --repeat-until-fail --schedule-random -F");
    let mut profile = any_tool("ctest");
    profile.rules.scratch.push("**/Testing/Temporary".into());
    profile.rules.builders.push("ctest".into());
    Ok(Profile {
        always_runs: fresh.map(|flag| format!("{flag} asks for a new run")),
        summary: |tail| last_line(tail, |line| line.contains("% tests passed")),
        ..profile
    })
}
