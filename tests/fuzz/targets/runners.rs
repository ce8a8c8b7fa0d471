//! Whatever groups print, a failure never merges into a pass, nor passes into a failure.
//!
//! An input's first byte picks the runner. The rest is each group's stdout and stderr, with separators.

use std::{ffi::OsString, path::Path, sync::LazyLock, time::Duration};

use bstr::ByteSlice;
use click::runners::{
    Adapter, Recognition, recognise,
    suite::{Output, Suite},
    suite_of,
};

use super::reports::{COMMANDS, Group};

const NEXT_GROUP: &[u8] = b"\x01";
const NEXT_STREAM: &[u8] = b"\x02";

/// The tools that are not split, with a line that their summaries are made from.
const OTHER_TOOLS: [(&str, &str); 13] = [
    ("go test", "ok  \tapp/a\t0.120s"),
    ("pytest", "=== 1 failed, 3 passed in 0.12s ==="),
    ("python3 -m unittest", "\nRan 2 tests in 0.120s\n\nOK"),
    (
        "cargo test",
        "warning: `a` (lib) generated 2 warnings (1 duplicate)\ntest result: ok. 3 passed; 0 failed;",
    ),
    ("ruff check", "Found 2 errors."),
    ("mypy .", "Success: no issues found in 1 source file"),
    ("eslint .", "✖ 2 problems (1 error, 1 warning)"),
    ("tsc --noEmit", "a.ts(1,1): error TS2322: wrong"),
    ("biome check", "Checked 2 files in 1ms. No fixes applied.\nFound 1 error."),
    ("mvn test", "[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS"),
    ("gradle test", "BUILD SUCCESSFUL in 1s"),
    ("dotnet test", "Passed!  - Failed:     0, Passed:     1, Skipped:     0, Total:     1, Duration: 1 ms"),
    ("ctest", "100% tests passed, 0 tests failed out of 1"),
];

static SUITES: LazyLock<[Box<dyn Suite>; 2]> = LazyLock::new(|| COMMANDS.map(suite));
static ADAPTERS: LazyLock<Vec<Box<dyn Adapter>>> =
    LazyLock::new(|| COMMANDS.into_iter().chain(OTHER_TOOLS.map(|tool| tool.0)).map(adapter).collect());

fn argv(command: &str) -> Vec<OsString> {
    command.split(' ').map(OsString::from).collect()
}

pub fn suite(command: &str) -> Box<dyn Suite> {
    suite_of(&argv(command), Path::new("/app")).unwrap()
}

pub fn adapter(command: &str) -> Box<dyn Adapter> {
    let Recognition::Check(adapter) = recognise(&argv(command), Path::new("/app")) else {
        panic!("{command} is no check")
    };
    adapter
}

pub fn samples() -> Vec<Vec<u8>> {
    let others = OTHER_TOOLS.map(|tool| tool.1).join("\n");
    let mut samples = Vec::new();
    for (number, command) in (0..).zip(COMMANDS) {
        let group = |failed| {
            let output =
                Group { name: format!("g{failed}"), passed: 2, failed, message: "no".into() }.output(command);
            [output.stdout, output.stderr].join(NEXT_STREAM)
        };
        samples.push([vec![number], [0, 2].map(group).join(NEXT_GROUP)].concat());
        samples.push([vec![number], [group(1), others.clone().into()].join(NEXT_GROUP)].concat());
    }
    samples
}

pub fn check(input: &[u8]) -> bool {
    let Some((&number, groups)) = input.split_first() else { return false };
    let tail = groups.to_str_lossy();
    for summary in ADAPTERS.iter().filter_map(|adapter| adapter.summary(&tail)) {
        assert!(!summary.contains('\n'), "{summary:?}");
    }

    let suite = &SUITES[usize::from(number) % SUITES.len()];
    let mut accepted = Vec::new();
    for group in groups.split_str(NEXT_GROUP).take(4) {
        let (stdout, stderr) = group.split_once_str(NEXT_STREAM).unwrap_or((group, &[]));
        let with_exit = |exit| Output { stdout: stdout.into(), stderr: stderr.into(), exit };
        let _ = suite.units(&with_exit(0));
        assert!(suite.read(&with_exit(137)).is_none(), "a killed run was taken for a whole one");
        for output in [0, 1, 5].map(with_exit) {
            let Some(report) = suite.read(&output) else { continue };
            assert_eq!(report.failed, output.exit == 1);
            accepted.push(output);
        }
    }
    if accepted.is_empty() {
        return false;
    }
    let exit = suite.merge(&accepted.iter().collect::<Vec<_>>(), Duration::from_secs(1)).output.exit;
    let any_exits = |code| accepted.iter().any(|group| group.exit == code);
    assert_eq!(exit, [1, 0, 5].into_iter().find(|&code| any_exits(code)).unwrap());
    true
}
