//! Cargo and cargo-nextest.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{
    command::{Command, Flags, INTERACTS, Names, Stop, WRITES, listed, strings},
    observe::{KindProbe, Rules},
    runners::{
        Purpose, folders,
        profile::{Profile, counted, joined, last_line},
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool =
    Tool { shared_rules: rules, routine: ROUTINE, ..Tool::check(Names::program("cargo"), cargo) };

#[rustfmt::skip]
const ROUTINE: &[&str] = &[
    r"(Compiling|Checking) \S+ v\d.*", r"Finished `\S+` profile .*", r"Running (unittests )?\S+ \(\S+\)",
    r"Doc-tests \S+", r"running \d+ tests?", r"test .* \.\.\. (ok|ignored)", r"test result: ok\. .*",
];

const FLAGS: Flags = Flags::words("--color --config -Z -C --manifest-path -P --profile --config-file");

/// The variables, with their values, by which snapshot libraries are told to rewrite files.
const SNAPSHOT_UPDATES: [(&str, &str); 4] = [
    ("INSTA_UPDATE", "always 1 force unseen"),
    ("UPDATE_EXPECT", "1 true"),
    ("SNAPSHOTS", "overwrite"),
    ("TRYBUILD", "overwrite"),
];

fn rules() -> Rules {
    rules_for(&strings("./**/target"))
}

/// What Cargo copies to the top of a profile's folder is for people to use, and so a product.
fn rules_for(targets: &[String]) -> Rules {
    let below = |rest: &str| targets.iter().map(|target| format!("{target}/{rest}")).collect::<Vec<_>>();
    // A profile's folder lies in the target folder, or in that of a platform.
    let working = "{*,*-*/*}/{deps,build,incremental,.fingerprint,.cargo*lock,*.d}";
    Rules {
        scratch: below(working),
        products: below("{debug,release,*-*/debug,*-*/release}"),
        builders: strings("cargo cargo-nextest rustc clippy-driver"),
        tests: vec![r"^[^\x00]*/(deps/[^/\x00]+|rust_out)\x00".into()],
        // It infers the manifest's `readme`. Times are compared only once the build is locked.
        kind_probes: vec![KindProbe {
            program: "cargo".into(),
            names: strings("README README.md README.txt"),
            until: strings(".cargo*-lock .fingerprint"),
        }],
        ..Rules::default()
    }
}

/// Where the command may put its products.
fn target_folders(command: &Command) -> Vec<String> {
    let configured = |folder: &Path| {
        let settings =
            fs::read_to_string(folder.join(".cargo/config.toml")).ok()?.parse::<toml::Table>().ok()?;
        Some(folder.join(settings.get("build")?.get("target-dir")?.as_str()?))
    };
    let typed = command.values("--target-dir").map(PathBuf::from);
    let set =
        ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"].map(|name| command.variable(name).map(PathBuf::from));
    let home = folders::home();
    let chosen = typed
        .chain(set.into_iter().flatten())
        .chain(command.folder.ancestors().chain([&*home]).filter_map(configured));
    chosen
        .flat_map(|folder| folders::chosen(&folder, &command.folder))
        .chain(strings("./**/target"))
        .collect()
}

fn cargo(command: &Command) -> Adapted {
    let mut verbs = FLAGS.operands(command.args()).map(|(_, it)| it).filter(|it| !it.starts_with('+'));
    let (verb, purpose) = match (verbs.next().unwrap_or_default(), verbs.next()) {
        ("test" | "t", _) => ("test", Purpose::Test),
        ("nextest", Some("run" | "r")) => ("nextest", Purpose::Test),
        ("check" | "c", _) => ("check", Purpose::Analysis),
        ("build" | "b", _) => ("build", Purpose::Analysis),
        ("clippy", _) => ("clippy", Purpose::Analysis),
        _ => return Err(Stop::Unknown),
    };
    command.refuse("--fix --bless", WRITES)?;
    command.refuse("--debugger --tracer", INTERACTS)?;
    for (name, values) in SNAPSHOT_UPDATES.iter().filter(|_| purpose == Purpose::Test) {
        if command.variable(name).is_some_and(|value| listed(values, &value)) {
            return Err(Stop::Untouched(format!("{name} makes the tests rewrite their snapshots")));
        }
    }
    let repeats = command.flag("--stress-count --stress-duration -R --rerun --timings");
    let targets = target_folders(command);
    let mut rules = rules_for(&targets);
    for profile in command.values("--profile --cargo-profile") {
        rules
            .products
            .extend(targets.iter().map(|target| format!("{target}/**/{}", globset::escape(profile))));
    }
    Ok(Profile {
        rules,
        always_runs: repeats.map(|flag| format!("{flag} asks for a new run")),
        summary,
        package_folders: |_| rustups_choice(),
        ..Profile::new(format!("cargo {verb}"), purpose)
    })
}

/// `cargo` is mostly rustup's proxy, which stays the same when the toolchain is switched or updated.
fn rustups_choice() -> Vec<PathBuf> {
    let rustup =
        std::env::var_os("RUSTUP_HOME").map_or_else(|| folders::home().join(".rustup"), PathBuf::from);
    vec![rustup.join("settings.toml"), rustup.join("update-hashes")]
}

fn summary(tail: &str) -> Option<String> {
    // The number before `noun`, summed over the lines that start with `start`.
    let total = |start: &str, noun: &str| -> usize {
        let number = |line: &str| line.split_once(noun)?.0.rsplit([' ', '(']).next()?.parse::<usize>().ok();
        tail.lines().filter(|line| line.starts_with(start)).filter_map(number).fold(0, usize::saturating_add)
    };
    let nextest = last_line(tail, |line| line.starts_with("Summary ["));
    let tests = nextest.and_then(|line| Some(line.split_once("] ")?.1.to_owned())).or_else(|| {
        let count = |outcome: &str| (total("test result: ", &format!(" {outcome};")), outcome.to_owned());
        let counts = ["passed", "failed", "ignored"].map(count).into_iter();
        let shown = counts.filter(|(count, outcome)| *count > 0 || outcome == "passed");
        joined(shown.map(|(count, outcome)| Some(format!("{count} {outcome}"))))
            .filter(|_| tail.contains("test result: "))
    });
    let warnings = total("warning: `", " warning").saturating_sub(total("warning: `", " duplicate"));
    joined([tests, counted(warnings, "warning")])
}
