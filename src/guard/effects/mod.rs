//! What a shell line will do, as far as that can be read from it.
//!
//! A line with no effects only reads. A program that is not known is [`Effect::Opaque`], never a read.

mod activation;
mod click;
mod files;
mod git;
mod loops;
mod patch;
mod powershell;
mod reads;
mod words;
mod wrappers;

use std::{
    cell::OnceCell,
    collections::BTreeMap,
    ffi::OsString,
    path::{Path, PathBuf},
};

use words::is_known;

use super::paths;
use crate::{
    command::listed,
    model::spelling::native_path,
    reuse::Policy,
    runners::{Recognition, recognise},
    shell::{self, Command, Target},
    workspace::Workspace,
};

/// How deep `sh -c`, `eval` and other wrappers may nest.
const MAX_DEPTH: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Adds, changes or deletes the file at this resolved path.
    Write(PathBuf),
    /// Deletes a file that the workspace does not have, as `rm -f` may. Only a denial stops that.
    RemoveAbsent(PathBuf),
    /// Makes or removes a folder. Its files are listed by themselves.
    Folder(PathBuf),
    /// The named command may rewrite any file of the workspace.
    Anywhere(String),
    /// The named command does what the line does not tell.
    Opaque(String),
    /// A check, or a read with arguments that are not known. It should leave the workspace alone, but may not.
    Watched,
    /// What no contract lets an agent do, and why.
    Forbidden(String),
}

pub fn of_line(line: &str, cwd: &Path, root: &Path) -> Vec<Effect> {
    let mut reader = Reader::new(root);
    reader.line(line, Some(cwd));
    reader.effects
}

pub fn of_powershell_line(line: &str, cwd: &Path, root: &Path) -> Vec<Effect> {
    let mut reader = Reader::new(root);
    reader.powershell(line, cwd);
    reader.effects
}

struct Reader<'a> {
    root: &'a Path,
    effects: Vec<Effect>,
    /// The folders that earlier commands of the line make.
    made_folders: Vec<PathBuf>,
    variables: BTreeMap<String, String>,
    /// The variables of `for` loops, each with all the values that it takes.
    loop_variables: BTreeMap<String, Vec<String>>,
    policy: OnceCell<Policy>,
    /// The present command's here-document, or the diff that it is redirected from.
    input: Option<String>,
    depth: usize,
}

/// One program with its expanded arguments.
#[derive(Clone, Copy)]
struct Execution<'a> {
    program: &'a str,
    args: &'a [String],
    /// `None` if the line does not tell.
    folder: Option<&'a Path>,
}

impl Execution<'_> {
    fn name(&self) -> &str {
        let name = self.program.rsplit('/').next().unwrap_or_default();
        name.strip_suffix(".exe").unwrap_or(name)
    }

    /// Whether macOS or Windows could take it for one of these programs.
    fn may_be(&self, programs: &str) -> bool {
        let name = self.program.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
        listed(programs, name.trim_end_matches(".exe").trim_end_matches(".cmd"))
    }

    /// `./cat` is not `cat`.
    fn is_system_program(&self) -> bool {
        let folders = "/bin /usr/bin /usr/local/bin /opt/homebrew/bin";
        self.program.rsplit_once(std::path::is_separator).is_none_or(|(folder, _)| listed(folders, folder))
    }

    fn locate(&self, word: &str) -> Option<PathBuf> {
        let path = is_known(word).then(|| native_path(word))?;
        if path.has_root() { Some(path) } else { Some(self.folder?.join(path)) }
    }
}

impl<'a> Reader<'a> {
    fn new(root: &'a Path) -> Self {
        Self {
            root,
            effects: Vec::new(),
            made_folders: Vec::new(),
            variables: words::known_variables(),
            loop_variables: BTreeMap::new(),
            policy: OnceCell::new(),
            input: None,
            depth: 0,
        }
    }

    fn line(&mut self, text: &str, cwd: Option<&Path>) {
        let Some(line) = shell::parse(text) else {
            return self.effects.push(Effect::Opaque("a line that Click cannot read as Bash".into()));
        };
        for command in &line.commands {
            let folder = command
                .folder
                .as_ref()
                .zip(cwd)
                .map(|(folder, cwd)| cwd.join(native_path(&folder.to_string_lossy())));
            self.each_turn(command, folder.as_deref());
            if let Some(cwd) = cwd.filter(|_| folder.is_some_and(|folder| !self.is_folder(&folder))) {
                for fallback in &command.fallback_folders {
                    self.each_turn(command, Some(&cwd.join(fallback)));
                }
            }
        }
    }

