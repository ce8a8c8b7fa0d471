use super::{check, project};
use crate::support::{Repo, toolbox};

const TSCONFIG: &str = r#"{"compilerOptions": {"strict": true, "outDir": "dist", "rootDir": "src",
    "lib": ["es5"], "types": [], "skipLibCheck": true}, "include": ["src"]}"#;
const ADD: &str = "export function add(a: number, b: number): number {\n\treturn a + b;\n}\n";

pub fn node_project(set: &str, files: &[(&str, &str)]) -> Repo {
    let mut repo = project(&[&[("package.json", "{ \"name\": \"calc\" }\n")], files].concat());
    toolbox::use_node(&mut repo, set);
    repo.prepend_path(repo.root.join("node_modules/.bin"));
    repo
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_vitest() {
    let test = "import {test, expect} from 'vitest';\nimport {add} from './add';\n\
        test('adds', () => expect(add(1, 2)).toBe(3));\n";
    let config = "export default {test: {include: ['src/**/*.test.ts']}};\n";
    let repo = node_project(
        "main",
        &[("src/add.ts", ADD), ("src/add.test.ts", test), ("vitest.config.mjs", config)],
    );
    check(&repo, "npx vitest run")
        .is_reused("1 passed")
        .outlasts_a_readme_edit()
        .catches_new("src/new.test.ts", "throw new Error('new');\n")
        .catches("src/add.ts", "a + b", "a - b");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_vitests_own_cache_answers_as_it_does_bare() {
    let config = "import {readFileSync} from 'node:fs';\n\
        export default {plugins: [{name: 'inline', transform: (code) => \
        code.replace('__VALUE__', readFileSync('value', 'utf8'))}]};\n";
    let test = "test('is one', () => expect(__VALUE__).toBe(1));\n";
    let repo = node_project("main", &[("vitest.config.mjs", config), ("a.test.js", test), ("value", "2")]);
    let vitest = &["vitest", "run", "--globals", "--testTimeout=600000"];
    repo.run(vitest).exits(1);
    repo.write("value", "1");
    repo.ask(vitest).exits(repo.run(vitest).exits(1).code);
    repo.run(&["vitest", "--clearCache"]).ok();
    repo.ask(vitest).exits(0);
    repo.write("value", "2");
    repo.ask(vitest).exits(repo.run(vitest).ok().code);
    repo.run(&["vitest", "--clearCache"]).ok();
    repo.ask(vitest).exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_jest() {
    let test = "test('adds', () => expect(require('./add')(1, 2)).toBe(3));\n";
    let repo =
        node_project("main", &[("add.js", "module.exports = (a, b) => a + b;\n"), ("add.test.js", test)]);
    check(&repo, "jest")
        .is_reused("1 passed")
        .outlasts_a_readme_edit()
        .catches_new("new.test.js", "throw new Error('new');\n")
        .catches("add.js", "a + b", "a - b");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_coverage_report_is_a_product() {
    let test = "test('adds', () => expect(require('./add')(1, 2)).toBe(3));\n";
    let repo =
        node_project("main", &[("add.js", "module.exports = (a, b) => a + b;\n"), ("add.test.js", test)]);
    let jest = check(&repo, "jest --coverage");
    jest.is_reused("1 passed");
    let report = repo.read("coverage/lcov.info");
    repo.sh("rm coverage/lcov.info");
    // Jest starts again, and writes it from the result that holds.
    jest.ask().exits(0);
    assert_eq!(repo.read("coverage/lcov.info"), report);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_eslint_sees_a_changed_export_from_its_importer() {
    let config = "import ts from 'typescript-eslint';\n\
        export default [ts.configs.base, {files: ['**/*.ts'],\n\
        languageOptions: {parserOptions: {projectService: true}},\n\
        rules: {'@typescript-eslint/no-floating-promises': 'error', 'no-debugger': 'warn'}}];\n";
    let repo = node_project(
        "main",
        &[
            ("eslint.config.mjs", config),
            ("tsconfig.json", &TSCONFIG.replace("es5", "es2015")),
            ("src/save.ts", "export function save() {}\n"),
            ("src/main.ts", "import {save} from './save';\nsave();\ndebugger;\n"),
        ],
    );
    check(&repo, "eslint src/main.ts").is_reused("1 warning").outlasts_a_readme_edit().catches(
        "src/save.ts",
        "function",
        "async function",
    );
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_eslint_with_a_legacy_config() {
    let config = r#"{"root": true, "rules": {"no-undef": "error"}}"#;
    let repo = node_project("eslint8", &[(".eslintrc.json", config), ("a.js", "var a = 1;\n")]);
    check(&repo, "eslint --cache .").is_reused("").outlasts_a_readme_edit().catches("a.js", "1", "b");
}

fn typescript(set: &str, line: &str) {
    let repo = node_project(set, &[("tsconfig.json", TSCONFIG), ("src/add.ts", ADD)]);
    check(&repo, line)
        .is_reused("")
        .outlasts_a_readme_edit()
        .catches_new("src/new.ts", "export const n: number = '';\n")
        .catches("src/add.ts", "): number", "): string");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn tsc_5_incremental() {
    typescript("main", "tsc --incremental");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn tsc_6_without_output() {
    typescript("typescript6", "tsc --noEmit");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn tsc_7_build_mode() {
    typescript("typescript7", "tsc -b");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn biome() {
    let repo = node_project("main", &[("src/add.ts", ADD)]);
    check(&repo, "biome check src")
        .is_reused("Checked 1 file")
        .outlasts_a_readme_edit()
        .catches_new("src/new.ts", "debugger;\n")
        .catches("src/add.ts", "a + b", "a+b");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_jest_test_that_looks_at_the_readme_depends_on_it() {
    let test = "test('size', () => expect(require('fs').statSync('README.md').size).toBeGreaterThan(5));\n";
    let repo = node_project("main", &[("readme.test.js", test)]);
    check(&repo, "jest").is_reused("1 passed").catches("README.md", "A project.", "");
}
