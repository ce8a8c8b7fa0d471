//! Whatever a patch starts with, a file that it goes on to name is listed.

use std::path::{Path, PathBuf};

use click::{
    guard::effects::{self, Effect},
    host::patch,
};

pub fn samples() -> Vec<Vec<u8>> {
    super::as_bytes(&[
        "*** Begin Patch\n*** Add File: a\n+x\n*** Update File: b\n*** Move to: c\n@@\n-x\n+y\n*** Delete File: d\n",
        "--- a/one\t2026-01-01\n+++ b/one\n@@ -1 +1 @@\n-x\n+y\n--- a/d/two\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n",
        "--- \"a/\\303\\251\"\n+++ \"b/\\303\\251\"\n@@ -1 +1 @@\n-x\n+y\n",
        "diff --git a/old b/new\nsimilarity index 100%\nrename from old\nrename to new\n",
    ])
}

pub fn check(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let for_codex = format!("{text}\n*** Update File: last\n");
    let paths: Vec<_> = patch::paths(&for_codex).collect();
    assert_eq!(paths.last(), Some(&"last"));
    assert!(patch::paths(&for_codex.replace('\n', "\r\n")).eq(paths.iter().copied()));

    let folder = tempfile::tempdir().unwrap();
    let root = dunce::canonicalize(&folder).unwrap();
    let diff = [input, b"\n--- a/last\n+++ b/last\n@@ -1 +1 @@\n-x\n+y\n"].concat();
    std::fs::write(root.join("diff"), diff).unwrap();
    let [by_git, by_patch] = ["git apply diff", "patch -p1 < diff"].map(|line| written_by(line, &root));
    assert!(by_git.contains(&root.join("last")) && by_git == by_patch, "{by_git:?} {by_patch:?}");
    paths.len() + by_git.len() > 2
}

/// Asserts that the line is not taken to do only that.
pub fn written_by(line: &str, root: &Path) -> Vec<PathBuf> {
    let effects = effects::of_line(line, root, root);
    assert!(effects.iter().any(|effect| matches!(effect, Effect::Opaque(_))), "{effects:?}");
    let path = |effect| if let Effect::Write(path) = effect { Some(path) } else { None };
    effects.into_iter().filter_map(path).collect()
}
