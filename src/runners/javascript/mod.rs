//! What the tools that run on Node.js share.

mod helper;
mod variables;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::{
    command::{Command, INTERACTS, Names, Stop, strings},
    lang::script,
    observe::{KindProbe, Resolver, Rules},
    runners::{
        Purpose, SourceReader,
        profile::{DOCUMENTS, Profile},
        tool::{Adapted, Tool},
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
        resolvers: vec![Resolver {
            program: "esbuild".into(),
            names: strings("package.json tsconfig.json jsconfig.json node_modules .pnp.*"),
        }],
        // Jest's crawl stats every file. It is over before tests are ordered or transformed.
        kind_probes: vec![KindProbe {
            program: "jest".into(),
            names: strings(DOCUMENTS),
            until: strings("perf-cache-* jest-transform-cache-*"),
        }],
        ..Rules::default()
    }
}

static READER: SourceReader = SourceReader {
    script: script::VERSION,
    describe: |_, texts| Ok(texts.par_iter().map(|text| script::describe(text)).collect()),
    manifest: Some("package.json"),
};

/// The entry of a test runner that has a helper.
pub const fn runner_tool(names: Names, adapt: fn(&Command) -> Adapted) -> Tool {
    Tool {
        source_reader: Some(&READER),
        spelled_variables: Some(variables::spelled_in),
        ..Tool::check(names, adapt)
    }
}

/// The entry of a compiler or a linter, which is reused by itself where a script starts it.
pub const fn step_tool(name: &'static str, adapt: fn(&Command) -> Adapted) -> Tool {
    Tool {
        is_step: true,
        spelled_variables: Some(variables::spelled_in),
        ..Tool::check(Names::node(name), adapt)
    }
}

/// What its profile starts from.
pub fn step(name: &str, command: &Command) -> Profile {
    let load_anywhere = command.in_script.then(|| helper::way_in(command));
    Profile { load_anywhere, ..profile(name, Purpose::Analysis) }
}

/// What a runner's profile starts from.
pub fn runner(name: &str, command: &Command) -> Profile {
    Profile {
        load_anywhere: Some(helper::way_in(command)),
        has_single_tests: true,
        ..profile(name, Purpose::Test)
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
