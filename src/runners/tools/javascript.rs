//! Vitest, Jest, ESLint, the TypeScript compiler, Biome and the package managers.

use std::{
    io::IsTerminal,
    path::{Path, PathBuf},
};

use super::{Adapted, INFORMS, INTERACTS, READS_INPUT, WRITES, folders};
use crate::{
    observe::{Glance, Rules},
    runners::{
        Launch, Purpose,
        command::{Command, Stop},
        options::{self, listed, strings},
        profile::{Profile, counted, joined, last_line, set_default, variable},
    },
};

pub fn is_tool(name: &str) -> bool {
    listed("vitest jest eslint tsc biome", name)
}

pub(super) fn rules() -> Rules {
    Rules {
        scratch: strings(
            "./**/node_modules/.vite* ./**/node_modules/.cache ./**/.nyc_output ~/.npm $TMPDIR/yarn--* $TMPDIR/xfs-*",
        ),
        content_keyed: strings("$TMPDIR/jest_*/jest-transform-cache-*"),
        ignored: strings("~/.npm/_update-notifier-last-checked"),
        products: strings("./**/.eslintcache ./**/coverage"),
        builders: strings("tsc"),
        // Jest's crawl stats every file. It is over before tests are ordered or transformed.
        glances: vec![Glance {
            program: "jest".into(),
            names: strings(super::DOCUMENTS),
            until: strings("perf-cache-* jest-transform-cache-*"),
        }],
        ..Rules::default()
    }
}

/// An update check would make the run depend on an outside service.
pub(super) fn stay_offline(launch: &mut Launch) {
    set_default(launch, "npm_config_update_notifier", "false");
}

fn shuns_helper(command: &Command) -> Option<&'static str> {
    let options = command.variable("NODE_OPTIONS");
    let extends = |options: &String| options.contains("$NODE_OPTIONS") || options.contains("${NODE_OPTIONS}");
    if options != std::env::var("NODE_OPTIONS").ok() && !options.as_ref().is_some_and(extends) {
        Some("the command sets NODE_OPTIONS")
    } else {
        command.variable("NODE_V8_COVERAGE").map(|_| "coverage would measure it")
    }
}

/// The `node_modules` folder that a globally installed program lies in. On Windows the program is a
/// shim beside that folder, and stays the same through an upgrade.
fn global_modules(program: &Path) -> Vec<PathBuf> {
    let program = dunce::canonicalize(program).unwrap_or_default();
    let around = program.ancestors().filter(|it| it.ends_with("node_modules")).last().map(Path::to_owned);
    let beside = || Some(program.with_file_name("node_modules")).filter(|it| it.is_dir());
    around.or_else(beside).into_iter().collect()
}

fn profile(name: &str, purpose: Purpose) -> Profile {
    Profile { rules: rules(), package_folders: global_modules, ..Profile::new(name, purpose) }
}

pub fn package_manager() -> Profile {
    Profile { rules: rules(), prepare: stay_offline, ..Profile::new("package manager", Purpose::Analysis) }
}

fn refuse_debugger(command: &Command) -> Result<(), Stop> {
    command.refuse("--inspect --inspect-brk --inspectBrk", INTERACTS)?;
    match command.variable("NODE_OPTIONS").is_some_and(|options| options.contains("--inspect")) {
        true => Err(Stop::Untouched("NODE_OPTIONS starts a debugger".into())),
        false => Ok(()),
    }
}

pub(super) fn vitest(command: &Command) -> Adapted {
    let args = command.args();
    let valued = "-c --config -r --root --dir --project --reporter -t --testNamePattern --mode --pool";
    let verb = options::operands(args, valued).next().map_or("", |(_, verb)| verb);
    match verb {
        "watch" | "dev" => return Err(command.untouched(verb, INTERACTS)),
        "bench" | "init" | "list" | "complete" | "doctor" => return Err(Stop::Unknown),
        _ => {}
    }
    command.refuse("-w --watch --ui --open --standalone --api", INTERACTS)?;
    command.refuse("-u --update --clearCache", WRITES)?;
    command.refuse("-v", INFORMS)?;
    refuse_debugger(command)?;
    let runs_once = verb == "run"
        || args.iter().any(|arg| listed("--run --no-watch --watch=false", arg))
        || command.variable("CI").is_some_and(|value| !value.is_empty() && value != "false");
    if !runs_once && std::io::stdin().is_terminal() {
        return Err(Stop::Untouched("`vitest` without `run` watches for changes in a terminal".into()));
    }
    let shuffled =
        options::find(args, "--sequence.shuffle --sequence.shuffle.files --sequence.shuffle.tests");
    let mut rules = rules();
    rules.scratch.push("~/.local/share/vitest".into());
    rules.scratch.extend(folders::set_by("XDG_DATA_HOME", "vitest"));
    Ok(Profile {
        rules,
        prepare: |launch| {
            make_data_folder(launch);
            // That cache goes by a module's own text, and hides what plugins read and imports resolve to.
            set_default(launch, "VITEST_FS_MODULE_CACHE", "false");
        },
        always_runs: super::unseeded(shuffled, options::find(args, "--sequence.seed")),
        summary: |tail| last_line(tail, |line| line.starts_with("Tests ")),
        shuns_helper: shuns_helper(command),
        ..profile("vitest", Purpose::Test)
    })
}

