//! The `go` command.

use super::{Adapted, WRITES, folders};
use crate::{
    observe::Rules,
    runners::{
        Purpose,
        command::{Command, Stop},
        options::{self, strings},
        profile::{Profile, counted, joined},
    },
};

pub(super) fn rules() -> Rules {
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

pub(super) fn go(command: &Command) -> Adapted {
    let verb = options::operands(command.args(), "-C").next().map_or("", |(_, verb)| verb);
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
    let shuffled = options::values(command.args(), "-shuffle --shuffle").any(|value| value == "on");
    let profile = Profile { rules: rules(), ..Profile::new(format!("go {verb}"), purpose) };
    Ok(match purpose {
        Purpose::Analysis => profile,
        Purpose::Test => {
            Profile { always_runs: super::unseeded(shuffled.then_some("-shuffle"), None), summary, ..profile }
        }
    })
}

fn summary(tail: &str) -> Option<String> {
    let packages =
        |start: &str| counted(tail.lines().filter(|line| line.starts_with(start)).count(), "package");
    joined([packages("ok  \t").map(|count| count + " ok"), packages("FAIL\t").map(|count| count + " failed")])
}
