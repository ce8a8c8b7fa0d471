//! Selection by function and name.

use super::{JEST, Project, VITEST, having_run};

pub const TRANSFORMER: &str = "const ts = require('typescript');
exports.process = (text, file) => ({
  code: ts.transpile(text, { module: 'commonjs', target: 'es2022', esModuleInterop: true, experimentalDecorators: true, inlineSourceMap: true }, file),
});";
const ALL: &[&str] = &["a.test.ts", "b.test.ts"];
const LIBRARY: &str = "export const LIMIT = 1;
export function a(): number { return LIMIT; }
export function b(): number { return 2; }
export class Base { name() { return 'base'; } }
";

fn project(packages: &str, line: &str, b_test: &str) -> Project {
    let config = r#"{"transform": {"\\.ts$": "<rootDir>/transformer.cjs"}}"#;
    let project = with_typescript(
        packages,
        line,
        &[
            ("jest.config.json", config),
            ("transformer.cjs", TRANSFORMER),
            ("library.ts", LIBRARY),
            ("index.ts", "export * from './library';\n"),
            ("a.test.ts", "import { a } from './index';\ntest('a', () => expect(a()).toBe(1));\n"),
            ("b.test.ts", b_test),
        ],
    );
    project.runs(ALL);
    project
}

fn with_typescript(packages: &str, line: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::with(packages, line, files);
    if packages == "older" {
        let typescript = crate::support::toolbox::node_modules("main").join("typescript");
        std::os::unix::fs::symlink(typescript, project.repo.root.join("node_modules/typescript")).unwrap();
    }
    project
}

