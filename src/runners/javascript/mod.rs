//! What the tools that run on Node.js share.

pub mod split;
mod wrapping;

use std::path::{Path, PathBuf};

use crate::{
    command::{Command, INTERACTS, Stop, strings},
    observe::{KindProbe, Rules},
    runners::{
        Purpose,
        profile::{DOCUMENTS, Profile},
    },
};

pub fn rules() -> Rules {
    Rules {
        scratch: strings(
            "./**/node_modules/.vite* ./**/node_modules/.cache ./**/.nyc_output ~/.npm $TMPDIR/yarn--* $TMPDIR/xfs-*",
        ),
        content_keyed: strings("$TMPDIR/jest_*/{jest-transform-cache,perf-cache}-*"),
        ignored: strings("~/.npm/_update-notifier-last-checked"),
        products: strings("./**/.eslintcache ./**/coverage"),
        builders: strings("tsc"),
        // Jest's crawl stats every file. It is over before tests are ordered or transformed.
        kind_probes: vec![KindProbe {
            program: "jest".into(),
            names: strings(DOCUMENTS),
            until: strings("perf-cache-* jest-transform-cache-*"),
        }],
        ..Rules::default()
    }
}

pub fn shuns_helper(command: &Command) -> Option<&'static str> {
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

pub fn profile(name: &str, purpose: Purpose) -> Profile {
    Profile { rules: rules(), package_folders: global_modules, ..Profile::new(name, purpose) }
}

pub fn refuse_debugger(command: &Command) -> Result<(), Stop> {
    command.refuse("--inspect --inspect-brk --inspectBrk", INTERACTS)?;
    match command.variable("NODE_OPTIONS").is_some_and(|options| options.contains("--inspect")) {
        true => Err(Stop::Untouched("NODE_OPTIONS starts a debugger".into())),
        false => Ok(()),
    }
}
