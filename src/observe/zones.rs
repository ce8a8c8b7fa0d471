//! Which rules apply to a path.

use std::path::{Path, PathBuf};

use globset::{Candidate, GlobBuilder, GlobSet};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Rules;
use crate::{
    model::{Anchor, Places, StoredPath},
    reuse::POLICY_PATH,
};

/// The caches of tools that any check may start. A cache of the project's own is no such thing: its
/// code can take another path once the cache is warm.
const CACHES: &[&str] = &[
    "~/.cache/{biome,black,ccache,fontconfig,go-build,golangci-lint,node,node-gyp,pip,pnpm,pylint,sccache}",
    "~/.cache/{staticcheck,typescript,uv,yarn,pypoetry/cache,pypoetry/artifacts,mesa_shader_cache*}",
    "~/.{ccache,npm}",
    "**/__pycache__/*",
    "**/node_modules/.vite*",
    "$TMPDIR/{jest_*,tsx-*,uv-*}",
];

/// What tools keep for their own use, and no verdict depends on. The observer itself keeps Python
/// from using stale bytecode.
const IGNORED: &[&str] = &[
    "./.click",
    "~/.cargo/.{global-cache,package-cache}*",
    "~/.config/go/telemetry",
    "**/__pycache__/*.pyc*",
    "**/.hypothesis/{.gitignore,constants,observed,patches,tmp,unicode_data}",
    "**/.pytest_cache/{.gitignore,CACHEDIR.TAG,README.md,v/cache}",
    "**/pytest-cache-files-*",
    "{/tmp,$TMPDIR}/{hsperfdata_*,node-compile-cache,pytest-of-*,v8-compile-cache*}",
];

/// Folders that are ignored themselves, but not all that they hold.
const IGNORED_FOLDERS: &str = "**/{__pycache__,.hypothesis,.pytest_cache,.pytest_cache/v}";

/// coverage.py's data, whose bytes differ from run to run.
const MEASUREMENTS: &str = "**/.coverage{,.*,-journal}";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    /// Neither an input nor an output.
    Ignored,
    /// What the run writes here is no output. What it reads is an input.
    Cache,
    /// A cache whose names stand for their content, so what was read need only still be there.
    KeyedCache,
    /// What a build writes here is bound by its state afterwards.
    Product,
    /// The same, unless the run went by what the file held before.
    Measurement,
    Temporary,
    Plain,
}

impl Zone {
    pub fn keeps_no_output(self) -> bool {
        matches!(self, Self::Ignored | Self::Cache | Self::KeyedCache)
    }
}

pub struct Zones {
    /// The first that matches decides.
    sets: [(GlobSet, Zone); 6],
    timeless: GlobSet,
    /// Whether each folder is the root of a Python environment.
    environments: Mutex<FxHashMap<PathBuf, bool>>,
}

impl Zones {
    pub fn new(rules: &Rules) -> Result<Self, globset::Error> {
        let with_all_below = |usual: &[&str], own: &[String]| -> Vec<_> {
            let patterns = usual.iter().copied().chain(own.iter().map(String::as_str));
            patterns.flat_map(|pattern| [pattern.to_owned(), format!("{pattern}/**")]).collect()
        };
        let ignored = [with_all_below(IGNORED, &rules.ignored), vec![IGNORED_FOLDERS.into()]].concat();
        Ok(Self {
            sets: [
                (compile(&ignored)?, Zone::Ignored),
                (compile(&[MEASUREMENTS.into()])?, Zone::Measurement),
                (compile(&with_all_below(&[], &rules.content_keyed))?, Zone::KeyedCache),
                (compile(&with_all_below(&[], &rules.scratch))?, Zone::Cache),
                (compile(&with_all_below(&[], &rules.products))?, Zone::Product),
                (compile(&with_all_below(CACHES, &[]))?, Zone::Cache),
            ],
            timeless: compile(&with_all_below(&[], &rules.timeless))?,
            environments: Mutex::default(),
        })
    }

    pub fn of(&self, places: &Places, path: &Path, stored: &StoredPath) -> Zone {
        let text = glob_text(stored);
        let candidate = Candidate::from_bytes(&text);
        let is_temporary = stored.anchor == Anchor::Temp
            || (stored.anchor == Anchor::Absolute
                && ["/tmp", "/var/tmp", "/dev/shm"].iter().any(|temp| path.starts_with(temp)));
        match self.sets.iter().find(|(set, _)| set.is_match_candidate(&candidate)).map(|(_, zone)| *zone) {
            Some(Zone::Ignored) if stored.workspace_path().is_some_and(|path| path == POLICY_PATH) => {
                Zone::Plain
            }
            Some(Zone::Cache) if self.is_in_environment(places, path, stored.anchor) => Zone::Plain,
            Some(zone) => zone,
            None if is_temporary => Zone::Temporary,
            None => Zone::Plain,
        }
    }

    pub fn is_timeless(&self, stored: &StoredPath) -> bool {
        self.timeless.is_match_candidate(&Candidate::from_bytes(&glob_text(stored)))
    }

    /// An environment is no cache, although uv and others keep them in theirs.
    fn is_in_environment(&self, places: &Places, path: &Path, anchor: Anchor) -> bool {
        let is_root = |folder: &Path| ["pyvenv.cfg", "conda-meta"].iter().any(|it| folder.join(it).exists());
        let mut environments = self.environments.lock();
        let mut above =
            path.ancestors().skip(1).take_while(|folder| Some(*folder) != places.location(anchor));
        above.any(|folder| match environments.get(folder) {
            Some(known) => *known,
            None => *environments.entry(folder.to_owned()).or_insert(is_root(folder)),
        })
    }
}

/// A runner's temp folders are ignored, although tests work in those two levels down.
pub fn is_lent_to_tests(folder: &Path) -> bool {
    let mut names = folder.ancestors().skip(2).filter_map(Path::file_name);
    names.any(|name| name.as_encoded_bytes().starts_with(b"pytest-of-"))
}

fn compile(patterns: &[String]) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSet::builder();
    for pattern in patterns {
        set.add(GlobBuilder::new(pattern).literal_separator(true).empty_alternates(true).build()?);
    }
    set.build()
}

fn glob_text(stored: &StoredPath) -> Vec<u8> {
    let prefix = match stored.anchor {
        Anchor::Workspace => "./",
        Anchor::Home => "~/",
        Anchor::Temp => "$TMPDIR/",
        Anchor::Absolute => "",
    };
    [prefix.as_bytes(), &stored.path].concat()
}
