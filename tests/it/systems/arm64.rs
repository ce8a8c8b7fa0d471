//! Linux on arm64. QEMU has no seccomp, so that observer is not tried.

use super::{assert_all_pass, build};
use crate::support::{Repo, repo::OTHER_CLICK};

#[test]
#[ignore = "runs with tests/run --full"]
fn full_the_portable_tests_pass_under_qemu() {
    let mut repo = Repo::without_git();
    let binary = &build("aarch64-unknown-linux-musl", &["--bins"])["click"];
    repo.write(
        "click",
        format!("#!/bin/sh\nexec qemu-aarch64-static {} \"$@\"\n", click::shell::quote(binary)),
    );
    repo.set(OTHER_CLICK, repo.root.join("click"));
    assert_all_pass(repo.run(&[std::env::current_exe().unwrap().to_str().unwrap(), "portable::"]));
}
