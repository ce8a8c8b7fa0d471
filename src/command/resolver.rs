//! Following a command through its wrappers and package scripts to the tools that it starts.

use std::{
    cell::{Cell, RefCell},
    path::PathBuf,
};

use super::{
    context::{Command, Stop},
    lexer::{Flags, listed},
};

/// How many wrappers and scripts may nest. Scripts can call each other in a circle.
const MAX_DEPTH: usize = 24;
/// How many commands are looked at in all.
const MAX_COMMANDS: usize = 4096;

/// The wrappers, as they are typed when they come from `PATH`.
const WRAPPERS: &str = "env timeout gtimeout nice coverage uv uvx poetry pdm pipenv node npm npx pnpm pnpx yarn
    bun bunx     python python3 pypy3 python3.8 python3.9 python3.10 python3.11 python3.12 python3.13 python3.14 python3.15";

/// What a tool is called on a command line.
pub struct Names {
    pub usual: &'static str,
    /// Those that come from `PATH`.
    pub programs: &'static str,
    /// Those that a project keeps among its own files, such as `gradlew`.
    pub scripts: &'static str,
    /// As in `python -m pytest`.
    pub python_module: Option<&'static str>,
    /// pnpm and Yarn start it as they do a script.
    pub is_node_package: bool,
}

impl Names {
    pub const fn program(name: &'static str) -> Self {
        Self { usual: name, programs: name, scripts: "", python_module: None, is_node_package: false }
    }

    pub const fn python(name: &'static str) -> Self {
        Self { python_module: Some(name), ..Self::program(name) }
    }

    pub const fn node(name: &'static str) -> Self {
        Self { is_node_package: true, ..Self::program(name) }
    }
}

/// The tools at which a command can end.
pub trait Tools {
    /// What is known of one use of a tool.
    type Profile;

    fn names(&self) -> impl Iterator<Item = &'static Names>;

    /// What this use of the tool with that usual name is called, and its profile.
    fn check(&self, tool: &str, command: &Command) -> Result<(String, Self::Profile), Stop>;

    /// What a wrapper does besides starting its command.
    fn wrapper(&self, program: &str) -> Option<Self::Profile>;

    /// For a script's command that is no tool's.
    fn unknown(&self) -> Self::Profile;
}

pub struct Found<P> {
    pub name: String,
    pub parts: Vec<Part<P>>,
    pub route: Option<Route>,
}

pub type Resolved<T> = Result<Found<<T as Tools>::Profile>, Stop>;

pub struct Part<P> {
    pub profile: P,
    pub program: String,
    pub folder: PathBuf,
}

impl<P> Part<P> {
    pub(super) fn of(command: &Command, profile: P) -> Self {
        let program = command.words.first().cloned().unwrap_or_default();
        Self { profile, program, folder: command.folder.clone() }
    }
}

/// How arguments reach the only tool of a command.
pub struct Route {
    pub tool: &'static str,
    /// How many words at the command's end are the tool's arguments.
    pub typed: usize,
    pub needs_separator: bool,
    pub folder: PathBuf,
    pub wrappers: Vec<String>,
}

/// A command that was met on the way to a tool.
pub(super) struct Met {
    pub words: Vec<String>,
    /// Click could not tell what it starts.
    pub is_unknown: bool,
}

pub struct Resolver<T> {
    pub(super) tools: T,
    seen: Cell<usize>,
    /// Collects the commands on the way, where those are wanted.
    pub(super) trail: RefCell<Option<Vec<Met>>>,
}

impl<T: Tools> Resolver<T> {
    pub fn new(tools: T) -> Self {
        Self { tools, seen: Cell::new(0), trail: RefCell::new(None) }
    }

    /// Whether a program from `PATH` can start a check.
    pub fn is_known(&self, program: &str) -> bool {
        listed(WRAPPERS, program) || self.tools.names().any(|names| listed(names.programs, program))
    }

    pub fn resolve(&self, command: &Command) -> Resolved<T> {
        self.seen.set(self.seen.get() + 1);
        if command.depth > MAX_DEPTH || self.seen.get() > MAX_COMMANDS {
            let limits = format!("{MAX_DEPTH} deep or start over {MAX_COMMANDS} commands");
            return Err(Stop::Untouched(format!("its scripts nest over {limits}")));
        }
        let found = match command.program() {
            "env" | "cross-env" => self.env(command),
            "timeout" | "gtimeout" => self.timeout(command),
            "nice" => self.nice(command),
            "uv" | "uvx" => self.uv(command),
            "poetry" | "pdm" | "pipenv" => self.environment_manager(command),
            "coverage" => self.coverage(command),
            "node" => self.node(command),
            "npx" | "pnpx" | "bunx" => self.npx(command),
            "npm" => self.npm(command),
            "pnpm" => self.pnpm(command),
            "bun" => self.bun(command),
            "yarn" => self.yarn(command),
            name if is_python(name) => self.python(command),
            name => self.tool(self.called(name), command),
        };
        self.note(|| command.words.to_vec(), matches!(found, Err(Stop::Unknown)));
        found
    }

    /// Starts the count of commands anew, and keeps those that are met from now on.
    pub(super) fn start_trail(&self) {
        self.seen.set(0);
        self.trail.replace(Some(Vec::new()));
    }

    pub(super) fn note(&self, words: impl FnOnce() -> Vec<String>, is_unknown: bool) {
        if let Some(trail) = &mut *self.trail.borrow_mut() {
            trail.push(Met { words: words(), is_unknown });
        }
    }

    pub(super) fn called(&self, program: &str) -> Option<&'static Names> {
        self.tools.names().find(|names| listed(names.programs, program) || listed(names.scripts, program))
    }

    pub(super) fn is_node_package(&self, name: &str) -> bool {
        self.called(name).is_some_and(|names| names.is_node_package)
    }

    pub(super) fn tool(&self, names: Option<&'static Names>, command: &Command) -> Resolved<T> {
        let tool = names.ok_or(Stop::Unknown)?.usual;
        let (name, profile) = self.tools.check(tool, command)?;
        let route = Route {
            tool,
            typed: command.args().len(),
            needs_separator: false,
            folder: command.folder.clone(),
            wrappers: Vec::new(),
        };
        Ok(Found { name, parts: vec![Part::of(command, profile)], route: Some(route) })
    }

    /// Notes that `wrapper` starts all that was found, and what it leaves behind itself.
    pub(super) fn behind(&self, wrapper: &Command, mut found: Found<T::Profile>) -> Found<T::Profile> {
        found.parts.extend(self.tools.wrapper(wrapper.program()).map(|profile| Part::of(wrapper, profile)));
        if let Some(route) = &mut found.route {
            route.wrappers.insert(0, wrapper.program().to_owned());
        }
        found
    }

    /// What `inner` leads to, behind the wrapper that starts it.
    pub(super) fn through(&self, wrapper: &Command, inner: &Command) -> Resolved<T> {
        Ok(self.behind(wrapper, self.resolve(inner)?))
    }
}

pub(super) fn is_python(name: &str) -> bool {
    let version = ["python", "pypy", "py"].iter().find_map(|stem| name.strip_prefix(stem));
    version
        .is_some_and(|version| version.trim_end_matches('t').chars().all(|c| c.is_ascii_digit() || c == '.'))
}

/// A wrapper's own flags and the words after them.
pub(super) fn split<'a>(flags: Flags, args: &'a [String]) -> Result<(&'a [String], &'a [String]), Stop> {
    flags.before_command(args).ok_or(Stop::Unknown)
}
