//! pytest.

use crate::{
    command::{Command, Flags, Names, Stop, listed},
    runners::{
        profile::Profile,
        python,
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool = Tool {
    routine: ROUTINE,
    source_reader: Some(&python::READER),
    ..Tool::check(Names { programs: "pytest py.test", ..Names::python("pytest") }, pytest)
};

#[rustfmt::skip]
const ROUTINE: &[&str] = &[
    r"=+ test session starts =+", r"platform \S+ -- Python .*", r"(rootdir|configfile|plugins|testpaths|asyncio): .*",
    r"collected \d+ items?( / .*)?", r"(\S+\.py )?[.sx]+ +\[ *\d+%\]",
    r"(=+ )?\d+ passed(, \d+ \w+)* in [\d.]+s( \([\d:]+\))?( =+)?",
];

const INTERACTIVE_OR_WRITING: &str =
    "--pdb --pdbcls --trace -f --looponfail --snapshot-update --inline-snapshot
    --force-regen --regen-all --record-mode --accept --help -h --version -V";

/// These make the last run's results an input.
const GO_BY_CACHE: &str = "--lf --last-failed --ff --failed-first --nf --new-first --sw --stepwise --sw-skip
    --stepwise-skip --sw-reset --stepwise-reset --cache-show --cache-clear --testmon";

fn pytest(command: &Command) -> Adapted {
    let added = std::env::var("PYTEST_ADDOPTS").ok().and_then(|text| shlex::split(&text)).unwrap_or_default();
    let args = [command.args(), &added].concat();
    // No value switches one of these off.
    let among = |names| Flags::words("").all(&args).map(|flag| flag.name).find(|name| listed(names, name));
    if let Some(flag) = among(INTERACTIVE_OR_WRITING) {
        return Err(Stop::Untouched(format!("pytest {flag} is no plain test run")));
    }
    Ok(Profile {
        always_runs: among(GO_BY_CACHE).as_deref().map(python::goes_by_cache),
        summary: |tail| tail.lines().rev().take(20).find_map(counts_in).map(str::to_owned),
        ..python::runner("pytest", command)
    })
}

/// The counts in pytest's last line, such as `== 1 failed, 3 passed in 0.12s ==`.
fn counts_in(line: &str) -> Option<&str> {
    let (counts, time) = line.trim_matches(['=', ' ', '\r']).rsplit_once(" in ")?;
    let is_time = time.split(' ').next()?.strip_suffix('s')?.parse::<f64>().is_ok();
    (is_time && (counts.starts_with(|first: char| first.is_ascii_digit()) || counts == "no tests ran"))
        .then_some(counts)
}
