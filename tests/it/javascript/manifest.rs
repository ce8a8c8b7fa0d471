//! `package.json`, and what else Node.js reads as it starts.

use super::{BOTH, JEST, PASSES, Project, VITEST};

const MOCHA: &str = "mocha --ui tdd a.test.js b.test.js";
const NODE: &str = "node --test";

fn project(line: &str, a: &str, b: &str) -> Project {
    let start = if line.ends_with(NODE) { "const { test } = require('node:test');\n" } else { "" };
    let packages = if line == MOCHA { "plugins" } else { "main" };
    let project =
        Project::with(packages, line, &[("one.cjs", "exports.n = 1;"), ("two.cjs", "exports.n = 2;")]);
    project.repo.write("a.test.js", format!("{start}{a}"));
    project.repo.write("b.test.js", format!("{start}{b}"));
    project.edit("package.json", "{", r##"{"version": "1.0.0", "imports": {"#n": "./one.cjs"}, "##);
    project
}

fn asserts(claim: &str) -> String {
    format!("test('holds', () => require('node:assert').ok({claim}));")
}

fn counts_by_field(line: &str) {
    let reads = asserts("require('node:fs').readFileSync('package.json', 'utf8').includes('1.0.0')");
    let project = project(line, &asserts("require('#n').n === 1"), &reads);
    project.runs(BOTH);
    project.edit("package.json", "1.0.0", "1.0.1").runs_as_bare(&["b.test.js"]).exits(1);
    project.edit("package.json", "1.0.1", "1.0.0").edit("package.json", "one.cjs", "two.cjs");
    project.runs_as_bare(BOTH).exits(1);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_new_version_reruns_only_the_files_that_read_it() {
    counts_by_field(VITEST);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_new_version_reruns_only_the_files_that_read_it_under_other_runners() {
    [JEST, NODE].into_iter().for_each(counts_by_field);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_version_counts_by_whichever_way_it_reaches_a_test() {
    let version = "JSON.parse(require('node:fs').readFileSync('package.json')).version";
    let required = asserts("require('./package.json').version === '1.0.0'");
    let imported = format!("import own from './package.json';\n{}", asserts("own.version === '1.0.0'"));
    let (global, variable) = (asserts("VERSION === '1.0.0'"), asserts("process.env.VERSION === '1.0.0'"));
    let defines = format!("module.exports = {{ define: {{ VERSION: JSON.stringify({version}) }} }};");
    let globals = format!("module.exports = {{ globals: {{ VERSION: {version} }} }};");
    let sets = format!("module.exports = () => {{ process.env.VERSION = {version}; }};");
    let fixture = asserts("require('node:fs').readFileSync('out', 'utf8') === '1.0.0'");
    let writes = format!(
        "require('fs').writeFileSync('out', {version});
        module.exports = {{ plugins: [{{ name: 'tidies', buildEnd: () => require('fs').rmSync('out', {{ force: true }}) }}] }};"
    );
    let environment = format!(
        "const version = {version};
        module.exports = class extends require('jest-environment-node').TestEnvironment {{
            async setup() {{ this.global.VERSION = version; }}
        }};"
    );
    let module = format!(
        "import {{ createRequire }} from 'node:module';
        const [require, module] = [createRequire(import.meta.url), {{}}];
        {environment}
        export default module.exports;"
    );
    let preload = format!("globalThis.VERSION = {version};");
    let preloaded = |line| format!("env NODE_OPTIONS=--require=./early.cjs {line}");
    for (line, test, (file, text)) in [
        (VITEST, &fixture, ("vitest.config.cjs", &*writes)),
        (&format!("{JEST} --env=./own.cjs"), &global, ("own.cjs", &*environment)),
        (&format!("{JEST} --env=./own.mjs"), &global, ("own.mjs", &*module)),
        (&preloaded(VITEST), &global, ("early.cjs", &*preload)),
        (&preloaded(NODE), &global, ("early.cjs", &*preload)),
        (VITEST, &required, ("notes.md", "")),
        (&format!("{VITEST} --pool=threads"), &required, ("notes.md", "")),
        (VITEST, &imported, ("notes.md", "")),
        (VITEST, &global, ("vitest.config.cjs", &*defines)),
        (JEST, &required, ("notes.md", "")),
        (JEST, &global, ("jest.config.cjs", &*globals)),
        (&format!("{JEST} --globalSetup=./setup.cjs"), &variable, ("setup.cjs", &*sets)),
        (NODE, &required, ("notes.md", "")),
    ] {
        let project = project(line, test, PASSES);
        project.repo.write(file, text);
        project.runs(BOTH);
        project.edit("package.json", "1.0.0", "1.0.1").answers_as_bare().exits(1);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_what_node_reads_before_the_helper_counts() {
    for line in [NODE, MOCHA] {
        let mut project =
            project(line, &asserts("require('#n').n === 1"), &asserts("globalThis.early() === 1"));
        project.repo.write("early.cjs", "globalThis.early = () => 1 + 0;");
        project.edit("package.json", line, &format!("NODE_OPTIONS='-r ./early.cjs' {line}"));
        project.line = "npm test".into();
        project.runs(BOTH);
        project.edit("package.json", "one.cjs", "two.cjs").answers_as_bare().exits(1);
        project
            .edit("package.json", "two.cjs", "one.cjs")
            .edit("early.cjs", "+ 0", "+ 1")
            .answers_as_bare()
            .exits(1);
    }
}
