//! Whatever a tool prints, its summary is one line.

use std::{ffi::OsString, path::Path, sync::LazyLock};

use bstr::ByteSlice;
use click::runners::{Adapter, Recognition, recognise};

/// Each with a line that its summary is made from.
const TOOLS: [(&str, &str); 17] = [
    ("vitest run", "      Tests  1 failed | 3 passed (4)"),
    ("jest", "Tests:       1 failed, 3 passed, 4 total"),
    ("mocha", "  3 passing (12ms)\n  1 failing"),
    ("node --test", "ℹ pass 3\nℹ fail 1"),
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

static ADAPTERS: LazyLock<Vec<Box<dyn Adapter>>> = LazyLock::new(|| TOOLS.map(|tool| adapter(tool.0)).into());

fn argv(command: &str) -> Vec<OsString> {
    command.split(' ').map(OsString::from).collect()
}

pub fn adapter(command: &str) -> Box<dyn Adapter> {
    let Recognition::Check(adapter) = recognise(&argv(command), Path::new("/app")) else {
        panic!("{command} is no check")
    };
    adapter
}

pub fn samples() -> Vec<Vec<u8>> {
    TOOLS.map(|tool| tool.1.into()).into()
}

pub fn check(input: &[u8]) -> bool {
    let tail = input.to_str_lossy();
    let summaries: Vec<_> = ADAPTERS.iter().filter_map(|adapter| adapter.summary(&tail)).collect();
    assert!(summaries.iter().all(|summary| !summary.contains('\n')), "{summaries:?}");
    !summaries.is_empty()
}
