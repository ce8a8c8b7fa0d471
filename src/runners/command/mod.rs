//! Following a command through its wrappers and package scripts to the tools that it starts.

mod managers;
mod script;
mod spellings;
mod wrappers;

use std::{
    cell::{Cell, RefCell},
    path::{Path, PathBuf},
    rc::Rc,
};

pub use spellings::{spellings, usual_pattern};

use self::spellings::Met;
use super::{Adapter, options, tools};

/// How many wrappers and scripts may nest. Scripts can call each other in a circle.
const MAX_DEPTH: usize = 24;
/// How many commands are looked at in all.
const MAX_COMMANDS: usize = 4096;

/// Why a command is not a check.
#[derive(Debug)]
pub enum Stop {
    Untouched(String),
    Unknown,
}

#[derive(Clone)]
pub struct Command<'a> {
    pub words: &'a [String],
    pub folder: PathBuf,
    /// Set by wrappers and scripts, on top of Click's own environment.
    assignments: Vec<(String, String)>,
    pub in_script: bool,
    depth: usize,
    seen: Rc<Cell<usize>>,
    /// Collects the commands on the way, where those are wanted.
    trail: Option<Rc<RefCell<Vec<Met>>>>,
}

pub struct Found {
    pub name: String,
    pub parts: Vec<Part>,
    pub route: Option<Route>,
}

pub struct Part {
    pub adapter: Box<dyn Adapter>,
    pub program: String,
    pub folder: PathBuf,
}

/// How arguments reach the only tool of a command.
pub struct Route {
    pub tool: &'static str,
    pub script_args: Vec<String>,
    /// How many words at the command's end are the tool's arguments.
    pub typed: usize,
    pub needs_separator: bool,
    pub folder: PathBuf,
    pub wrappers: Vec<String>,
}

impl<'a> Command<'a> {
    pub fn typed(words: &'a [String], folder: &Path) -> Self {
        Self {
            words,
            folder: folder.to_owned(),
            assignments: Vec::new(),
            in_script: false,
            depth: 0,
            seen: Rc::default(),
            trail: None,
        }
    }

    pub fn program(&self) -> &'a str {
        program_name(self.words.first().map_or("", String::as_str))
    }

    pub fn args(&self) -> &'a [String] {
        self.words.get(1..).unwrap_or_default()
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        let assigned = self.assignments.iter().rev().find(|(own, _)| own == name);
        assigned.map(|(_, value)| value.clone()).or_else(|| std::env::var(name).ok())
    }

    /// Leaves the command untouched if it has one of these flags. `effect` completes the sentence.
    pub fn refuse(&self, flags: &str, effect: &str) -> Result<(), Stop> {
        options::find(self.args(), flags).map_or(Ok(()), |flag| Err(self.untouched(flag, effect)))
    }

    pub fn untouched(&self, form: &str, effect: &str) -> Stop {
        Stop::Untouched(format!("`{} {form}` {effect}", self.program()))
    }

    /// A command that this one starts.
    fn child<'b>(&self, words: &'b [String]) -> Command<'b> {
        let Self { folder, assignments, in_script, depth, seen, trail, .. } = self.clone();
        Command { words, folder, assignments, in_script, depth: depth + 1, seen, trail }
    }

    fn note(&self, words: impl FnOnce() -> Vec<String>, is_unknown: bool) {
        if let Some(trail) = &self.trail {
            trail.borrow_mut().push(Met { words: words(), is_unknown });
        }
    }

    fn part(&self, adapter: Box<dyn Adapter>) -> Part {
        let program = self.words.first().cloned().unwrap_or_default();
        Part { adapter, program, folder: self.folder.clone() }
    }
}

impl Found {
    /// Notes that `wrapper` starts all this, and what it leaves behind itself.
    fn behind(mut self, wrapper: &Command, adapter: Option<Box<dyn Adapter>>) -> Self {
        self.parts.extend(adapter.map(|adapter| wrapper.part(adapter)));
        if let Some(route) = &mut self.route {
            route.wrappers.insert(0, wrapper.program().to_owned());
        }
        self
    }
}

/// Without its folder, the extension of a launcher, or npm's `@version`.
fn program_name(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let name = name.split('@').next().unwrap_or(name);
    [".exe", ".cmd", ".bat"].iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name)
}

pub fn resolve(command: &Command) -> Result<Found, Stop> {
    command.seen.set(command.seen.get() + 1);
    if command.depth > MAX_DEPTH || command.seen.get() > MAX_COMMANDS {
        let limits = format!("{MAX_DEPTH} deep or start over {MAX_COMMANDS} commands");
        return Err(Stop::Untouched(format!("its scripts nest over {limits}")));
    }
    let found = match command.program() {
        "env" | "cross-env" => wrappers::env(command),
        "timeout" | "gtimeout" => wrappers::timeout(command),
        "nice" => wrappers::nice(command),
        "uv" | "uvx" => wrappers::uv(command),
        "poetry" | "pdm" | "pipenv" => wrappers::environment_manager(command),
        "coverage" => wrappers::coverage(command),
        "node" => wrappers::node(command),
        "npx" | "pnpx" => managers::npx(command),
        "npm" => managers::npm(command),
        "pnpm" => managers::pnpm(command),
        "yarn" => managers::yarn(command),
        name if wrappers::is_python(name) => wrappers::python(command),
        name => tool(name, command),
    };
    command.note(|| command.words.to_vec(), matches!(found, Err(Stop::Unknown)));
    found
}

fn tool(name: &str, command: &Command) -> Result<Found, Stop> {
    tools::adapter(name, command).map(|(tool, adapter)| single(tool, adapter, command))
}

fn single(tool: &'static str, adapter: Box<dyn Adapter>, command: &Command) -> Found {
    let route = Route {
        tool,
        script_args: Vec::new(),
        typed: command.args().len(),
        needs_separator: false,
        folder: command.folder.clone(),
        wrappers: Vec::new(),
    };
    let (name, mut parts) = (adapter.name().to_owned(), vec![command.part(adapter)]);
    if matches!(tool, "pytest" | "unittest") {
        parts.push(command.part(Box::new(tools::python::interpreter())));
    }
    Found { name, parts, route: Some(route) }
}
