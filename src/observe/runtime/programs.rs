//! Which interpreters a command line comes to, if it does nothing else.
//!
//! A probe arrives through a variable, which any other program could act on. So a command gets one only if
//! each of its parts is an interpreter, a known way to one, or a program that reads no file.

use std::{
    ffi::OsStr,
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

use super::{
    invocation::{Invocation, name_of},
    probes::Runtime,
};
use crate::{
    model::{HELPERS_FOLDER, bytes_of},
    observe::{
        calls::{Handler, Place},
        inputs::found::{Found, Revealed, as_path, key_of},
    },
    shell::{self, Target, Word},
};

const SHELLS: [&str; 5] = ["sh", "bash", "dash", "ash", "cmd"];
/// These tell of the machine, wait or print, whatever their arguments are.
const HARMLESS: [&str; 9] =
    ["uname", "getconf", "nproc", "sysctl", "sw_vers", "sleep", "true", "false", "echo"];
/// What libraries run to learn of the machine.
const HARMLESS_LINES: [&str; 5] = [
    "ldconfig -p",
    "ver",
    "cat /proc/cpuinfo | grep \"physical id\" | sort |uniq | wc -l",
    "cat /proc/cpuinfo | grep \"core id\" | sort | uniq | wc -l",
    "getconf GNU_LIBC_VERSION 2>&1 || true; ldd --version 2>&1 || true",
];
/// Scripts can start each other in a circle.
const MOST_STEPS: u32 = 8;
const LONGEST_SCRIPT: usize = 8 << 10;

pub struct Interpreter {
    pub runtime: Runtime,
    /// Where it is known which one will run.
    pub executable: Option<PathBuf>,
    /// Nothing comes before it that could take the probe's variable away.
    pub is_direct: bool,
}

/// The error says why the command cannot be seen into.
type Followed = Result<Vec<Interpreter>, String>;

/// Notes the programs and the search for them as inputs.
pub fn follow(handler: &mut Handler, start: &Invocation) -> Followed {
    let mut way = Way { handler, start, folder: start.folder.clone(), steps: 0 };
    let followed = way.program(&start.program, &start.args);
    if start.is_followed { Ok(Vec::new()) } else { followed }
}

struct Way<'a, 'h> {
    handler: &'a mut Handler<'h>,
    start: &'a Invocation,
    folder: PathBuf,
    steps: u32,
}

impl Way<'_, '_> {
    fn program(&mut self, program: &OsStr, args: &[String]) -> Followed {
        let name = name_of(Path::new(program));
        let unseen = || format!("it started {name}, which Click cannot see into");
        let Some(place) = self.search(program) else {
            // Windows looks in more places, and a shell has commands of its own.
            return if cfg!(windows) || self.steps > 0 { Err(unseen()) } else { Ok(Vec::new()) };
        };
        let path = as_path(&place.0).to_owned();
        self.handler.execute(name.as_bytes(), Some(place), |_| {});
        self.steps += 1;
        let head = head_of(&path);
        let followed = match (head.strip_prefix(b"#!"), Runtime::of_program(&name)) {
            _ if self.steps > MOST_STEPS => None,
            _ if self.is_harmless(&name, args, &path) => Some(Vec::new()),
            _ if is_node_shim(&path, &head) => Some(self.program("node".as_ref(), &[])?),
            (Some(line), _) => {
                let mut words = line.lines().next().unwrap_or_default().to_str_lossy().into_owned();
                words = words.replace("/env -S ", "/env ");
                let mut words = words.split_whitespace().map(str::to_owned);
                let interpreter = words.next().ok_or_else(unseen)?;
                let script = path.to_string_lossy().into_owned();
                let args: Vec<_> = words.chain([script]).chain(args.iter().cloned()).collect();
                Some(self.program(interpreter.as_ref(), &args).map_err(|_| unseen())?)
            }
            _ if is_python_launcher(&path) => {
                Some(vec![Interpreter { runtime: Runtime::Python, executable: None, is_direct: false }])
            }
            (None, Some(runtime)) => {
                let interpreter = Interpreter { runtime, executable: Some(path), is_direct: self.steps == 1 };
                runtime.loads_probe(args, self.start).then(|| vec![interpreter])
            }
            _ if name == "env" => self.behind_env(args).transpose()?,
            _ if SHELLS.contains(&name.as_str()) => self.shell(&name, args).transpose()?,
            _ => None,
        };
        self.steps -= 1;
        followed.ok_or_else(unseen)
    }

    fn is_harmless(&self, name: &str, args: &[String], path: &Path) -> bool {
        let is_systems = ["/bin", "/sbin", "/usr/bin", "/usr/sbin"].iter().any(|it| path.starts_with(it));
        is_systems
            && (HARMLESS.contains(&name) || HARMLESS_LINES.contains(&&*format!("{name} {}", args.join(" "))))
    }

    fn behind_env(&mut self, args: &[String]) -> Option<Followed> {
        let first = args.iter().position(|word| !word.contains('=') || word.starts_with('-'))?;
        let is_plain =
            !args[first].starts_with('-') && !args[..first].iter().any(|word| word.starts_with("PATH="));
        is_plain.then(|| self.program(args[first].as_ref(), &args[first + 1..]))
    }

    fn shell(&mut self, name: &str, args: &[String]) -> Option<Followed> {
        let line = match (name, args) {
            ("cmd", _) => {
                let line =
                    args[args.iter().position(|word| word.eq_ignore_ascii_case("/c"))? + 1..].join(" ");
                let is_quoted_whole = args.iter().any(|word| word.eq_ignore_ascii_case("/s"));
                let inner = line.strip_prefix('"').and_then(|line| line.strip_suffix('"'));
                // Without these, and with its backslashes kept, a line means to `cmd` what it does to a shell.
                let line = inner.filter(|_| is_quoted_whole).unwrap_or(&line);
                (!line.contains(['%', '!', '\'', ';', '#']))
                    .then(|| line.replace('\\', "/").replace('^', ""))?
            }
            _ if self.start.variable("BASH_ENV").is_some() => return None,
            (_, [flag, line, ..]) if flag == "-c" => line.clone(),
            (_, [script, ..]) if !script.starts_with('-') => {
                let script = self.folder.join(script);
                self.note(&script, Revealed::Read);
                String::from_utf8(head_of(&script))
                    .ok()
                    .filter(|text| (1..LONGEST_SCRIPT).contains(&text.len()))?
            }
            _ => return None,
        };
        let passed_on = args.iter().skip(if args[0] == "-c" { 3 } else { 1 });
        if HARMLESS_LINES.contains(&line.trim()) {
            return Some(Ok(Vec::new()));
        }
        let (outer, mut interpreters) = (self.folder.clone(), Vec::new());
        for command in shell::parse(&line)?.commands {
            let is_plain =
                command.assignments.iter().all(|(name, value)| name != "PATH" && value.literal().is_some())
                    && command.redirections.iter().all(|it| matches!(it.target, Target::Descriptor(_)))
                    && !command.looped
                    && command.function.is_none()
                    && command.fallback_folders.is_empty();
            self.folder = outer.join(command.folder.as_ref().filter(|_| is_plain)?);
            let mut words = Vec::new();
            for word in &command.words {
                match word {
                    Word::Dynamic(source) if source == "\"$@\"" => words.extend(passed_on.clone().cloned()),
                    word => words.push(self.word(word)?),
                }
            }
            let is_option =
                |word: &String| ["-e", "-u", "-eu", "-euo", "-o", "pipefail"].contains(&word.as_str());
            match words.strip_prefix(&["exec".to_owned()]).unwrap_or(&words).split_first() {
                Some((set, options))
                    if set == "set" && !options.is_empty() && options.iter().all(is_option) => {}
                Some((cd, [folder])) if cd == "cd" => self.note(&self.folder.join(folder), Revealed::Kind),
                Some((own, _)) if ["echo", "exit", "true", "false", ":"].contains(&own.as_str()) => {}
                Some((program, args)) => match self.program(program.as_ref(), args) {
                    Ok(more) => interpreters.extend(more),
                    Err(why) => return Some(Err(why)),
                },
                None => {}
            }
        }
        self.folder = outer;
        Some(Ok(interpreters))
    }

    /// For a pattern, the folders that the shell lists are inputs.
    fn word(&mut self, word: &Word) -> Option<String> {
        let Word::Pattern(pattern) = word else { return word.literal().map(str::to_owned) };
        let mut reached = vec![self.folder.clone()];
        for name in Path::new(pattern).iter().filter(|_| !pattern.contains('\\')) {
            if !bytes_of(name).iter().any(|byte| b"*?[".contains(byte)) {
                reached.iter_mut().for_each(|path| path.push(name));
                continue;
            }
            let mut inner = Vec::new();
            for folder in reached {
                let place = self.handler.place(bytes_of(&folder), true);
                self.handler.open_folder(place);
                inner.extend(fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()));
            }
            reached = inner;
        }
        if !Path::new(pattern).file_name().is_some_and(|name| bytes_of(name).contains(&b'*')) {
            reached.iter().for_each(|path| self.note(path, Revealed::Kind));
        }
        (!pattern.contains('\\')).then(|| pattern.clone())
    }

    fn note(&mut self, path: &Path, revealed: Revealed) {
        let place = self.handler.place(bytes_of(path), true);
        self.handler.probe(place, revealed);
    }

    fn search(&mut self, program: &OsStr) -> Option<Place> {
        let has_folder = Path::new(program).parent().is_some_and(|folder| !folder.as_os_str().is_empty());
        let path = self.start.variable("PATH").unwrap_or("/usr/bin:/bin".as_ref());
        // A helper's `node` only leads on to the real one.
        let on_path = std::env::split_paths(path)
            .filter(|it| !has_folder && !bytes_of(it).contains_str(HELPERS_FOLDER));
        let here = (has_folder || cfg!(windows)).then(PathBuf::new);
        let endings: &[&str] = match Path::new(program).extension() {
            _ if !cfg!(windows) => &[""],
            Some(_) => &["", ".exe", ".cmd"],
            None => &[".com", ".exe", ".bat", ".cmd"],
        };
        for folder in here.into_iter().chain(on_path) {
            for ending in endings {
                let candidate = self.folder.join(&folder).join(program);
                let place = self.handler.place(&[&key_of(&candidate), ending.as_bytes()].concat(), true);
                match place {
                    Some((_, Found::File(stamp))) if cfg!(windows) || stamp.mode & 0o111 != 0 => {
                        return place;
                    }
                    place => self.handler.probe(place, Revealed::Access),
                }
            }
        }
        None
    }
}

