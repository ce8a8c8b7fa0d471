//! The definitions of sources, by their content, as the interpreter that runs them gives them.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, anyhow};
use bstr::ByteSlice;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::{
    engine::session::Session,
    lang::definitions::Definitions,
    model::{Digest, Input, State, StoredPath},
    runners::SourceReader,
    workspace::Stamp,
};

/// `None` for a source that does not compile.
pub type Described = Option<Arc<Definitions>>;

/// They are also kept in the store's cache, each sealed with the user's key, since a forged one could
/// spare a test.
pub struct Sources<'a> {
    session: &'a Session<'a>,
    reader: &'static SourceReader,
    interpreter: PathBuf,
    /// Of the interpreter and the reader's script.
    version: Digest,
    known: Mutex<FxHashMap<Digest, Described>>,
    /// Held while the interpreter runs, so that nothing is described twice.
    turn: Mutex<()>,
}

impl<'a> Sources<'a> {
    pub fn new(
        session: &'a Session<'a>,
        reader: &'static SourceReader,
        interpreter: &Path,
        program: Digest,
    ) -> Self {
        let version = Digest::of([program.0, Digest::of(reader.script.as_bytes()).0].as_flattened());
        Self {
            session,
            reader,
            interpreter: interpreter.into(),
            version,
            known: <_>::default(),
            turn: <_>::default(),
        }
    }

    /// A regular file as it is now.
    pub fn present(&self, path: &StoredPath) -> Option<Input> {
        let located = self.session.workspace.places().locate(path)?;
        let stamp = Stamp::of(&located.symlink_metadata().ok().filter(|found| found.is_file())?);
        let content = self.session.workspace.cache().content(&located, &stamp).ok()?.digest;
        Some(Input {
            path: path.clone(),
            state: State::File { content, mode: stamp.access(), modified: None },
        })
    }

    /// See [`SourceReader::manifest`].
    pub fn is_manifest(&self, path: &StoredPath) -> bool {
        let name = path.workspace_path().and_then(|below| below.rsplit_str("/").next());
        self.reader.manifest.is_some_and(|manifest| name == Some(manifest.as_bytes())) && !path.is_installed()
    }

    /// What has been described before, in this request or another.
    pub fn recall(&self, file: &Input) -> Option<Described> {
        let content = content_of(file)?;
        if let Some(described) = self.known.lock().get(&content) {
            return Some(described.clone());
        }
        let cache = self.session.store.cache(self.session.key.as_ref().ok()?.as_bytes());
        self.learn(content, &cache.get::<String>(&self.cache_name(content))?)
    }

    /// After this, [`Self::recall`] fails only where the file has changed again or the interpreter failed.
    pub fn describe<'f>(&self, files: impl Iterator<Item = &'f Input>) {
        let unknown: Vec<_> = files.filter(|file| self.recall(file).is_none()).collect();
        let (Ok(key), false) = (&self.session.key, unknown.is_empty()) else { return };
        let _turn = self.turn.lock();
        let read = |file: &Input| {
            let (content, path) = (content_of(file)?, self.session.workspace.places().locate(&file.path)?);
            let is_wanted = !self.known.lock().contains_key(&content);
            let bytes = is_wanted.then(|| std::fs::read(path).ok())??;
            (Digest::of(&bytes) == content).then_some((content, bytes))
        };
        let missing: Vec<_> =
            unknown.into_iter().filter_map(read).collect::<FxHashMap<_, _>>().into_iter().collect();
        if missing.is_empty() {
            return;
        }
        let texts: Vec<_> = missing.iter().map(|(_, bytes)| bytes.as_slice()).collect();
        let lines = (self.reader.describe)(&self.interpreter, &texts).unwrap_or_default();
        for ((content, _), line) in missing.iter().zip(lines) {
            self.session.store.cache(key.as_bytes()).put(&self.cache_name(*content), &line);
            self.learn(*content, &line);
        }
    }

    /// The reader's line for each text that a runner has compiled.
    pub fn lines(&self, texts: &[String]) -> anyhow::Result<Vec<String>> {
        let cache =
            self.session.store.cache(self.session.key.as_ref().map_err(|why| anyhow!("{why}"))?.as_bytes());
        let names: Vec<_> = texts.iter().map(|text| self.cache_name(Digest::of(text.as_bytes()))).collect();
        let known: Vec<_> = names.iter().map(|name| cache.get::<String>(name)).collect();
        let missing =
            texts.iter().zip(&known).filter(|(_, line)| line.is_none()).map(|(text, _)| text.as_bytes());
        let mut fresh = (self.reader.describe)(&self.interpreter, &missing.collect::<Vec<_>>())?.into_iter();
        let line = |(name, known): (&String, Option<String>)| {
            known
                .or_else(|| fresh.next().inspect(|line| cache.put(name, line)))
                .context("a text was not described")
        };
        names.iter().zip(known).map(line).collect()
    }

    fn learn(&self, content: Digest, line: &str) -> Option<Described> {
        let described = Definitions::parse(line)?.map(Arc::new);
        self.known.lock().insert(content, described.clone());
        Some(described)
    }

    fn cache_name(&self, content: Digest) -> String {
        format!("source-{}", Digest::of([self.version.0, content.0].as_flattened()))
    }
}

pub fn content_of(file: &Input) -> Option<Digest> {
    if let State::File { content, .. } = file.state { Some(content) } else { None }
}
