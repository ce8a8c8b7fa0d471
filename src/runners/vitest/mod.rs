//! Vitest.

use std::io::IsTerminal;

use crate::{
    command::{Command, Flags, INFORMS, INTERACTS, Names, Stop, WRITES, listed},
    runners::{
        Launch, folders, javascript,
        profile::{Profile, last_line, unseeded, variable},
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool = Tool { routine: ROUTINE, ..javascript::runner_tool(Names::node("vitest"), vitest) };

#[rustfmt::skip]
const ROUTINE: &[&str] = &[
    r"RUN +v\d\S* .*", r"✓ \S+ \(\d+ tests?\)( \d+ms)?", r"(Test Files|Tests|Start at|Duration)  +\d.*",
    // Its advice on speed comes and goes with the machine's load.
    r"(Environment|Import|Transform)  .*% of tracked time.*", r"Isolate  \d+ workers spawned .*",
    r"(at least )?~\S+ faster with isolate: false .*", r"learn more: \S+/improving-performance#\S+",
    r"(create it once per worker with|persist transforms across runs with|on CI this only helps when) .*",
];

/// The flags whose value could pass for a subcommand.
const VALUED: &str = "-c --config -r --root --dir --project --mode --environment --pool --reporter --exclude
    -t --testNamePattern --testTimeout --test-timeout --hookTimeout --hook-timeout --retry --maxConcurrency
    --slowTestThreshold --configLoader";

fn vitest(command: &Command) -> Adapted {
    let args = command.args();
    let verb = Flags::words(VALUED).subcommand(args);
    match verb {
        "watch" | "dev" => return Err(command.untouched(verb, INTERACTS)),
        "bench" | "init" | "list" | "complete" | "doctor" => return Err(Stop::Unknown),
        _ => {}
    }
    command.refuse("-w --watch --ui --open --standalone --api", INTERACTS)?;
    command.refuse("-u --update --clearCache", WRITES)?;
    command.refuse("-v", INFORMS)?;
    javascript::refuse_debugger(command)?;
    let runs_once = verb == "run"
        || args.iter().any(|arg| listed("--run --no-watch --watch=false", arg))
        || command.variable("CI").is_some_and(|value| !value.is_empty() && value != "false");
    if !runs_once && std::io::stdin().is_terminal() {
        return Err(Stop::Untouched("`vitest` without `run` watches for changes in a terminal".into()));
    }
    let shuffled = command.flag("--sequence.shuffle --sequence.shuffle.files --sequence.shuffle.tests");
    let mut rules = javascript::rules();
    rules.scratch.push("~/.local/share/vitest".into());
    rules.scratch.extend(folders::set_by("XDG_DATA_HOME", "vitest"));
    Ok(Profile {
        rules,
        prepare: make_data_folder,
        always_runs: unseeded(shuffled, command.flag("--sequence.seed")),
        summary: |tail| last_line(tail, |line| line.starts_with("Tests ")),
        ..javascript::runner("vitest", command)
    })
}

/// Vitest keeps a token there. A run that had to make the folder would have changed its own input.
fn make_data_folder(launch: &mut Launch) {
    if cfg!(target_os = "linux") && variable(launch, "XDG_DATA_HOME").is_none() && folders::home().is_dir() {
        let _ = std::fs::create_dir_all(folders::home().join(".local/share"));
    }
}
