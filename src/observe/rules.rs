//! What an adapter knows about its tool, handed down as data.

/// Globs here are matched against `./path` for the workspace, `~/path` for the home folder,
/// `$TMPDIR/path` for the temp folder, and the absolute path otherwise. `*` stays within one name
/// and `**` crosses folders. A glob that matches a folder covers all below it.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// The tool's caches: what the run writes there is no output, and what it reads is an input. The
    /// usual ones need not be named.
    pub scratch: Vec<String>,
    /// Caches that are keyed by content. A key can leave something out, so what the run read there must
    /// still exist.
    pub content_keyed: Vec<String>,
    /// Places where nothing is an input or an output.
    pub ignored: Vec<String>,
    /// A build's products, which are bound by their state after the run unless a test went by their
    /// state before it. They are outputs even inside one of the usual caches, but not in `scratch`.
    pub products: Vec<String>,
    /// Programs whose writes are bound by their state after the run, unless another program looked at
    /// the path first. Each is a file name, in which `*` stands for any text.
    pub builders: Vec<String>,
    /// Regular expressions for the command lines of the processes that run a build's tests, with a NUL
    /// after each word.
    pub tests: Vec<String>,
    /// Files that the tool compares by content though it may only stat them, so that their
    /// modification time is not bound.
    pub timeless: Vec<String>,
    /// Programs that list the folders around a module to find what it imports.
    pub resolvers: Vec<Resolver>,
    /// Files that a program stats only to learn what kind they are.
    pub kind_probes: Vec<KindProbe>,
}

#[derive(Clone, Debug)]
pub struct Resolver {
    pub program: String,
    /// All that it looks for in the folders above the workspace.
    pub names: Vec<String>,
}

/// Each field holds file names, in which `*` stands for any text.
#[derive(Clone, Debug)]
pub struct KindProbe {
    pub program: String,
    pub names: Vec<String>,
    /// It is over once any process has named such a file, present or not.
    pub until: Vec<String>,
}

/// Whether a program's file name matches one of these patterns.
pub(super) fn is_named(patterns: &[String], name: &[u8]) -> bool {
    patterns.iter().any(|pattern| gix::glob::wildmatch(pattern.as_str().into(), name.into(), <_>::default()))
}
