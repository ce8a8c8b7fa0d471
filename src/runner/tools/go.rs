//! The `go` command.

use std::{fs, path::PathBuf};

use super::{
    Adapted, WRITES,
    folders::{self, home},
};
use crate::{
    observe::Rules,
    runner::{
        Launch, Purpose,
        command::{Command, Stop},
        options::{self, strings},
        profile::{Profile, counted, joined, variable},
    },
};

pub(super) fn rules() -> Rules {
    let mut content_keyed = strings("~/.cache/go-build");
    content_keyed.extend(folders::set_by("GOCACHE", ""));
    content_keyed.extend(folders::set_by("XDG_CACHE_HOME", "go-build"));
    Rules {
        scratch: folders::set_by("XDG_CONFIG_HOME", "go/telemetry"),
        content_keyed,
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
        Purpose::Test => Profile {
            always_runs: super::unseeded(shuffled.then_some("-shuffle"), None),
            prepare: bypass_test_cache,
            summary,
            ..profile
        },
    })
}

/// A result from Go's own cache hides what the test reads and contacts. `GOFLAGS` reaches `go`
/// behind any wrapper, yields to a typed `-count`, and is ignored by commands without that flag.
pub(super) fn bypass_test_cache(launch: &mut Launch) {
    let own = variable(launch, "GOFLAGS").filter(|flags| !flags.is_empty());
    let mut flags = own.or_else(|| configured("GOFLAGS").map(Into::into)).unwrap_or_default();
    if !flags.to_string_lossy().contains("-count=") {
        flags.push(if flags.is_empty() { "-count=1" } else { " -count=1" });
        launch.env.push(("GOFLAGS".into(), flags));
    }
}

/// The file that `go env -w` writes.
fn settings_file() -> PathBuf {
    let set = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let folder = match std::env::consts::OS {
        "macos" => home().join("Library/Application Support"),
        "windows" => set("AppData").unwrap_or_default(),
        _ => set("XDG_CONFIG_HOME").unwrap_or_else(|| home().join(".config")),
    };
    set("GOENV").unwrap_or_else(|| folder.join("go/env"))
}

fn configured(name: &str) -> Option<String> {
    let settings = fs::read_to_string(settings_file()).ok()?;
    settings.lines().rev().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
}

fn summary(tail: &str) -> Option<String> {
    let packages =
        |start: &str| counted(tail.lines().filter(|line| line.starts_with(start)).count(), "package");
    joined([packages("ok  \t").map(|count| count + " ok"), packages("FAIL\t").map(|count| count + " failed")])
}
