//! Which tests a change reaches. No runner is needed for this.

use bstr::{BString, ByteSlice};
use click::{lang, workspace::Workspace};

use crate::support::Repo;

/// The chosen tests and how many were too distant, or why the whole suite runs.
fn select(repo: &Repo, limit: u32) -> Result<(String, usize), String> {
    let workspace = Workspace::open(&repo.root).unwrap();
    let snapshot = workspace.snapshot().unwrap();
    let is_test = |path: &BString| path.contains_str(".test.") && !path.ends_with(b".snap");
    let tests: Vec<BString> = snapshot.files().into_iter().map(|(path, _)| path).filter(is_test).collect();
    let changed = workspace.uncommitted(&snapshot).unwrap();
    let affected = lang::affected_tests(&repo.root, &snapshot, &changed, &tests, 2, limit)?;
    Ok((bstr::join(" ", affected.tests).to_str().unwrap().to_owned(), affected.too_distant))
}

#[track_caller]
fn assert_selects(repo: &Repo, change: &str, expected: &str) {
    repo.sh(change);
    assert_eq!(select(repo, 40), Ok((expected.to_owned(), 0)), "{change}");
    repo.sh("git reset -q --hard && git clean -qfd");
}

#[track_caller]
fn assert_whole(repo: &Repo, change: &str, why: &str) {
    repo.sh(change);
    let selected = select(repo, 40);
    assert!(selected.as_ref().is_err_and(|reason| reason.contains(why)), "{change}: {selected:?}");
    repo.sh("git reset -q --hard && git clean -qfd");
}

