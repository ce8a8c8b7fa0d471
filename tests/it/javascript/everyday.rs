//! The projects of `everyday.txt`, all in one suite so that a runner starts only a few times.

use std::collections::BTreeSet;

use super::{JEST, PASSES, Project, VITEST, definitions::TRANSFORMER, files_that};

const SETTINGS: &[(&str, &str)] = &[
    (
        "vitest.config.mjs",
        "export default { test: { setupFiles: 'setup.ts', alias: { '@': import.meta.dirname } } };",
    ),
    (
        "jest.config.json",
        r#"{"transform": {"\\.ts$": "<rootDir>/transformer.cjs"}, "setupFilesAfterEnv": ["./setup.ts"],
            "moduleNameMapper": {"^@/(.*)": "<rootDir>/$1"}}"#,
    ),
    ("transformer.cjs", TRANSFORMER),
    (
        "setup.ts",
        "expect.extend({ toBeEven: (n: number) => ({ pass: n % 2 === 0, message: () => 'odd' }) });",
    ),
    ("untouched.test.js", PASSES),
];

struct Case {
    folder: &'static str,
    /// Its edit reruns every file, which would hide a miss in another case.
    is_alone: bool,
    files: Vec<(&'static str, &'static str)>,
    edit: Vec<&'static str>,
}

fn cases(runner: &str) -> Vec<Case> {
    let case = |text: &'static str| {
        let (text, edit) = text.split_once("\n~~ ").unwrap();
        let mut parts = text.split("\n-- ");
        let head: Vec<_> = parts.next().unwrap().split(' ').collect();
        head.contains(&runner).then(|| Case {
            folder: head[0],
            is_alone: head.contains(&"alone"),
            files: parts.map(|part| part.split_once('\n').unwrap()).collect(),
            edit: edit.trim_end().split(" | ").collect(),
        })
    };
    include_str!("everyday.txt").split("\n== ").skip(1).filter_map(case).collect()
}

fn each_edit_fails_its_test(runner: &str, line: &str) {
    let (project, cases) = (Project::new(line, SETTINGS), cases(runner));
    for case in &cases {
        for (name, text) in &case.files {
            project.repo.write(format!("{}/{name}", case.folder), format!("{text}\n"));
        }
    }
    project.ask(line).exits(0);
    let (alone, together): (Vec<_>, Vec<_>) = cases.iter().partition(|case| case.is_alone);
    let fails = |cases: &[&Case], line: &str| {
        for Case { folder, edit, .. } in cases {
            project.edit(&format!("{folder}/{}", edit[0]), edit[1], edit[2]);
        }
        let answer = project.ask(line).exits(1);
        let report = anstream::adapter::strip_str(&answer.done.stderr).to_string();
        let lines = report.lines().filter_map(|line| line.trim().strip_prefix("FAIL "));
        let failed: BTreeSet<_> = lines.filter_map(|line| line.trim().split('/').next()).collect();
        assert_eq!(failed, cases.iter().map(|case| case.folder).collect(), "{answer:#?}");
        answer
    };
    let answer = fails(&together, line);
    assert!(files_that(&answer, "reused").contains(&"untouched.test.js"), "{answer:#?}");
    for case in alone {
        fails(&[case], &format!("{line} {}/", case.folder));
        project.edit(&format!("{}/{}", case.folder, case.edit[0]), case.edit[2], case.edit[1]);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_under_vitest() {
    each_edit_fails_its_test("vitest", VITEST);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_under_jest() {
    each_edit_fails_its_test("jest", JEST);
}