    fn command(&mut self, command: &Command, folder: Option<&Path>) {
        let expand = |word| words::expand(word, folder, &self.variables);
        let argv: Vec<_> = command.words.iter().flat_map(expand).collect();
        let written: Vec<_> =
            command.redirections.iter().filter_map(|it| it.written()).flat_map(expand).collect();
        for target in written {
            self.write_through(Execution { program: "a redirection", args: &[], folder }, &target);
        }
        for (name, value) in &command.assignments {
            self.assignment(name, value.literal());
            let lasting = value.literal().filter(|_| argv.is_empty() && !command.conditional);
            self.forget(name);
            self.variables.extend(lasting.map(|value| (name.clone(), value.to_owned())));
        }
        if argv.first().is_some_and(|program| listed("read unset mapfile readarray printf", program)) {
            argv.iter().skip(1).for_each(|name| self.forget(name));
        }
        let takes_diff = argv.iter().any(|word| listed("patch apply", word));
        self.input = command.redirections.iter().rev().find_map(|it| match &it.target {
            Target::Text(text) => Some(text.clone()),
            Target::Read(file) if takes_diff => {
                patch::read_diff(Execution { program: "", args: &[], folder }, file.literal()?)
            }
            _ => None,
        });
        self.run(&argv, folder);
    }

    fn forget(&mut self, variable: &str) {
        self.variables.remove(variable);
        self.loop_variables.remove(variable);
    }

    /// Some variables make a read run another program.
    fn assignment(&mut self, name: &str, value: Option<&str>) {
        let steers = ["LD_", "DYLD_", "GIT_", "XDG_"].iter().any(|start| name.starts_with(start))
            || name.ends_with("PAGER")
            || listed("PATH HOME ENV BASH_ENV CDPATH CLICK_HOME PS4 RIPGREP_CONFIG_PATH", name);
        if steers && !matches!(value, Some("cat" | "0" | "1")) {
            self.effects.push(Effect::Opaque(format!("{name}=…")));
        }
    }

    fn run(&mut self, argv: &[String], folder: Option<&Path>) {
        let Some((program, args)) = argv.split_first() else { return };
        let run = Execution { program, args, folder };
        if self.depth == MAX_DEPTH {
            let why = format!("The line nests commands more than {MAX_DEPTH} deep. Write it more simply.");
            return self.effects.push(Effect::Forbidden(why));
        }
        self.depth += 1;
        match run.name() {
            _ if run.may_be("click") => self.click(run),
            _ if !run.is_system_program() => self.other(run),
            "git" => self.git(run),
            "patch" => self.patch(Execution { program: "patch", ..run }),
            _ if activation::is_one(run) => self.effects.push(Effect::Watched),
            _ if self.wrapper(run) || self.read(run) || self.file_tool(run) => {}
            _ => self.other(run),
        }
        self.depth -= 1;
    }

    fn other(&mut self, run: Execution) {
        if run.may_be("claude codex") {
            let why =
                "An agent cannot start a host, whose prompts and settings are the user's. Use a subagent.";
            self.effects.push(Effect::Forbidden(why.into()));
        } else if self.is_check(run) {
            self.effects.push(Effect::Watched);
        } else if !matches!(run.args, [flag] if flag == "--version" && run.is_system_program()) {
            self.opaque(run);
        }
    }

    fn is_check(&self, run: Execution) -> bool {
        let words = std::iter::once(run.program).chain(run.args.iter().map(String::as_str));
        let argv: Vec<_> = words.map(OsString::from).collect();
        match recognise(&argv, run.folder.unwrap_or(self.root)) {
            Recognition::Check(_) => true,
            Recognition::Untouched { .. } => false,
            Recognition::Unknown => {
                let read = || Workspace::open(self.root).map(|it| it.policy().0).unwrap_or_default();
                self.policy.get_or_init(read).names(&argv)
            }
        }
    }

    fn opaque(&mut self, run: Execution) {
        let name = if is_known(run.program) { run.program } else { "a program that the line does not name" };
        self.effects.push(Effect::Opaque(name.to_owned()));
    }

    fn is_folder(&self, path: &Path) -> bool {
        path.is_dir() || self.made_folders.iter().any(|made| made.starts_with(paths::resolve(path)))
    }

    /// The path that a word names. A word that is not known makes the command opaque.
    fn target(&mut self, run: Execution, word: &str) -> Option<PathBuf> {
        let path = run.locate(word);
        match path {
            None if is_known(word) => self.effects.push(Effect::Forbidden(
                "Click cannot tell in which folder the line writes. Give `cd` a plain path, or leave it out."
                    .into(),
            )),
            None => self.opaque(run),
            Some(_) => {}
        }
        path
    }

    /// A write that follows a symlink to its file.
    fn write_through(&mut self, run: Execution, word: &str) {
        let is_stream = listed("/dev/null /dev/stdout /dev/stderr /dev/tty /dev/fd/1 /dev/fd/2", word);
        // The target of `> >(tee log)` is a command, which the line lists by itself.
        if !is_stream
            && word != words::PIPE
            && let Some(path) = self.target(run, word)
        {
            self.effects.push(Effect::Write(paths::resolve(&path)));
        }
    }
}
