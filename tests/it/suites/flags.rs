//! Which commands may be split, going by their words alone.

use std::ffi::OsString;

use click::runners::{suite::Suite, suite_of};

fn suite(line: &str) -> Result<Box<dyn Suite>, Option<String>> {
    let folder = tempfile::tempdir().unwrap();
    let scripts = r#"{"scripts": {"test": "vitest run", "test:covered": "jest --coverage"}}"#;
    std::fs::write(folder.path().join("package.json"), scripts).unwrap();
    std::fs::write(folder.path().join("a.test.js"), "").unwrap();
    suite_of(&line.split(' ').map(OsString::from).collect::<Vec<_>>(), folder.path())
}

#[test]
fn a_command_that_needs_one_process_says_why() {
    for (line, why) in [
        ("npx vitest run --coverage", "--coverage may need one process"),
        ("npx vitest run --bail=1", "--bail may need one process"),
        ("npx vitest run --no-isolate", "--no-isolate may need one process"),
        ("npx vitest run --outputFile out.json", "--outputFile may need one process"),
        ("npx vitest related --run a.js", "`related` picks its own files"),
        ("npx vitest run a.test.js", "it names one file"),
        ("npm test -- --brand-new", "--brand-new may need one process"),
        ("npm run test:covered", "--coverage may need one process"),
        ("npx jest --json", "--json may need one process"),
        ("npx jest -i", "-i may need one process"),
        ("npx jest --config", "--config has no value"),
    ] {
        assert_eq!(suite(line).err(), Some(Some(why.to_owned())), "{line}");
    }
    assert_eq!(suite("go vet ./...").err(), Some(None));
}

#[test]
fn only_a_whole_javascript_suite_may_be_narrowed() {
    for (line, may_narrow) in [
        ("npm test", true),
        ("npx vitest run --config other.js --reporter=verbose", true),
        ("npx jest --selectProjects one two --ci", true),
        ("npx vitest run src", false),
        ("npm test -- -t adds", false),
        ("npx jest --testPathPatterns api", false),
    ] {
        assert_eq!(suite(line).map(|suite| suite.may_narrow()), Ok(may_narrow), "{line}");
    }
}
