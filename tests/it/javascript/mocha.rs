//! Mocha, whose files share one process.

use super::{BOTH, PAIR, Project, having_run};

const MOCHA: &str = "mocha --timeout 0 --require ./globals.cjs *.test.js";
const GLOBALS: (&str, &str) = ("globals.cjs", "global.assert = require('assert');\n");

fn file(head: &str, body: &str) -> String {
    format!("{head}\ndescribe('all', () => {{\n  it('one', async function () {{ {body} }});\n}});\n")
}

fn project(line: &str, more: &[(&str, &str)]) -> Project {
    let project = Project::with("plugins", line, &[&PAIR[..2], &[GLOBALS], more].concat());
    for (name, value) in [("a", 1), ("b", 2)] {
        let test = file(
            &format!("const {{ f }} = require('./{name}.cjs');"),
            &format!("assert.equal(f(), {value});"),
        );
        project.repo.write(format!("{name}.test.js"), test);
    }
    project
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_it_reruns_only_what_changed() {
    for flags in ["", " --check-leaks --no-deprecation"] {
        let project = project(&format!("{MOCHA}{flags}"), &[]);
        project.edit("a.test.js", "  it(", "  it('skips', function () { this.skip(); });\n  it(");
        assert_eq!(project.runs(BOTH).entry["tests"]["ran"], 3);
        project.edit("b.cjs", "2", "3").runs_as_bare(&["b.test.js"]).exits(1);
        project.repo.write(
            "c.test.js",
            "it('is outside', () => assert.equal(process.env.CLICK_JS_SCRATCH, undefined));",
        );
        project.edit("b.cjs", "3", "2").runs_as_bare(&["c.test.js"]).exits(0);
        having_run(project.ask(&format!("{MOCHA}{flags} -R dot")), &[]).exits(0);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_es_modules_are_followed_too() {
    let project = Project::with(
        "plugins",
        MOCHA,
        &[
            GLOBALS,
            ("package.json", r#"{"type": "module"}"#),
            ("shared.js", "export let count = 0;\nexport const add = () => ++count;\n"),
            ("own.js", "export const one = 1;\n"),
            (
                "a.test.js",
                &file("import { add } from './shared.js';\nimport { one } from './own.js';", "assert(one);"),
            ),
            ("b.test.js", &file("import { count } from './shared.js';", "assert.equal(count, 0);")),
        ],
    );
    project.runs(BOTH);
    project.edit("own.js", "1", "2").runs_as_bare(&["a.test.js"]).exits(0);
    project.edit("shared.js", "= 0", "= -0").runs(BOTH);
    project.edit("a.test.js", "assert(one)", "add()").runs_as_bare(BOTH).exits(1);
}

/// Each is a module, what one file does to it as `m`, and what another takes for granted.
#[rustfmt::skip]
const TRAPS: &[(&str, &str, &str)] = &[
    ("exports.f = () => 1", "m.f = () => 2", "m.f() === 1"),
    ("let n = 0; exports.add = () => ++n; exports.get = () => n", "m.add()", "m.get() === 0"),
    ("const seen = new Map(); module.exports = (v) => seen.get(0) ?? (v && seen.set(0, v))", "m(1)", "!m()"),
    ("const make = () => { let n = 0; return (v) => (n += v); }; module.exports = [make(), make()]", "m[1](1)", "!m[1](0)"),
    ("module.exports = new (class { #n = 0; add(v) { return (this.#n += v); } })()", "m.add(1)", "!m.add(0)"),
    ("const own = new WeakMap(); module.exports = { own: () => own }", "m.own().set(m, 1)", "!m.own().has(m)"),
    ("module.exports = new Proxy({}, {})", "m.flag = 1", "!m.flag"),
    ("module.exports = Buffer.alloc(1)", "m[0] = 1", "!m[0]"),
    ("module.exports = new (require('events'))()", "m.on('x', () => {})", "!m.emit('x')"),
    ("module.exports = require('library')", "m.setLocale('fr')", "m.locale() === 'en'"),
    ("", "process.env.FLAG = '1'", "!process.env.FLAG"),
    ("", "Array.prototype.flag = 1", "![].flag"),
    ("", "require('fs').promises.flag = 1", "!require('fs').promises.flag"),
    ("", "this.test.parent.parent.ctx.flag = 1", "!this.flag"),
    ("", "require('fs').writeFileSync('out', '')", "!require('fs').existsSync('out')"),
];
const LIBRARY: (&str, &str) = (
    "node_modules/library/index.js",
    "let locale = 'en';\nexports.setLocale = (name) => (locale = name);\nexports.locale = () => locale;\n",
);

#[test]
#[ignore = "runs with tests/run --full"]
fn full_what_a_file_starts_to_leave_reaches_one_that_held() {
    let head = "const m = require('./m.cjs');";
    let project = project(MOCHA, &[LIBRARY]);
    for (module, action, assumption) in TRAPS {
        project.repo.sh("rm -f out");
        project.repo.write("m.cjs", module);
        project.repo.write("a.test.js", file(head, ""));
        project.repo.write("b.test.js", file(head, &format!("assert({assumption});")));
        project.ask(MOCHA).exits(0);
        project.edit("a.test.js", "'one'", "'other'");
        assert!(!super::files_that(&project.ask(MOCHA), "ran").contains(&"b.test.js"), "{action}");
        project.repo.write("a.test.js", file(head, action));
        assert_eq!(project.ask(MOCHA).done.code, 1, "{action}");
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_file_that_is_too_quick_to_watch_still_reaches_one_that_held() {
    let head = "const m = require('./m.cjs');";
    let large = "exports.flag = 1;\nexports.rows = Array.from({ length: 40000 }, (_, n) => ({ n }));";
    let project = project(MOCHA, &[("m.cjs", large)]);
    for number in 0..60 {
        project.repo.write(format!("quick{number}.test.js"), file(head, ""));
    }
    // Its time pays for a look at the next one.
    let slow = "await new Promise((done) => setTimeout(done, 5000));";
    project.repo.write("x.test.js", file(head, slow));
    project.repo.write("y.test.js", file(head, "assert(m.flag);"));
    project.ask(MOCHA).exits(0);
    project.edit("a.test.js", "'one'", "'other'");
    let second = project.ask(MOCHA);
    let ran = super::files_that(&second, "ran");
    assert!(ran.contains(&"x.test.js") && !ran.contains(&"y.test.js"), "{ran:?}");
    project.edit("x.test.js", "await", "m.flag = 0; await").ask(MOCHA).exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_what_a_file_does_as_it_loads_reaches_the_others() {
    for (action, assumption) in [
        ("require('./b.cjs').f = () => 3;", "f() === 2"),
        ("beforeEach(() => assert.fail());", "true"),
        ("setTimeout(() => assert.fail(), 300);", "await new Promise((done) => setTimeout(done, 600, 1))"),
        ("describe.only('only', () => it('fails', () => assert.fail()));", "true"),
    ] {
        let project = project(&format!("{MOCHA} --exit"), &[]);
        project.edit("b.test.js", "assert.equal(f(), 2)", &format!("assert({assumption})")).runs(BOTH);
        project.edit("a.test.js", "describe", &format!("{action}\ndescribe")).ask(&project.line).exits(1);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_file_that_leaves_something_runs_for_those_that_need_it() {
    let memo = "let kept;\nmodule.exports = () => (kept ??= require('fs').readFileSync('data', 'utf8'));";
    let project = project(MOCHA, &[("m.cjs", memo), ("data", "1")]);
    project.repo.write("a.test.js", file("const m = require('./m.cjs');", "m();"));
    project.repo.write("b.test.js", file("const m = require('./m.cjs');", "assert.equal(m(), '1');"));
    project.runs(BOTH);
    project.repo.write("c.test.js", file("", ""));
    project.runs(&["a.test.js", "c.test.js"]);
    project.edit("data", "1", "2").runs_as_bare(BOTH).exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_what_a_module_reads_as_it_loads_counts_for_all_its_users() {
    let reads = ("m.cjs", "exports.data = require('fs').readFileSync('data', 'utf8');");
    for (head, module) in [("const m = require('./m.cjs');", "m"), ("", "require('./m.cjs')")] {
        let project = project(MOCHA, &[reads, ("data", "1")]);
        project.repo.write("a.test.js", file(head, &format!("{module};")));
        project.repo.write("b.test.js", file(head, &format!("assert.equal({module}.data, '1');")));
        project.runs(BOTH);
        project.edit("a.test.js", "'one'", "'other'").runs(&["a.test.js"]);
        project.edit("data", "1", "2").runs_as_bare(BOTH).exits(1);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_root_hook_that_counts_the_tests_sees_them_all() {
    let hooks = "let count = 0;\nbeforeEach(() => { count += 1; });\nafter(() => assert.equal(count, 2));";
    let project = project(MOCHA, &[("hooks.test.js", hooks)]);
    project.runs(BOTH);
    project.edit("b.cjs", "2", "1 + 1").runs_as_bare(BOTH).exits(0);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_nyc_counts_the_files_that_hold() {
    let mut project =
        project("nyc --check-coverage --functions 100 mocha -r ./globals.cjs -t 0 '*.test.js'", &[]);
    project.line = "npm test".into();
    project.repo.write(".gitignore", "node_modules\n.nyc_output\n");
    project.runs(BOTH);
    project.edit("b.cjs", "2", "1 + 1").runs_as_bare(&["b.test.js"]).exits(0);
    project.edit("b.cjs", ";", ";\nexports.g = () => 0;").runs_as_bare(&["b.test.js"]).exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_its_own_workers_are_reused_whole() {
    let project = project(&format!("{MOCHA} --parallel --jobs 2"), &[]);
    project.answers_as_bare().exits(0);
    project.ask(&project.line).reused();
    project.edit("b.cjs", "2", "3").answers_as_bare().exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_file_that_can_come_to_native_state_always_runs() {
    let data = "require('fs').readFileSync('data', 'utf8')";
    for (kept, read) in [
        (format!("require('crypto').createSecretKey({data})"), "String(m.export())"),
        (format!("new Intl.NumberFormat('en', {{ minimumIntegerDigits: {data} }})"), "m.format(1)"),
        (format!("new (require('vm').Script)({data})"), "String(m.runInNewContext())"),
        (format!("(function* (text) {{ for (;;) yield text; }})({data})"), "m.next().value"),
    ] {
        let plain = "module.exports = [process.stdout, new Error(), new URL('a:b'), /a/, new (class extends Map {})()];";
        let project = project(
            MOCHA,
            &[("m.cjs", &format!("module.exports = {kept};")), ("plain.cjs", plain), ("data", "1")],
        );
        let head = "const m = require('./m.cjs');";
        project.repo.write("a.test.js", file(head, ""));
        project.repo.write("b.test.js", file(head, &format!("assert.equal({read}, '1');")));
        project.repo.write("c.test.js", file("require('./plain.cjs');", ""));
        project.runs(&["a.test.js", "b.test.js", "c.test.js"]);
        project.edit("data", "1", "2").runs_as_bare(BOTH).exits(1);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_search_that_node_remembers_counts_for_each_file() {
    for (search, edit) in [
        ("require.resolve('./data').endsWith('json')", "touch data.js"),
        ("require('./lib').f() === 1", "sed -i s/a.cjs/b.cjs/ lib/package.json"),
    ] {
        let project = project(MOCHA, &[("data.json", "1"), ("lib/package.json", r#"{"main": "../a.cjs"}"#)]);
        project.repo.write("lib/other.js", "");
        project.repo.write("a.test.js", file("require('./lib/other'); require('./a.cjs');", ""));
        project.repo.write("c.test.js", file("", &format!("{search};")));
        project.repo.write("d.test.js", file("", &format!("assert({search});")));
        project.answers_as_bare().exits(0);
        project.repo.sh(edit);
        project.answers_as_bare().exits(1);
    }
}