fn selects_by_function(packages: &str, line: &str) {
    let project =
        project(packages, line, "import { b } from './index';\ntest('b', () => expect(b()).toBe(2));\n");
    project.edit(
        "library.ts",
        "export function a(): number",
        "// One.\nexport type N = number;\nexport function a(): N",
    );
    project.edit("library.ts", "export class", "export const fresh = () => 3;\nexport class").runs(&[]);
    let answer =
        having_run(project.edit("library.ts", "return 2", "return 3").ask(line), &["b.test.ts"]).exits(1);
    assert!(answer.done.stderr.contains("b() in library.ts"), "{answer:#?}");
    project.edit("library.ts", "return 3", "return 2").edit("library.ts", "= 1", "= 5");
    having_run(project.ask(line), &["a.test.ts"]).exits(1);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn under_vitest() {
    selects_by_function("main", VITEST);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_under_jest_and_older_versions() {
    for (packages, line) in [("main", JEST), ("older", JEST), ("older", VITEST)] {
        selects_by_function(packages, line);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_each_file_of_a_jest_process_tells_of_the_functions_that_it_enters() {
    let names: Vec<_> = (10..40).map(|number| format!("{number}.test.js")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    for packages in ["main", "older"] {
        let library = "export function even() { return 1; }\nexport function odd() { return 1; }\n";
        let config = r#"{"transform": {"library\\.ts$": "<rootDir>/transformer.cjs"}}"#;
        let files = [("jest.config.json", config), ("transformer.cjs", TRANSFORMER), ("library.ts", library)];
        let project = with_typescript(packages, &format!("{JEST} --runInBand"), &files);
        for (name, function) in names.iter().zip(["even", "odd"].into_iter().cycle()) {
            project.repo.write(
                name,
                format!("test('it', () => expect(require('./library.ts').{function}()).toBe(1));"),
            );
        }
        project.runs(&names);
        let even: Vec<_> = names.iter().copied().step_by(2).collect();
        project.edit("library.ts", "return 1", "return 2").runs_as_bare(&even).exits(1);
    }
}

/// Each is a test that passes, and an edit that makes it fail although it enters no changed function.
#[rustfmt::skip]
const TRAPS: &[(&str, &str, &str)] = &[
    ("expect(Object.keys(all)).toHaveLength(4)", "export class", "export const more = 1;\nexport class"),
    ("expect(all.more).toBeUndefined()", "export class", "export const more = 1;\nexport class"),
    ("expect(all['LIM' + 'IT']).toBe(1)", "= 1", "= 2"),
    ("expect(typeof all.b).toBe('function')", "export function b", "function b"),
    ("expect(all.b.length).toBe(0)", "b()", "b(first)"),
    ("expect(String(all.b)).toContain('2')", "return 2", "return 3"),
    ("expect(new all.Base().size).toBeUndefined()", "name()", "size() {} name()"),
    ("expect(all.a()).toBe(1)", "return 2", "let twice; let twice; return 2"),
    ("expect(globalThis.seen ?? all.a()).toBe(1)", "export class", "globalThis.seen = 2;\nexport class"),
    ("expect(all.a()).toBe(1)", "export class", "const unread = missing;\nexport class"),
];

#[test]
#[ignore = "runs with tests/run --full"]
fn full_an_edit_that_is_reached_without_entering_it() {
    for line in [VITEST, JEST] {
        let project = project("main", line, "test('b', () => {});");
        for (number, (assertion, ..)) in TRAPS.iter().enumerate() {
            let test = format!("import * as all from './index';\ntest('it', () => {assertion});\n");
            project.repo.write(format!("trap{number}.test.ts"), test);
        }
        project.ask(line).exits(0);
        for (number, (assertion, from, to)) in TRAPS.iter().enumerate() {
            project.repo.write("library.ts", LIBRARY);
            let answer = project.edit("library.ts", from, to).ask(&format!("{line} trap{number}.test"));
            assert_eq!(answer.done.code, 1, "{assertion}: {answer:#?}");
        }
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_test_that_reads_a_source_or_a_stack_depends_on_its_comments() {
    let reads =
        "test('b', () => expect(require('fs').readFileSync('library.ts', 'utf8')).not.toContain('TODO'));";
    let traces = "import { b } from './index';\ntest('c', () => { try { b(); } catch (error) { expect(error.stack).toContain('library.ts:3'); } });";
    for line in [VITEST, JEST] {
        let project = project("main", line, reads);
        project.repo.write("c.test.ts", traces);
        project.edit("library.ts", "return 2", "throw new Error()").ask(line).exits(0);
        project
            .edit("library.ts", "export", "// TODO\nexport")
            .runs_as_bare(&["b.test.ts", "c.test.ts"])
            .exits(1);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_under_ts_jest_a_type_can_fail_a_file() {
    let tsconfig = r#"{"compilerOptions": {"strict": true, "esModuleInterop": true, "skipLibCheck": true, "lib": ["es2020"], "types": ["jest"]}}"#;
    let project = Project::with(
        "plugins",
        JEST,
        &[
            ("jest.config.json", r#"{"preset": "ts-jest"}"#),
            ("tsconfig.json", tsconfig),
            ("types.ts", "export type N = number;\n"),
            ("a.ts", "import type { N } from './types';\nexport function a(): N { return 1; }\n"),
            ("a.test.ts", "import { a } from './a';\ntest('a', () => expect(a()).toBe(1));\n"),
            ("b.test.ts", "export {};\ntest('b', () => {});\n"),
        ],
    );
    project.runs(ALL);
    project.edit("a.ts", "return 1", "return 2 - 1").runs(&["a.test.ts"]);
    project.edit("types.ts", "number", "string").runs_as_bare(&["a.test.ts"]).exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_jest_with_es_modules_in_a_script_that_sets_node_options() {
    let mut project = Project::new(
        &format!("NODE_OPTIONS=--experimental-vm-modules {JEST}"),
        &[
            ("jest.config.json", r#"{"transform": {}, "testRegex": "test.mjs$"}"#),
            (
                "library.mjs",
                "export const a = () => 1;\nexport const b = () => 2;\nexport const unused = 3;\n",
            ),
            ("a.test.mjs", "import { a } from './library.mjs';\ntest('a', () => expect(a()).toBe(1));\n"),
            (
                "b.test.mjs",
                "import { b, unused } from './library.mjs';\ntest('b', () => expect(b()).toBe(2));\n",
            ),
        ],
    );
    project.line = "npm test".into();
    project.runs(&["a.test.mjs", "b.test.mjs"]);
    project.edit("library.mjs", "=> 1", "=> 2 - 1").runs(&["a.test.mjs"]);
    project.edit("library.mjs", "export const unused = 3;", "").runs_as_bare(&["b.test.mjs"]).exits(1);
}
