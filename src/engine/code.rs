//! Function-level reuse: what a run used of each Python source, and whether that has changed.

use std::{path::Path, sync::Arc};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{session::Session, subject::Group};
use crate::{
    model::{CodeUse, Detail, Digest, bytes_of},
    observe::{Findings, Import},
    runners::python::fingerprint::{self, Fingerprint},
};

/// `None` for a source that does not compile.
type Described = Option<Arc<Fingerprint>>;

/// By the hash of the interpreter, the script and the source. They are also kept in
/// the store's cache, each sealed with the user's key, since a forged one could spare a group.
#[derive(Default)]
pub struct Fingerprints(Mutex<FxHashMap<Digest, Described>>);

/// The sources that a passing group depends on only in part.
pub fn uses(session: &Session, group: &Group, findings: &Findings) -> Vec<CodeUse> {
    let Some(interpreter) = findings.recorded_by.as_ref().and_then(|path| dunce::canonicalize(path).ok())
    else {
        return Vec::new();
    };
    let is_test_file = |import: &&Import| {
        import.path.file_name().is_some_and(|name| is_named_as_test(bytes_of(name)))
            || import.stored.workspace_path().is_some_and(|path| group.files.iter().any(|file| file == path))
    };
    let imports: Vec<_> = findings.imports.iter().filter(|import| !is_test_file(import)).collect();
    let sources: Vec<_> = imports.iter().map(|import| (import.path.as_path(), import.content)).collect();
    let stored = session.workspace.places().store(&interpreter);
    let used = |(import, described): (&Import, Option<Described>)| {
        Some(described.flatten()?.use_by(&import.started, import.stored.clone(), stored.clone()))
    };
    imports.iter().copied().zip(describe(session, &interpreter, &sources)).filter_map(used).collect()
}

/// A whole run does not say which its test files are.
fn is_named_as_test(name: &[u8]) -> bool {
    name.starts_with(b"test_") || name.ends_with(b"_test.py") || name == b"test.py" || name == b"tests.py"
}

/// What has changed in the used part of a source; `None` if nothing has.
pub fn change(session: &Session, code: &CodeUse) -> Option<Detail> {
    let places = session.workspace.places();
    let present = || {
        let (path, interpreter) = (places.locate(&code.path)?, places.locate(&code.interpreter)?);
        let metadata = path.symlink_metadata().ok().filter(|metadata| metadata.is_file())?;
        let content =
            session.workspace.cache().content(&path, &crate::workspace::Stamp::of(&metadata)).ok()?;
        describe(session, &interpreter, &[(&path, content.digest)]).pop()?
    };
    match present() {
        None => Some(Detail::path(&code.path).remarking("it cannot be read")),
        Some(None) => Some(Detail::path(&code.path).remarking("it does not compile")),
        Some(Some(fingerprint)) => fingerprint.change_from(code),
    }
}

/// An answer is `None` where the file no longer has that content, or the interpreter failed.
fn describe(session: &Session, interpreter: &Path, sources: &[(&Path, Digest)]) -> Vec<Option<Described>> {
    let (Ok(key), Ok(program)) = (&session.key, session.workspace.executable(interpreter)) else {
        return vec![None; sources.len()];
    };
    let cache = session.store.cache(key.as_bytes());
    let script = Digest::of(fingerprint::SCRIPT.as_bytes());
    let name = |content: &Digest| Digest::of([program.content.0, script.0, content.0].as_flattened());
    let parse = |line: &str| Some(Fingerprint::parse(line)?.map(Arc::new));

    // Held throughout, so that groups which end together start one interpreter between them.
    let mut known = session.fingerprints.0.lock();
    let mut missing = Vec::new();
    for (path, content) in
        sources.iter().filter(|(_, content)| !known.contains_key(&name(content))).collect::<Vec<_>>()
    {
        match cache.get::<String>(&format!("python-{}", name(content))).and_then(|line| parse(&line)) {
            Some(described) => known.extend([(name(content), described)]),
            None => missing.extend(
                std::fs::read(path)
                    .ok()
                    .filter(|bytes| Digest::of(bytes) == *content)
                    .map(|bytes| (name(content), bytes)),
            ),
        }
    }
    if !missing.is_empty() {
        let texts: Vec<_> = missing.iter().map(|(_, bytes)| bytes.as_slice()).collect();
        for ((name, _), line) in
            missing.iter().zip(fingerprint::describe(interpreter, &texts).unwrap_or_default())
        {
            cache.put(&format!("python-{name}"), &line);
            known.extend(parse(&line).map(|described| (*name, described)));
        }
    }
    sources.iter().map(|(_, content)| known.get(&name(content)).cloned()).collect()
}
