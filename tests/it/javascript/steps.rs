//! The compiler and the linter within a script.

use super::{BOTH, JEST, PAIR, Project};
use crate::support::Answer;

const TYPED: &[(&str, &str)] = &[
    (
        "tsconfig.json",
        r#"{"compilerOptions": {"outDir": "out", "types": [], "lib": ["es5"]}, "include": ["src"]}"#,
    ),
    ("src/one.ts", "export const one: number = 1;\n"),
];
const LINTED: &[(&str, &str)] = &[
    (
        "eslint.config.cjs",
        "module.exports = [{ rules: { 'no-debugger': 2, 'no-var': process.env.STRICT ? 2 : 1 } }];",
    ),
    ("lib/one.js", "var one = 1;\n"),
];

fn project(script: &str, files: &[&[(&str, &str)]]) -> Project {
    Project { line: "npm test".into(), ..Project::new(script, &files.concat()) }
}

/// The tools that Click's line says were reused.
fn reused(answer: &Answer) -> Vec<&'static str> {
    let spared = answer.done.stderr.rsplit_once("reused ").map_or("", |(_, spared)| spared);
    ["eslint", "tsc"].into_iter().filter(|tool| spared.contains(tool)).collect()
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn each_tool_of_a_script_is_reused_by_itself() {
    let project = project(&format!("eslint lib && tsc && {JEST}"), &[PAIR, TYPED, LINTED]);
    project.runs(BOTH);
    let answer = project.edit("b.cjs", "2", "1 + 1").runs(&["b.test.js"]);
    assert_eq!(reused(&answer), ["eslint", "tsc"], "{answer:#?}");
    assert!(answer.done.stdout.contains("Unexpected var"), "a warning is printed again");
    assert_eq!(answer.entry["tests"], serde_json::json!({"ran": 1, "reused": 2, "skipped": 0}));

    let answer = project.edit("src/one.ts", "1;", "'1';").ask("npm test").exits(2);
    assert!(answer.done.stdout.contains("TS2322"));
    assert_eq!(reused(&answer), ["eslint"]);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_compiler_runs_for_a_new_source_and_for_a_lost_product() {
    let project = project("tsc && node out/one.js", &[TYPED]);
    project.ask("npm test").exits(0);
    project.repo.sh("rm out/one.js");
    assert!(reused(&project.ask("npm test").exits(0)).is_empty());
    let answer = project.ask("npm run test").exits(0);
    assert_eq!(reused(&answer), ["tsc"], "{answer:#?}");
    // The whole receipt has what the compiler would have read.
    assert_eq!(project.ask("npm run test").entry["decision"], "reused");
    project.repo.write("src/two.ts", "export const two: string = 2;\n");
    project.ask("npm run test").exits(2);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_linter_goes_by_variables_flags_and_pipes() {
    let mut project = project("eslint lib", &[LINTED]);
    project.ask("npm test").exits(0);
    project.ask("npm test -- --max-warnings=0").exits(1);
    project.repo.set("STRICT", "1");
    project.ask("npm test").exits(1);

    let feeds = "process.exit(require('child_process')
        .spawnSync('eslint', ['--stdin'], { input: require('fs').readFileSync('text') }).status);";
    let project =
        self::project("eslint lib && node feeds.cjs", &[LINTED, &[("feeds.cjs", feeds), ("text", "")]]);
    project.ask("npm test").exits(0);
    project.repo.write("text", "debugger;");
    project.ask("npm test").exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_compiler_that_writes_into_a_cache_always_runs() {
    let project =
        project("tsc --outDir node_modules/.cache/o && grep -q 1 node_modules/.cache/o/one.js", &[TYPED]);
    project.ask("npm test").exits(0);
    project.ask("npm run test").exits(0);
    project.edit("src/one.ts", "1", "2").ask("npm test").exits(1);
    project.edit("src/one.ts", "2", "1").ask("npm t").exits(0);
}
