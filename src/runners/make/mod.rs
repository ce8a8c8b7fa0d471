//! make, and the compilers that it starts.

use crate::{
    command::{Command, Flags, INFORMS, Names, Stop, WRITES, listed, strings},
    observe::Rules,
    runners::{
        profile::Profile,
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool = Tool {
    shared_rules: rules,
    ..Tool::check(Names { programs: "make gmake", ..Names::program("make") }, make)
};

const FLAGS: Flags =
    Flags::words("-C --directory -f --file --makefile -I --include-dir -o --old-file -W --what-if");

fn rules() -> Rules {
    Rules {
        builders: strings(
            "cc1 cc1plus as *-as ld ld.* *-ld *-ld.* collect2 ar ranlib clang clang-* clang++* \
             cc c++ gcc g++ gcc-* g++-* *-gcc *-g++ *-gcc-* *-g++-* make gmake ninja",
        ),
        ..Rules::default()
    }
}

fn make(command: &Command) -> Adapted {
    let is_target = |word: &&str| !word.contains('=') && word.parse::<f32>().is_err();
    let targets: Vec<_> = FLAGS.operands(command.args()).map(|(_, it)| it).filter(is_target).collect();
    if targets.is_empty() || !targets.iter().all(|target| listed("test check", target)) {
        return Err(Stop::Unknown);
    }
    command.refuse("-n --dry-run --just-print --recon -q --question -p --print-data-base -v", INFORMS)?;
    command.refuse("-t --touch", WRITES)?;
    Ok(Profile::starting_anything(&format!("make {}", targets.join(" "))))
}
