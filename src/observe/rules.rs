//! What an adapter knows about its tool, handed down as data.

/// Globs here are matched against `./path` for the workspace, `~/path` for the home folder,
/// `$TMPDIR/path` for the temp folder, and the absolute path otherwise. `*` stays within one name
/// and `**` crosses folders. A glob that matches a folder covers all below it.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// Caches: what the run itself writes there is ignored, and what it only reads is an input.
    /// The usual ones, and folders with a `CACHEDIR.TAG`, need not be named.
    pub scratch: Vec<String>,
    /// Caches that the adapter vouches are keyed by content. Nothing there is an input or output.
    pub content_keyed: Vec<String>,
    /// A build's products. They are outputs even inside one of the usual caches, but not in `scratch`.
    pub products: Vec<String>,
    /// Programs whose writes are bound by their state after the run, although they looked at the
    /// path first. Each is a file name, in which `*` stands for any text.
    pub builders: Vec<String>,
    /// Files that the tool compares by content though it may only stat them, so that their
    /// modification time is not bound.
    pub timeless: Vec<String>,
    /// Files that a program stats only to learn what kind they are.
    pub glances: Vec<Glance>,
}

/// Each field holds file names, in which `*` stands for any text.
#[derive(Clone, Debug)]
pub struct Glance {
    pub program: String,
    pub names: Vec<String>,
    /// It is over once any process has named such a file, present or not.
    pub until: Vec<String>,
}

/// Whether a program's file name matches one of these patterns.
#[cfg(target_os = "linux")]
pub(super) fn is_named(patterns: &[String], name: &[u8]) -> bool {
    patterns.iter().any(|pattern| gix::glob::wildmatch(pattern.as_str().into(), name.into(), <_>::default()))
}