fn head_of(file: &Path) -> Vec<u8> {
    let mut head = Vec::new();
    // Opening a pipe would wait for its writer.
    let opened = file.is_file().then(|| fs::File::open(file).ok()).flatten();
    let _ = opened.map(|file| file.take(LONGEST_SCRIPT as u64).read_to_end(&mut head));
    head
}

/// The scripts that npm and pnpm write for a package's programs, and the ones that start npm on Windows.
fn is_node_shim(file: &Path, head: &[u8]) -> bool {
    let is_batch = file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("cmd"));
    let is_in_bin = file.parent().is_some_and(|folder| folder.ends_with("node_modules/.bin"));
    match is_batch {
        true => {
            (is_in_bin || head.contains_str("\\node_modules\\"))
                && head.contains_str("dp0")
                && head.contains_str("\\node.exe")
        }
        false => {
            is_in_bin && head.starts_with(b"#!/bin/sh\nbasedir=") && head.contains_str("\"$basedir/node\"")
        }
    }
}

/// On Windows an installer makes a program of each script, with the script in an archive at its end.
fn is_python_launcher(file: &Path) -> bool {
    let is_small = || file.metadata().is_ok_and(|found| found.len() < 1 << 20);
    file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("exe"))
        && is_small()
        && fs::read(file).is_ok_and(|bytes| bytes.contains_str("__main__.py"))
}
