use std::collections::BTreeSet;

use serde_json::Value;

fn described(text: &str) -> Value {
    serde_json::from_str(&super::describe(text.as_bytes())).unwrap()
}

#[track_caller]
fn changes(before: &str, after: &str, expected: &[&str]) {
    let (before, after) = (&described(before)["definitions"], &described(after)["definitions"]);
    let names = before.as_object().unwrap().keys().chain(after.as_object().unwrap().keys());
    let changed: BTreeSet<_> = names.filter(|name| before[name] != after[name]).map(String::as_str).collect();
    assert_eq!(changed, expected.iter().copied().collect());
}

#[track_caller]
fn spells(text: &str, member: &str, name: &str) -> bool {
    let description = described(text);
    assert!(description["definitions"][member].is_string(), "{description}");
    description["spells"][member].as_array().is_some_and(|names| names.iter().any(|it| it == name))
}

#[test]
fn comments_layout_and_types_change_nothing() {
    changes("function f(a) { return a + 1 }", "// one\nfunction f(a) {\n  return /* two */ a + 1;\n}", &[]);
    changes("export function f(a: number) {}", "type A = 1;\nexport function f<T>(a: A): void {}", &[]);
}

#[test]
fn white_space_counts_where_it_means_something() {
    changes("function f() { return 1 }", "function f() { return\n1 }", &["f()"]);
    changes("const f = (a) => `${a} ${a}`", "const f = (a) => `${a}  ${a}`", &["f()"]);
    changes("function f(a) { for (a();;) {} }", "function f(a) { for (;;a()) {} }", &["f()"]);
}

#[test]
fn a_body_is_apart_from_all_around_it() {
    changes("class A { m() { 1 } n() {} }", "class A { m() { 2 } n() {} }", &["A.m()"]);
    changes("run(() => { const g = () => 1 })", "run(() => { const g = () => 2 })", &["anonymous.g()"]);
    changes("function f(a) {}", "function f(a, b) {}", &["f"]);
    changes("class A { constructor() { 1 } }", "class A { constructor() { 2 } }", &["A"]);
}

#[test]
fn a_declaration_that_can_throw_or_act_is_an_effect() {
    changes("", "const a = [1, { b: -2 }], c = new Map(); class D { e = f() }", &["D", "a", "c"]);
    for effect in
        ["const a = f()", "const a = b", "const a = { ...1 }", "const a = 1n + 1", "class A { static {} }"]
    {
        assert_ne!(described("")["definitions"]["*"], described(effect)["definitions"]["*"], "{effect}");
    }
    changes("", "class A extends B {}", &["*", "A"]);
    changes("const a = 1; f();", "f(); const a = 1;", &["a"]);
}

#[test]
fn a_new_name_changes_the_code_that_it_shadows_a_global_for() {
    changes(
        "function f() { fetch() }",
        "function f() { fetch() } function fetch() {}",
        &["f()", "fetch", "fetch()"],
    );
}

#[test]
fn a_new_export_is_no_effect_in_any_compilers_form() {
    let head = "Object.defineProperty(exports, '__esModule', { value: true }); exports.a = 1;";
    changes(head, &format!("{head} const b = exports.b = 2;"), &["(exports)", "b", "export b"]);
    let vite = |name| format!("__vite_ssr_exportName__('{name}', () => {name}); const {name} = 1;");
    changes(&vite("a"), &(vite("a") + &vite("b")), &["(exports)", "b", "export b", "exports.b()"]);
    changes(
        "module.exports = { a: 1 }",
        "module.exports = { a: 1, b: 2 }",
        &["(exports)", "export b", "export default"],
    );
    changes("module.exports = f; module.exports.a = 1", "module.exports = f; module.exports.a = 2", &["*"]);
}

#[test]
fn a_module_that_is_used_other_than_by_name_reaches_all_exports() {
    let reaches_all =
        |body| spells(&format!("const m = require('./m'); function f() {{ {body} }}"), "f()", "(exports)");
    for body in [
        "Object.keys(m)",
        "m[name]",
        "const { a, ...rest } = m",
        "require(name)",
        "return import('./n')",
        "g(this)",
    ] {
        assert!(reaches_all(body), "{body}");
    }
    for body in ["m.a()", "const { a } = m", "require('./n').a", "g(require('node:fs'))"] {
        assert!(!reaches_all(body), "{body}");
    }
    assert!(spells("const m = require('./m'); function f() { m.a() }", "f()", "export a"));
    assert!(!spells("var m = _interopRequireWildcard(require('./m'));", "*", "(exports)"));
}

#[test]
fn a_stack_is_read_in_many_ways() {
    let reads = |body| spells(&format!("function f(e) {{ {body} }}"), "f()", "(lines)");
    for body in ["e.stack", "e['stack']", "p.catch(({ stack }) => 1)", "expect(e).toHaveProperty('stack', a)"]
    {
        assert!(reads(body), "{body}");
    }
    assert!(!reads("const stack = [this.stack]"));
}

#[test]
fn what_cannot_be_taken_apart_counts_whole() {
    changes("function f() { eval('a') } // one", "function f() { eval('a') } // two", &["*"]);
    changes("<template>1</template><", "<template>2</template><", &["*"]);
}

#[test]
fn spans_count_as_v8_does() {
    assert_eq!(described("'é😀'; () => 1")["spans"], serde_json::json!([[7, 14, "anonymous()"]]));
}