/// `a` is imported by `b`, `b` by `c`, and `c` by `d`; `1.test.ts` tests `a`, and so on.
fn chain() -> Repo {
    Repo::new(&[
        ("a.ts", "export const a = 1"),
        ("b.ts", "import './a'"),
        ("c.ts", "import './b.js'"),
        ("d.ts", "import './c'"),
        ("1.test.ts", "import './a'"),
        ("2.test.ts", "import './b'"),
        ("3.test.ts", "import './c'"),
        ("4.test.ts", "import './d'"),
        ("other.test.ts", "import 'node:fs'; import 'vitest'"),
        ("package.json", r#"{"devDependencies": {"vitest": "*"}}"#),
    ])
}

#[test]
fn two_levels_always_and_more_while_they_fit() {
    let repo = chain();
    repo.sh("echo >> a.ts");
    assert_eq!(select(&repo, 4), Ok(("1.test.ts 2.test.ts 3.test.ts 4.test.ts".into(), 0)));
    assert_eq!(select(&repo, 3), Ok(("1.test.ts 2.test.ts 3.test.ts".into(), 1)));
    assert_eq!(select(&repo, 2), Ok(("1.test.ts 2.test.ts".into(), 2)));
    assert_eq!(select(&repo, 1), Err("the changes reach 2 test files, over the limit of 1".into()));
}

#[test]
fn deleted_and_renamed_modules_select_their_importers() {
    let repo = chain();
    assert_selects(&repo, "rm c.ts", "3.test.ts 4.test.ts");
    assert_selects(&repo, "git mv c.ts e.ts; sed -i s,/c,/e, 3.test.ts", "3.test.ts 4.test.ts");
    assert_selects(&repo, "mkdir d; git mv d.ts d/index.ts", "4.test.ts");
    assert_selects(&repo, "rm 1.test.ts; echo >> d.ts", "4.test.ts");
}

#[test]
fn never_zero_tests() {
    let repo = chain();
    assert_selects(&repo, "echo >> 2.test.ts", "2.test.ts");
    assert_selects(&repo, "mkdir __snapshots__; touch __snapshots__/2.test.ts.snap", "2.test.ts");
    assert_selects(&repo, "touch README.md; echo >> d.ts", "4.test.ts");
    assert_whole(&repo, "true", "nothing is uncommitted");
    assert_whole(&repo, "touch README.md", "no test imports");
    assert_whole(&repo, "rm 1.test.ts", "no test imports");
}

#[test]
fn configs_and_files_of_unknown_role_ask_for_the_whole_suite() {
    let repo = chain();
    for file in [
        "package.json",
        "pnpm-lock.yaml",
        "tsconfig.base.json",
        "vitest.config.mts",
        "jest.config.js",
        ".babelrc",
        "vitest.setup.ts",
        "__mocks__/fs.js",
        "data/users.csv",
        "tests/fixtures/README.md",
        "unused.ts",
    ] {
        assert_whole(&repo, &format!("echo >> d.ts; mkdir -p $(dirname {file}); echo >> {file}"), file);
    }
}

#[test]
fn what_a_config_or_setup_file_loads_asks_for_the_whole_suite() {
    for (config, text) in [
        ("vitest.config.ts", "export default { test: { setupFiles: ['./boot.ts'] } }"),
        ("vitest.config.ts", "export default { test: { globalSetup: resolve(__dirname, './boot.ts') } }"),
        ("package.json", r#"{"jest": {"setupFilesAfterEnv": ["<rootDir>/boot"]}}"#),
        ("jest.config.js", "require('./boot')"),
    ] {
        let repo = chain();
        repo.write(config, text);
        repo.write("boot.ts", "import './a'");
        repo.commit();
        assert_whole(&repo, "echo >> a.ts", "a.ts is imported by");
        repo.sh("echo >> d.ts");
        assert!(select(&repo, 40).unwrap().0.starts_with("4.test.ts"));
    }
}

#[test]
fn every_kind_of_import_is_followed() {
    let repo = Repo::new(&[
        ("package.json", r##"{"name": "app", "imports": {"#own": "./src/own.ts"}}"##),
        ("tsconfig.json", r#"{"compilerOptions": {"paths": {"$lib": ["./src/aliased.ts"]}}, /* note */}"#),
        (
            "packages/ui/package.json",
            r#"{"name": "@app/ui", "exports": {"./button": {"source": "./src/button.ts", "default": "./build/button.js"}}}"#,
        ),
        ("packages/built/package.json", r#"{"name": "built", "main": "build/index.js"}"#),
        ("packages/built/build/index.js", ""),
        ("packages/unlinked/package.json", r#"{"name": "unlinked"}"#),
        ("src/index.ts", "export * from './inner'"),
        ("src/view.vue", "<template/><script>import x from './viewed'</script>"),
    ]);
    repo.sh("mkdir -p node_modules/@app; ln -s ../../packages/ui node_modules/@app; ln -s ../packages/built node_modules");
    let cases = [
        ("import x from '$lib'", "src/aliased.ts"),
        ("import x from '#own'", "src/own.ts"),
        ("import x from '@/deep/bundled'", "src/deep/bundled.ts"),
        ("import x from '@app/ui/button'", "packages/ui/src/button.ts"),
        ("import x from 'built'", "packages/built/src/main.ts"),
        ("import x from 'unlinked'", "packages/unlinked/main.ts"),
        ("import { x } from './src'", "src/inner.ts"),
        ("import x from './src/view.vue'", "src/viewed.ts"),
        ("import x from './data.json' with { type: 'json' }", "data.json"),
        ("import x from './query.sql?raw'", "query.sql"),
        ("import x = require('./old')", "old.cts"),
        ("const x = require('./required');\r\n", "required.js"),
        ("await import(/* lazy */ './lazy.mjs')", "lazy.mts"),
        ("await import(`./locales/${name}.ts`)", "locales/fr.ts"),
        ("import.meta.glob(['./pages/*.ts'])", "pages/home.ts"),
        ("new URL('./worker.ts', import.meta.url)", "worker.ts"),
        ("jest.requireActual('./actual')", "actual.ts"),
        ("import typeof X from './flow'; class { ( import y from './broken'", "broken.js"),
    ];
    for (number, (import, target)) in cases.iter().enumerate() {
        repo.write(format!("{number}.test.ts"), import);
        repo.write(target, "");
    }
    repo.commit();
    for (number, (_, target)) in cases.iter().enumerate() {
        assert_selects(&repo, &format!("echo >> {target}"), &format!("{number}.test.ts"));
    }
    assert_selects(&repo, "rm src/deep/bundled.ts", "2.test.ts");
}

#[test]
fn a_re_export_is_no_level_and_a_cycle_ends() {
    let repo = chain();
    repo.write("b.ts", "export * from './a'; import './d'");
    repo.commit();
    repo.sh("echo >> a.ts");
    assert_eq!(select(&repo, 3), Ok(("1.test.ts 2.test.ts 3.test.ts".into(), 1)));
    assert!(select(&repo, 2).is_err());
}

#[test]
fn a_test_is_kept_for_its_name_or_for_an_import_that_cannot_be_followed() {
    let repo = chain();
    repo.write("d.test.ts", "spawn('node', ['d.ts'])");
    repo.write("unsure.test.ts", "import x from 'mapped-by-a-config'");
    repo.commit();
    assert_selects(&repo, "echo >> d.ts", "4.test.ts d.test.ts unsure.test.ts");
}

#[test]
fn the_cached_imports_follow_edits() {
    let repo = chain();
    assert_selects(&repo, "echo >> d.ts", "4.test.ts");
    repo.write("other.test.ts", "import './d'");
    repo.commit();
    assert_selects(&repo, "echo >> d.ts", "4.test.ts other.test.ts");
}
