//! The files that a patch for Codex's `apply_patch` touches.

const HEADERS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

/// Codex accepts an indented header, so a context line that looks like one is listed too.
pub fn paths(patch: &str) -> impl Iterator<Item = &str> {
    let path = |line| HEADERS.iter().find_map(|header| str::trim(line).strip_prefix(header));
    patch.lines().filter_map(path).map(str::trim)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_kind_of_change_is_listed() {
        let patch = "*** Begin Patch\r\n*** Add File: a b.py\r\n+*** Delete File: text\n  *** Delete File: /c\n\
                     *** Update File: d\n*** Move to: ../e\n@@\n-x\n+y\n*** End Patch";
        assert_eq!(super::paths(patch).collect::<Vec<_>>(), ["a b.py", "/c", "d", "../e"]);
    }
}
