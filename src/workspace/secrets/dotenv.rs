//! Finding dotenv files, and reading them as any of their loaders might.

use std::{
    fs,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

use super::values::is_name;
use crate::{
    model::{Places, StoredPath, bytes_of},
    workspace::{Snapshot, is_known_cache},
};

const MAX_BYTES: u64 = 1 << 20;

/// `path` is separated by `/`.
pub fn is_dotenv(path: &[u8]) -> bool {
    let name = path.rsplit_str("/").next().unwrap_or(path);
    name.ends_with(b".env")
        || name.contains_str(".env.")
        || [".env-", ".env_", ".envrc", ".flaskenv", ".dev.vars", ".secrets"]
            .iter()
            .any(|start| name.starts_with_str(start))
}

pub fn dotenv_files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| is_dotenv(bytes_of(&entry.file_name()))).map(|entry| entry.path()).collect()
}

/// Those that a run may have read unseen: in the workspace, above it and in the home folder.
pub fn dotenv_files_around(places: &Places, snapshot: &Snapshot) -> Vec<PathBuf> {
    let unignored = snapshot.files().into_iter().filter(|(path, _)| is_dotenv(path));
    let mut files: Vec<_> =
        unignored.filter_map(|(path, _)| places.locate(&StoredPath::in_workspace(path))).collect();
    for path in snapshot.ignored() {
        let name = bytes_of(path.file_name().unwrap_or_default());
        files.extend(is_dotenv(name).then(|| path.clone()));
        if !is_known_cache(name) {
            files.extend(dotenv_files_in(path));
        }
    }
    files
        .extend(places.workspace.ancestors().skip(1).chain(places.home.as_deref()).flat_map(dotenv_files_in));
    files
}

/// Names with their values. Where loaders disagree, a name comes once for each reading.
pub fn read(file: &Path) -> Vec<(Vec<u8>, Vec<u8>)> {
    // A password manager may serve the file as a pipe, which reading would drain.
    let is_plain = fs::metadata(file).is_ok_and(|found| found.is_file() && found.len() <= MAX_BYTES);
    let text = decoded(is_plain.then(|| fs::read(file).ok()).flatten().unwrap_or_default());
    let (mut settings, mut offset) = (Vec::new(), 0);
    for line in text.lines_with_terminator() {
        // A setting that is commented out is still printed with its file.
        let setting = line.trim_start_with(|c| c == '#' || c.is_whitespace());
        if let Some(sign) = setting.find_byteset("=:") {
            let name = setting[..sign].trim_end();
            let name = name.strip_prefix(b"export ").unwrap_or(name).trim_start();
            let is_prose = line.contains(&b'#') && setting.len() < line.len() && setting[sign] == b':';
            if is_name(name) && !is_prose {
                let rest = &text[offset + line.len() - setting.len() + sign + 1..];
                settings.extend(readings(rest).into_iter().map(|value| (name.to_vec(), value)));
            }
        }
        offset += line.len();
    }
    settings
}

/// Without a byte order mark. Windows PowerShell writes UTF-16.
fn decoded(bytes: Vec<u8>) -> Vec<u8> {
    match bytes.as_slice() {
        [0xEF, 0xBB, 0xBF, text @ ..] => text.to_vec(),
        [0xFF, 0xFE, wide @ ..] => {
            let units: Vec<_> = wide.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect();
            String::from_utf16_lossy(&units).into_bytes()
        }
        _ => bytes,
    }
}

/// What the value at the start of `text` may be taken for.
fn readings(text: &[u8]) -> Vec<Vec<u8>> {
    let text = text.trim_start_with(|c| c == ' ' || c == '\t');
    if let [quote @ (b'"' | b'\'' | b'`'), rest @ ..] = text
        && let Some(end) = (0..rest.len()).find(|&at| rest[at] == *quote && !rest[..at].ends_with(br"\"))
    {
        let quoted = &rest[..end];
        let unescaped = quoted.replace([b'\\', *quote], [*quote]).replace(r"\$", "$").replace(r"\\", r"\");
        return vec![quoted.to_vec(), unescaped];
    }
    let line = text.lines().next().unwrap_or_default();
    let before = |comment| line.split_str(comment).next().unwrap_or(line).trim().to_vec();
    vec![before(" #"), before("#")]
}
