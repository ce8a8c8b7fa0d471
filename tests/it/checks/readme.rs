//! The README's first command.

use crate::support::{Repo, demo, toolbox};

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn the_demonstration_shows_a_reuse_and_an_edit_that_reruns_one_test() {
    let mut repo = Repo::without_git();
    repo.prepend_path(toolbox::python());
    demo::assert_works(&repo);
}
