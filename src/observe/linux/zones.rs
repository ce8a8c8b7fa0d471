//! Which rules apply to a path.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use globset::{Candidate, GlobBuilder, GlobSet};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::{
    model::{Anchor, Places, StoredPath},
    observe::Rules,
    reuse::POLICY_PATH,
};

const SCRATCH: &[&str] = &[
    "~/.cache",
    "~/.npm",
    "~/.cargo/.*",
    "~/.config/go/telemetry",
    "**/.hypothesis",
    "**/.coverage",
    "**/.coverage.*",
    "**/.pytest_cache",
    "**/pytest-cache-files-*",
    "**/node_modules/.vite*",
    "$TMPDIR/{jest_*,pytest-of-*,uv-*}",
];

/// The observer itself keeps Python from using stale bytecode.
const CONTENT_KEYED: &[&str] = &["**/__pycache__", "./.click"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    /// Neither an input nor an output.
    Ignored,
    /// What the run writes here is ignored.
    Scratch,
    /// What the run writes here is bound by its state afterwards.
    Product,
    /// What the run leaves here is no output.
    Temporary,
    Plain,
}

pub struct Zones {
    usual_scratch: GlobSet,
    scratch: GlobSet,
    content_keyed: GlobSet,
    products: GlobSet,
    timeless: GlobSet,
    /// Whether each folder has a `CACHEDIR.TAG`.
    tagged: Mutex<FxHashMap<PathBuf, bool>>,
}

impl Zones {
    pub fn new(rules: &Rules) -> Result<Self, globset::Error> {
        let compile = |usual: &[&str], own: &[String]| {
            let mut set = GlobSet::builder();
            for pattern in usual.iter().copied().chain(own.iter().map(String::as_str)) {
                for pattern in [pattern.to_owned(), format!("{pattern}/**")] {
                    set.add(GlobBuilder::new(&pattern).literal_separator(true).build()?);
                }
            }
            set.build()
        };
        Ok(Self {
            usual_scratch: compile(SCRATCH, &[])?,
            scratch: compile(&[], &rules.scratch)?,
            content_keyed: compile(CONTENT_KEYED, &rules.content_keyed)?,
            products: compile(&[], &rules.products)?,
            timeless: compile(&[], &rules.timeless)?,
            tagged: Mutex::default(),
        })
    }

    pub fn of(&self, places: &Places, path: &Path, stored: &StoredPath, is_folder: bool) -> Zone {
        let text = glob_text(stored);
        let candidate = Candidate::from_bytes(&text);
        let is_temporary = stored.anchor == Anchor::Temp
            || (stored.anchor == Anchor::Absolute
                && ["/tmp", "/var/tmp", "/dev/shm"].iter().any(|temp| path.starts_with(temp)));
        if self.content_keyed.is_match_candidate(&candidate)
            && *stored != StoredPath::in_workspace(POLICY_PATH)
        {
            Zone::Ignored
        } else if self.scratch.is_match_candidate(&candidate) {
            Zone::Scratch
        } else if self.products.is_match_candidate(&candidate) {
            Zone::Product
        } else if self.usual_scratch.is_match_candidate(&candidate)
            || self.is_tagged(places, path, stored.anchor, is_folder)
        {
            Zone::Scratch
        } else if is_temporary {
            Zone::Temporary
        } else {
            Zone::Plain
        }
    }

    pub fn is_timeless(&self, stored: &StoredPath) -> bool {
        self.timeless.is_match_candidate(&Candidate::from_bytes(&glob_text(stored)))
    }

    /// A tag above the anchor does not count: a workspace can lie in somebody's cache.
    fn is_tagged(&self, places: &Places, path: &Path, anchor: Anchor, is_folder: bool) -> bool {
        let mut tagged = self.tagged.lock();
        let below_anchor = path.ancestors().take_while(|folder| Some(*folder) != places.location(anchor));
        below_anchor.skip(usize::from(!is_folder)).any(|folder| match tagged.get(folder) {
            Some(known) => *known,
            None => *tagged.entry(folder.to_owned()).or_insert(has_tag(folder)),
        })
    }
}

/// A virtual environment has the tag too, and is no cache.
fn has_tag(folder: &Path) -> bool {
    folder.join("CACHEDIR.TAG").exists() && !folder.join("pyvenv.cfg").exists()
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

/// Whether a name looks made by `mkstemp` or its like, so that the next run will choose another.
pub fn looks_random(name: &[u8]) -> bool {
    let is_random = |word: &[u8]| {
        let has = |test: fn(&u8) -> bool| word.iter().skip(1).any(test);
        (word.len() >= 6 && (has(u8::is_ascii_digit) || has(u8::is_ascii_uppercase)))
            || (word.len() >= 9 && word.starts_with(b"tmp"))
    };
    name.fields_with(|letter| !letter.is_ascii_alphanumeric() && letter != '_').any(is_random)
}
