//! What Python's tools share, and the helper inside its test runners.

mod fingerprint;
mod helper;
mod loading;
mod mentions;
mod packages;
mod report;

pub use self::{fingerprint::READER, loading::into_script, packages::site_packages, report::goes_by_cache};
use crate::{
    command::{Command, strings},
    observe::{KindProbe, Rules},
    runners::{
        Purpose, folders,
        profile::{DOCUMENTS, Profile},
        tool::Tool,
    },
};

/// Stands for any Python that a command may start.
pub const TOOL: Tool = Tool {
    shared_rules: linter_rules,
    load_below: Some(loading::below),
    ..Tool::wrapper("", || Profile::new("python", Purpose::Analysis))
};

/// coverage.py reads its last report only to spare itself writing the same pages again.
const COVERAGE_REPORT: &str = "./**/htmlcov";

/// What every test runner's profile starts from.
pub fn runner(name: &str, command: &Command) -> Profile {
    // Runners only ask whether these exist, and the observer controls the bytecode of the sources.
    let mut timeless = vec!["./**/*.{cfg,ini,toml}".to_owned()];
    if std::env::var_os("PYTHONPYCACHEPREFIX").is_none() {
        timeless.push("./**/*.py".into());
    }
    Profile {
        rules: Rules { timeless, products: vec![COVERAGE_REPORT.into()], ..Rules::default() },
        shuns_helper: loading::shuns_helper(command),
        load_helper: Some(loading::into_runner),
        package_folders: site_packages,
        ..Profile::new(name, Purpose::Test)
    }
}

pub fn linter_rules() -> Rules {
    Rules {
        scratch: [
            strings("./**/.ruff_cache ./**/.mypy_cache"),
            folders::set_by("RUFF_CACHE_DIR", ""),
            folders::set_by("MYPY_CACHE_DIR", ""),
        ]
        .concat(),
        products: strings(COVERAGE_REPORT),
        kind_probes: vec![looking_for_sources("mypy")],
        ..Rules::default()
    }
}

/// mypy asks of every entry in a folder whether it is a folder too.
pub fn looking_for_sources(program: &str) -> KindProbe {
    KindProbe { program: program.into(), names: strings(DOCUMENTS), until: Vec::new() }
}