/// Vitest keeps a token there. A run that had to make the folder would have changed its own input.
fn make_data_folder(launch: &mut Launch) {
    if cfg!(target_os = "linux") && variable(launch, "XDG_DATA_HOME").is_none() && folders::home().is_dir() {
        let _ = std::fs::create_dir_all(folders::home().join(".local/share"));
    }
}

pub(super) fn jest(command: &Command) -> Adapted {
    let args = command.args();
    command.refuse("--watch --watchAll --watch-all --init", INTERACTS)?;
    command.refuse("-u --updateSnapshot --update-snapshot --clearCache --clear-cache", WRITES)?;
    command.refuse("-v --showConfig --listTests", INFORMS)?;
    refuse_debugger(command)?;
    let from_cache = options::find(args, "-f --onlyFailures --only-failures");
    Ok(Profile {
        always_runs: from_cache
            .map(|flag| format!("{flag} picks tests by the last run"))
            .or_else(|| super::unseeded(options::find(args, "--randomize"), options::find(args, "--seed"))),
        summary: |tail| last_line(tail, |line| line.starts_with("Tests:")),
        shuns_helper: shuns_helper(command),
        ..profile("jest", Purpose::Test)
    })
}

pub(super) fn eslint(command: &Command) -> Adapted {
    command.refuse("--fix --suppress-all --suppress-rule --prune-suppressions", WRITES)?;
    command.refuse("--init --inspect-config --mcp", INTERACTS)?;
    command.refuse("--stdin", READS_INPUT)?;
    command.refuse("-v --env-info --print-config", INFORMS)?;
    refuse_debugger(command)?;
    Ok(Profile {
        summary: |tail| {
            Some(last_line(tail, |line| line.starts_with('✖'))?.trim_start_matches("✖ ").to_owned())
        },
        ..profile("eslint", Purpose::Analysis)
    })
}

pub(super) fn tsc(command: &Command) -> Adapted {
    // The compiler ignores the case of its flags, and takes one dash for two.
    let normal = |arg: &String| arg.to_ascii_lowercase().replacen("--", "-", 1);
    let args: Vec<_> = command.args().iter().map(normal).collect();
    let informing = match options::find(&args, "-b -build") {
        Some(_) => "-dry",
        None => "-v -all -showconfig",
    };
    for (flags, effect) in
        [("-w -watch -lsp -api", INTERACTS), ("-init -clean", WRITES), (informing, INFORMS)]
    {
        if let Some(flag) = options::find(&args, flags) {
            let dash = if flag.len() > 2 { "-" } else { "" };
            return Err(command.untouched(&format!("{dash}{flag}"), effect));
        }
    }
    Ok(Profile {
        summary: |tail| counted(tail.lines().filter(|line| line.contains("error TS")).count(), "error"),
        ..profile("tsc", Purpose::Analysis)
    })
}

pub(super) fn biome(command: &Command) -> Adapted {
    let verb =
        command.args().first().filter(|verb| listed("check lint format ci", verb)).ok_or(Stop::Unknown)?;
    command.refuse("--write --fix --apply --apply-unsafe --suppress", WRITES)?;
    command.refuse("--watch", INTERACTS)?;
    command.refuse("--stdin-file-path", READS_INPUT)?;
    Ok(Profile {
        summary: |tail| {
            let checked = last_line(tail, |line| line.starts_with("Checked "));
            let found = tail.lines().filter_map(|line| line.strip_prefix("Found "));
            let checked = checked.and_then(|line| Some(line.split_once(" in ")?.0.to_owned()));
            joined([checked].into_iter().chain(found.map(|it| Some(it.trim_end_matches('.').to_owned()))))
        },
        ..profile(&format!("biome {verb}"), Purpose::Analysis)
    })
}
