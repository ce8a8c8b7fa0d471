//! What a `package.json` script really runs.

use regex::Regex;

use super::{
    context::{Command, INTERACTS, Stop, WRITES},
    lexer::{Flags, listed, strings},
    package::{Package, Packages, nearest, select},
    resolver::{Found, Part, Resolved, Resolver, Tools},
};
use crate::shell::{self, Word};

/// A package manager's call of a script.
pub struct Call<'a> {
    pub name: &'a str,
    /// Appended to the script's text.
    pub forwarded: &'a [String],
    pub packages: Packages,
    /// Whether the `pre` and `post` scripts run.
    pub hooks: bool,
}

pub fn is_named_like_check(script: &str) -> bool {
    let stem = script.split(':').next().unwrap_or_default();
    listed("test lint typecheck type-check check-types check build", stem)
}

/// pnpm takes `/^test:/` for all the scripts whose names match.
fn pattern_of(manager: &Command, name: &str) -> Option<Regex> {
    Regex::new(name.strip_prefix('/')?.strip_suffix('/').filter(|_| manager.program() == "pnpm")?).ok()
}

impl<T: Tools> Resolver<T> {
    /// Only scripts named like checks are intercepted, but those may call any other.
    fn accept_name(&self, manager: &Command, name: &str) -> Result<(), Stop> {
        if !is_named_like_check(name) && !self.is_node_package(name) {
            return Err(Stop::Unknown);
        }
        let effect =
            name.split(':').skip(1).flat_map(|part| part.split(['-', '_'])).find_map(|word| match word {
                "fix" | "write" | "update" => Some(WRITES),
                "watch" | "debug" | "inspect" => Some(INTERACTS),
                _ => None,
            });
        effect.map_or(Ok(()), |effect| Err(manager.untouched(name, effect)))
    }

    pub(super) fn script(&self, manager: &Command, call: &Call) -> Resolved<T> {
        self.note(|| [&["npm", "run", call.name].map(str::to_owned), call.forwarded].concat(), false);
        if !manager.in_script {
            self.accept_name(manager, call.name)?;
        }
        let mut steps = Vec::new();
        let pattern = pattern_of(manager, call.name);
        for package in &select(&manager.folder, &call.packages) {
            let is_meant =
                |name: &&String| pattern.as_ref().map_or(*name == call.name, |it| it.is_match(name));
            for name in package.script_names().filter(is_meant).filter(|name| package.has(name)) {
                self.with_hooks(
                    manager,
                    package,
                    &Call { name, packages: Packages::Nearest, ..*call },
                    &mut steps,
                )?;
            }
        }
        let mut steps = steps.into_iter();
        let mut found = steps.next().ok_or(Stop::Unknown)?;
        if steps.len() > 0 || call.packages != Packages::Nearest || pattern.is_some() {
            found.route = None;
            found.parts.extend(steps.flat_map(|step| step.parts));
        }
        if found.route.is_none() {
            found.name = format!("{} {}", manager.program(), call.name);
        }
        Ok(self.behind(manager, found))
    }

    fn with_hooks(
        &self,
        manager: &Command,
        package: &Package,
        call: &Call,
        steps: &mut Vec<Found<T::Profile>>,
    ) -> Result<(), Stop> {
        for prefix in ["pre", "", "post"].into_iter().filter(|prefix| call.hooks || prefix.is_empty()) {
            let name = format!("{prefix}{}", call.name);
            let Some(text) = package.script(&name) else { continue };
            let forwarded = if prefix.is_empty() { call.forwarded } else { &[] };
            let mut shell = manager.child(&[]);
            shell.folder.clone_from(&package.folder);
            shell.in_script = true;
            steps.extend(self.line(&shell, text, forwarded).map_err(|stop| match stop {
                Stop::Untouched(why) if !manager.in_script => {
                    Stop::Untouched(format!("in the script `{name}`, {why}"))
                }
                other => other,
            })?);
        }
        Ok(())
    }

