//! The `go` command.

mod cache;
#[cfg(target_os = "linux")]
mod helper;

use crate::{
    command::{Command, Flags, Names, Stop, WRITES, strings},
    observe::Rules,
    runners::{
        Purpose, folders,
        profile::{Profile, counted, joined, unseeded},
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool = Tool {
    shared_rules: rules,
    #[cfg(target_os = "linux")]
    own_helper: Some(helper::main),
    result_cache: Some(|| Box::<cache::GoVerdicts>::default()),
    routine: ROUTINE,
    ..Tool::check(Names::program("go"), go)
};

#[rustfmt::skip]
const ROUTINE: &[&str] = &[
    r"ok  \t\S+\t([\d.]+s|\(cached\))", r"\?   \t\S+\t\[no test files\]", "PASS",
];

fn rules() -> Rules {
    let caches = [
        strings("~/.cache/go-build"),
        folders::set_by("GOCACHE", ""),
        folders::set_by("XDG_CACHE_HOME", "go-build"),
    ]
    .concat();
    // That leaves `testexpire.txt` an input, so no pass outlasts `go clean -testcache`.
    let entries = caches.iter().map(|cache| format!("{cache}/{{[0-9a-f][0-9a-f],README,trim.txt}}"));
    Rules {
        content_keyed: entries.collect(),
        scratch: [caches, folders::set_by("XDG_CONFIG_HOME", "go/telemetry")].concat(),
        builders: strings("go"),
        ..Rules::default()
    }
}

fn go(command: &Command) -> Adapted {
    let verb = Flags::words("-C").subcommand(command.args());
    let purpose = match verb {
        "test" => Purpose::Test,
        "vet" | "build" => Purpose::Analysis,
        _ => return Err(Stop::Unknown),
    };
    command.refuse("-update --update -fix --fix", WRITES)?;
    command.refuse(
        "-fuzz --fuzz -test.fuzz -bench --bench -test.bench",
        "measures or searches anew each time",
    )?;
    let shuffled = command.values("-shuffle --shuffle").any(|value| value == "on");
    let profile = Profile { rules: rules(), ..Profile::new(format!("go {verb}"), purpose) };
    Ok(match purpose {
        Purpose::Analysis => profile,
        Purpose::Test => {
            let always_runs = unseeded(shuffled.then(|| "-shuffle".into()), None);
            let profile = Profile { always_runs, summary, ..profile };
            #[cfg(target_os = "linux")]
            let profile = if command.in_script { profile } else { helper::added_to(profile) };
            profile
        }
    })
}

fn summary(tail: &str) -> Option<String> {
    let packages =
        |start: &str| counted(tail.lines().filter(|line| line.starts_with(start)).count(), "package");
    joined([packages("ok  \t").map(|count| count + " ok"), packages("FAIL\t").map(|count| count + " failed")])
}
