//! Programs that run another command, which is then read in their place.

use super::{
    Effect, Execution, Reader,
    words::{UNKNOWN, is_known},
};
use crate::{
    command::{Arguments, listed},
    guard::paths,
};

impl Reader<'_> {
    /// Whether `run` is a wrapper.
    pub(super) fn wrapper(&mut self, run: Execution) -> bool {
        let after_flags = |valued| Arguments::leading(run.args, valued);
        match run.name() {
            "command" if after_flags("").0.has("-v -V") => {}
            "command" | "builtin" => self.run(after_flags("").1, run.folder),
            "nice" | "stdbuf" => self.run(after_flags("-n --adjustment -i -o -e").1, run.folder),
            "timeout" | "gtimeout" => {
                let (_, rest) = after_flags("-k --kill-after -s --signal");
                self.run(rest.get(1..).unwrap_or_default(), run.folder);
            }
            "time" => {
                let (options, rest) = after_flags("-f --format -o --output");
                options.values("-o --output").into_iter().for_each(|file| self.write_through(run, file));
                self.run(rest, run.folder);
            }
            "sudo" | "doas" | "nohup" | "setsid" | "exec" => {
                self.opaque(run);
                self.run(after_flags("-u -g -a").1, run.folder);
            }
            "env" => self.env(run),
            "export" | "declare" | "local" | "readonly" => drop(self.assignments(after_flags("").1, run)),
            "eval" => self.script(run, Some(&run.args.join(" "))),
            "sh" | "bash" | "zsh" | "dash" => {
                let (options, rest) = after_flags("-o -O");
                self.script(run, rest.first().filter(|_| options.has("-c")).map(String::as_str));
            }
            "xargs" => {
                let (options, rest) = after_flags("-a -d -E -I -L -n -P -s");
                let placeholder = options.values("-I").pop().unwrap_or("{}");
                self.run_on_unknown_files(run, rest, placeholder);
            }
            "find" => self.find(run),
            _ => return false,
        }
        true
    }

    fn env(&mut self, run: Execution) {
        let (options, rest) = Arguments::leading(run.args, "-u --unset -C --chdir");
        if options.has("-S --split-string") {
            return self.opaque(run);
        }
        let moved = options.values("-C --chdir").pop().map(|folder| run.locate(folder));
        let argv = self.assignments(rest, run);
        self.run(argv, moved.as_ref().map_or(run.folder, Option::as_deref));
    }

    /// Reads the leading `NAME=value` arguments, and returns the others.
    fn assignments<'a>(&mut self, args: &'a [String], run: Execution) -> &'a [String] {
        let pairs: Vec<_> = args.iter().map_while(|arg| arg.split_once('=')).collect();
        for (name, value) in &pairs {
            self.assignment(name, Some(value));
            self.forget(name);
        }
        let rest = &args[pairs.len()..];
        if rest.first().is_some_and(|arg| !is_known(arg)) {
            self.opaque(run);
        }
        rest
    }

    fn script(&mut self, run: Execution, text: Option<&str>) {
        match text.filter(|text| is_known(text)) {
            Some(text) => self.line(text, run.folder),
            None => self.other(run),
        }
    }

    fn run_on_unknown_files(&mut self, run: Execution, argv: &[String], placeholder: &str) {
        if !argv.is_empty() {
            let argv = argv.iter().map(|word| word.replace(placeholder, UNKNOWN)).chain([UNKNOWN.into()]);
            self.run(&argv.collect::<Vec<_>>(), run.folder);
        }
    }

    fn find(&mut self, run: Execution) {
        let starts: Vec<_> = run.args.iter().take_while(|arg| !arg.starts_with(['-', '(', '!'])).collect();
        for (at, arg) in run.args.iter().enumerate() {
            let after = &run.args[at + 1..];
            if listed("-exec -execdir -ok -okdir", arg) {
                let argv = after.split(|word| word == ";" || word == "+").next().unwrap_or_default();
                let folder = run.folder.filter(|_| !arg.ends_with("dir"));
                self.run_on_unknown_files(Execution { folder, ..run }, argv, "{}");
                if argv.first().is_some_and(|program| program == "rm") {
                    self.delete_below(run, &starts);
                }
            } else if listed("-fprint -fprint0 -fprintf -fls", arg) {
                after.iter().take(1).for_each(|file| self.write_through(run, file));
            } else if arg == "-delete" {
                self.effects.push(Effect::Opaque("find -delete".into()));
                self.delete_below(run, &starts);
            } else if !is_known(arg) {
                self.effects.push(Effect::Watched);
            }
        }
    }

    /// Which files match is not known, but there must be some that the contract could allow.
    fn delete_below(&mut self, run: Execution, starts: &[&String]) {
        let folders = starts.iter().filter_map(|start| run.locate(start)).map(|start| paths::resolve(&start));
        self.effects.extend(folders.map(Effect::Folder));
    }
}