    /// One entry for each command of a shell line. Only a line of one plain command keeps its route.
    fn line(
        &self,
        shell: &Command,
        source: &str,
        forwarded: &[String],
    ) -> Result<Vec<Found<T::Profile>>, Stop> {
        let commands = shell::parse(source).map(|line| line.commands).unwrap_or_default();
        if commands.is_empty() {
            let words = [strings(source), forwarded.to_vec()].concat();
            return Ok(vec![self.unknown(&shell.child(&words))?]);
        }
        let mut steps = Vec::new();
        for (at, command) in commands.iter().enumerate() {
            let own: Vec<_> = command.words.iter().map(text).collect();
            let forwarded = if at + 1 == commands.len() { forwarded } else { &[] };
            let words = [&own, forwarded].concat();
            let mut inner = shell.child(&words);
            inner.folder.extend(command.folder.iter().flat_map(|folder| folder.components()));
            inner
                .assignments
                .extend(command.assignments.iter().map(|(name, value)| (name.clone(), text(value))));
            let mut found = match self.resolve(&inner) {
                Err(Stop::Unknown) => self.unknown(&inner),
                known => known,
            }?;
            let is_plain = commands.len() == 1
                && command.argv().is_some()
                && command.redirections.is_empty()
                && command.prints_to_caller()
                && !command.conditional
                && !command.negated
                && own.last().is_some_and(|last| source.trim_end_matches([' ', '"', '\'']).ends_with(last));
            found.route =
                found.route.filter(|it| is_plain && !it.needs_separator && it.typed >= forwarded.len());
            if let Some(route) = &mut found.route {
                route.typed = forwarded.len();
            }
            steps.push(found);
        }
        Ok(steps)
    }

    /// A script's command that has no adapter of its own.
    fn unknown(&self, command: &Command) -> Resolved<T> {
        refuse_writing_flags(command)?;
        let operands = || Flags::words("").operands(command.args()).map(|(_, word)| word);
        let mut steps = Vec::new();
        match command.program() {
            "nodemon" | "chokidar" | "onchange" | "watchexec" | "tsc-watch" => {
                return Err(Stop::Untouched(format!("`{}` {INTERACTS}", command.program())));
            }
            "prettier" => command.refuse("-w", WRITES)?,
            "ava" | "rollup" | "webpack" | "vite" => command.refuse("-w -u", "watches or rewrites files")?,
            "cypress" if operands().next() == Some("open") => {
                return Err(command.untouched("open", INTERACTS));
            }
            "run-s" | "run-p" | "npm-run-all" => {
                for task in operands() {
                    steps.extend(self.scripts_matching(command, task)?);
                }
            }
            // Their flags are many, and may take a value each.
            "nyc" | "c8" => {
                let args = command.args();
                let starts = |word: &String| {
                    listed("node npm pnpm yarn", word) || self.is_node_package(word.trim_start_matches('_'))
                };
                if let Some(at) = args.iter().position(starts) {
                    let words = [&[args[at].trim_start_matches('_').to_owned()], &args[at + 1..]].concat();
                    match self.resolve(&command.child(&words)) {
                        Err(Stop::Unknown) => {}
                        known => steps.push(known?),
                    }
                }
            }
            "concurrently" | "sh" | "bash" => {
                for source in operands() {
                    steps.extend(match source.split_once(':') {
                        Some(("npm" | "pnpm" | "yarn", task)) => self.scripts_matching(command, task)?,
                        _ => self.line(command, source, &[])?,
                    });
                }
            }
            _ => {}
        }
        let mut parts: Vec<_> = steps.into_iter().flat_map(|step| step.parts).collect();
        if !listed("cd echo true exit", command.program()) {
            parts.push(Part::of(command, self.tools.unknown()));
        }
        Ok(Found { name: command.program().to_owned(), parts, route: None })
    }

    /// The scripts that a task runner starts for `lint:*` or for `"build -- --watch"`.
    fn scripts_matching(&self, runner: &Command, task: &str) -> Result<Vec<Found<T::Profile>>, Stop> {
        let words = strings(task);
        let (Some((pattern, rest)), Some(package)) = (words.split_first(), nearest(&runner.folder)) else {
            return Ok(Vec::new());
        };
        let forwarded = rest.strip_prefix(&["--".to_owned()]).unwrap_or(rest);
        // As in npm-run-all, `*` stops at a colon and `**` does not.
        let glob = globset::GlobBuilder::new(&pattern.replace(':', "/")).literal_separator(true).build();
        let Ok(glob) = glob.map(|glob| glob.compile_matcher()) else { return Ok(Vec::new()) };
        let mut steps = Vec::new();
        let names = package.script_names();
        for name in names.filter(|name| glob.is_match(name.replace(':', "/"))) {
            let call = Call { name, forwarded, packages: Packages::Nearest, hooks: true };
            self.with_hooks(runner, &package, &call, &mut steps)?;
        }
        Ok(steps)
    }
}

pub fn text(word: &Word) -> String {
    match word {
        Word::Literal(text) | Word::Pattern(text) | Word::Home(text) | Word::Dynamic(text) => text.clone(),
    }
}

/// Flags that mean the same to nearly every tool.
pub fn refuse_writing_flags(command: &Command) -> Result<(), Stop> {
    command.refuse(
        "--fix --write --update --update-snapshot --update-snapshots --updateSnapshot --test-update-snapshots",
        WRITES,
    )?;
    command.refuse(
        "--watch --watchAll --watch-path --inspect --inspect-brk --inspect-wait --ui --interactive",
        INTERACTS,
    )
}
