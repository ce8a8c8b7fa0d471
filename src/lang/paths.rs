//! The parts of a path from the workspace's root, separated by `/`.

use bstr::{BString, ByteSlice};

/// With its final slash; empty at the root.
pub fn folder(path: &[u8]) -> &[u8] {
    &path[..path.rfind_byte(b'/').map_or(0, |at| at + 1)]
}

pub fn name(path: &[u8]) -> &[u8] {
    &path[folder(path).len()..]
}

/// The path as an import may give it: without a script's extension or a final `/index`.
pub fn module(path: &[u8]) -> &[u8] {
    let extensions = [".d.ts", ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".json", "/"];
    let stem = extensions.iter().find_map(|end| path.strip_suffix(end.as_bytes())).unwrap_or(path);
    stem.strip_suffix(b"/index").unwrap_or(stem)
}

/// Follows a relative path from a folder, by its text alone. `None` if it leaves the workspace.
pub fn join(folder: &[u8], relative: &str) -> Option<BString> {
    let mut parts: Vec<&[u8]> = folder.split_str("/").filter(|part| !part.is_empty()).collect();
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name.as_bytes()),
        }
    }
    if matches!(relative.rsplit('/').next(), Some("" | "." | "..")) {
        parts.push(b"");
    }
    Some(bstr::join("/", parts).into())
}
