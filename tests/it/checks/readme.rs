//! The README's first command.

use crate::support::{Repo, toolbox};

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn the_demonstration_shows_a_real_reuse() {
    let mut repo = Repo::without_git();
    repo.prepend_path(toolbox::python());
    let shown = repo.sh(&format!("'{}/fixtures/demo/run' 2>&1", env!("CARGO_MANIFEST_DIR")));
    assert_eq!(shown.matches("Ran 2 tests").count(), 3, "{shown}");
    assert!(
        shown.contains("click: reused pass: 2 tests, OK") && shown.contains("input-changed: primes.py"),
        "{shown}"
    );
}
