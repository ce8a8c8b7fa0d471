//! The one tool behind a command's wrappers, and how to give it other arguments.

use std::{ffi::OsString, path::PathBuf};

use super::resolver::Route;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invocation {
    /// `pytest`, `unittest`, `vitest`, `jest`, `go`, `cargo`, `eslint` and so on.
    pub tool: &'static str,
    /// The tool's first arguments, which a package script supplies and which cannot be replaced.
    pub script_args: Vec<OsString>,
    /// The tool's other arguments, as typed, with any subcommand such as `run` or `test`.
    pub args: Vec<OsString>,
    /// Where the tool runs, which for a package script is the package's folder.
    pub folder: PathBuf,
    /// What starts the tool, outermost first: `timeout`, `npm`, `uv`, `coverage` and so on.
    pub wrappers: Vec<String>,
    /// The words before `args`.
    head: Vec<OsString>,
    /// Whether the wrapper needs a `--` before it passes flags on.
    needs_separator: bool,
}

impl Invocation {
    pub fn new(argv: &[OsString], route: Route) -> Self {
        let (head, args) = argv.split_at(argv.len() - route.typed);
        Self {
            tool: route.tool,
            script_args: route.script_args.into_iter().map(OsString::from).collect(),
            args: args.to_vec(),
            folder: route.folder,
            wrappers: route.wrappers,
            head: head.to_vec(),
            needs_separator: route.needs_separator,
        }
    }

    /// Every argument that the tool receives.
    pub fn all_args(&self) -> Vec<OsString> {
        [&self.script_args[..], &self.args].concat()
    }

    /// The same command, to be run from the same folder, with `args` in place of the typed ones.
    pub fn with_args(&self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Vec<OsString> {
        let separator = self.needs_separator.then(|| "--".into());
        self.head.iter().cloned().chain(separator).chain(args.into_iter().map(Into::into)).collect()
    }

    /// The same command with `more` after the typed arguments.
    pub fn with_more_args(&self, more: impl IntoIterator<Item = impl Into<OsString>>) -> Vec<OsString> {
        self.with_args(self.args.iter().cloned().chain(more.into_iter().map(Into::into)))
    }
}
