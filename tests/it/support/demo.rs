//! The demonstration, run from a copy with the `click` and `python3` on a repository's `PATH`.

use super::Repo;

#[track_caller]
pub fn assert_works(repo: &Repo) {
    repo.run(&["cp", "-R", concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/demo"), "../demo"]).ok();
    let shown = repo.sh("../demo/run 2>&1");
    assert_eq!(shown.matches("Ran 12 tests").count(), 3, "{shown}");
    for wanted in
        ["click: reused pass: 12 tests, OK", "click: ran 1 test in 1 file", "digits.py", "reused 11 tests"]
    {
        assert!(shown.contains(wanted), "expected {wanted:?}:\n{shown}");
    }
}
