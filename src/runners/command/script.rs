//! What a `package.json` script really runs.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{Command, Found, Stop, resolve};
use crate::{
    runners::{
        options::{self, listed},
        tools::{self, INTERACTS, WRITES},
    },
    shell::{self, Word},
};

/// How far below a workspace's root its packages are looked for.
const MAX_PACKAGE_DEPTH: usize = 4;

#[derive(PartialEq, Eq)]
pub enum Packages {
    Nearest,
    /// By name, folder or a filter.
    Named(Vec<String>),
    All,
}

pub struct Request<'a> {
    pub name: &'a str,
    /// Appended to the script's text.
    pub forwarded: &'a [String],
    pub packages: Packages,
    /// Whether the `pre` and `post` scripts run.
    pub hooks: bool,
}

pub struct Package {
    pub folder: PathBuf,
    manifest: Value,
}

impl Package {
    fn read(folder: &Path) -> Option<Self> {
        let file = folder.join("package.json");
        let bytes = file.is_file().then(|| fs::read(file))?.unwrap_or_default();
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        // A broken manifest has no scripts, and the package manager will say what is wrong.
        Some(Self { folder: folder.to_owned(), manifest: serde_json::from_slice(json).unwrap_or_default() })
    }

    fn script(&self, name: &str) -> Option<&str> {
        self.manifest["scripts"][name].as_str()
    }

    pub fn has(&self, name: &str) -> bool {
        self.script(name).is_some()
    }

    fn is_workspace_root(&self) -> bool {
        !self.manifest["workspaces"].is_null() || self.folder.join("pnpm-workspace.yaml").exists()
    }
}

/// `folder` and those above it, innermost first.
fn enclosing(folder: &Path) -> Vec<PathBuf> {
    let folder = dunce::canonicalize(folder).unwrap_or_default();
    folder.ancestors().filter(|folder| folder.is_absolute()).map(Path::to_owned).collect()
}

pub fn nearest(folder: &Path) -> Option<Package> {
    enclosing(folder).iter().find_map(|folder| Package::read(folder))
}

pub fn uses_modern_yarn(folder: &Path) -> bool {
    enclosing(folder).iter().any(|folder| folder.join(".yarnrc.yml").exists())
}

fn packages_below(folder: &Path, depth: usize, found: &mut Vec<Package>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let skipped = name == "node_modules" || name.as_encoded_bytes().starts_with(b".");
        if skipped || !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            continue;
        }
        match Package::read(&entry.path()) {
            Some(package) => found.push(package),
            None if depth < MAX_PACKAGE_DEPTH => packages_below(&entry.path(), depth + 1, found),
            None => {}
        }
    }
}

/// The packages that may be meant: all of the workspace's, where a filter is not plain.
fn select(folder: &Path, packages: &Packages) -> Vec<Package> {
    if *packages == Packages::Nearest {
        return nearest(folder).into_iter().collect();
    }
    let root = enclosing(folder).iter().filter_map(|it| Package::read(it)).find(Package::is_workspace_root);
    let Some(root) = root.or_else(|| nearest(folder)) else { return Vec::new() };
    let mut members = Vec::new();
    packages_below(&root.folder, 1, &mut members);
    members.sort_by(|a, b| a.folder.cmp(&b.folder));
    if let Packages::Named(names) = packages {
        let is = |package: &Package, name: &String| {
            package.manifest["name"] == **name || package.folder.ends_with(name.trim_start_matches("./"))
        };
        if names.iter().all(|name| members.iter().any(|package| is(package, name))) {
            members.retain(|package| names.iter().any(|name| is(package, name)));
        }
    }
    if members.is_empty() { vec![root] } else { members }
}

/// Only scripts named like checks are intercepted, but those may call any other.
fn accept_name(manager: &Command, name: &str) -> Result<(), Stop> {
    let mut parts = name.split(':');
    let stem = parts.next().unwrap_or_default();
    let is_check = listed("test lint typecheck type-check check-types check build", stem);
    if !is_check && !tools::javascript::is_tool(name) {
        return Err(Stop::Unknown);
    }
    let effect = parts.flat_map(|part| part.split(['-', '_'])).find_map(|word| match word {
        "fix" | "write" | "update" => Some(WRITES),
        "watch" | "debug" | "inspect" => Some(INTERACTS),
        _ => None,
    });
    effect.map_or(Ok(()), |effect| Err(manager.untouched(name, effect)))
}

pub fn run(manager: &Command, request: &Request) -> Result<Found, Stop> {
    manager.note(|| [&["npm", "run", request.name].map(str::to_owned), request.forwarded].concat(), false);
    if !manager.in_script {
        accept_name(manager, request.name)?;
    }
    let mut steps = Vec::new();
    for package in select(&manager.folder, &request.packages).iter().filter(|it| it.has(request.name)) {
        with_hooks(manager, package, request, &mut steps)?;
    }
    let mut steps = steps.into_iter();
    let mut found = steps.next().ok_or(Stop::Unknown)?;
    if steps.len() > 0 || request.packages != Packages::Nearest {
        found.route = None;
        found.parts.extend(steps.flat_map(|step| step.parts));
    }
    if found.route.is_none() {
        found.name = format!("{} {}", manager.program(), request.name);
    }
    Ok(found.behind(manager, Some(Box::new(tools::javascript::package_manager()))))
}

fn with_hooks(
    manager: &Command,
    package: &Package,
    request: &Request,
    steps: &mut Vec<Found>,
) -> Result<(), Stop> {
    for prefix in ["pre", "", "post"].into_iter().filter(|prefix| request.hooks || prefix.is_empty()) {
        let name = format!("{prefix}{}", request.name);
        let Some(text) = package.script(&name) else { continue };
        let forwarded = if prefix.is_empty() { request.forwarded } else { &[] };
        let mut shell = manager.child(&[]);
        shell.folder.clone_from(&package.folder);
        shell.in_script = true;
        steps.extend(line(&shell, text, forwarded).map_err(|stop| match stop {
            Stop::Untouched(why) if !manager.in_script => {
                Stop::Untouched(format!("in the script `{name}`, {why}"))
            }
            other => other,
        })?);
    }
    Ok(())
}

pub fn text(word: &Word) -> String {
    match word {
        Word::Literal(text) | Word::Pattern(text) | Word::Home(text) | Word::Dynamic(text) => text.clone(),
    }
}

/// One entry for each command of a shell line. Only a line of one plain command keeps its route.
fn line(shell: &Command, source: &str, forwarded: &[String]) -> Result<Vec<Found>, Stop> {
    let commands = shell::parse(source).map(|line| line.commands).unwrap_or_default();
    if commands.is_empty() {
        let words = [options::strings(source), forwarded.to_vec()].concat();
        return Ok(vec![unknown(&shell.child(&words))?]);
    }
    let mut steps = Vec::new();
    for (at, command) in commands.iter().enumerate() {
        let own: Vec<_> = command.words.iter().map(text).collect();
        let forwarded = if at + 1 == commands.len() { forwarded } else { &[] };
        let words = [&own, forwarded].concat();
        let mut inner = shell.child(&words);
        inner.folder.extend(command.folder.iter().flat_map(|folder| folder.components()));
        inner.assignments.extend(command.assignments.iter().map(|(name, value)| (name.clone(), text(value))));
        let mut found = match resolve(&inner) {
            Err(Stop::Unknown) => unknown(&inner),
            known => known,
        }?;
        let is_plain = commands.len() == 1
            && command.argv().is_some()
            && command.redirections.is_empty()
            && command.prints_to_caller()
            && !command.conditional
            && !command.negated
            && own.last().is_some_and(|last| source.trim_end_matches([' ', '"', '\'']).ends_with(last));
        found.route = found.route.filter(|it| is_plain && !it.needs_separator && it.typed >= forwarded.len());
        if let Some(route) = &mut found.route {
            let from_script = route.typed - forwarded.len();
            route.script_args.extend_from_slice(&own[own.len() - from_script..]);
            route.typed = forwarded.len();
        }
        steps.push(found);
    }
    Ok(steps)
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

/// A script's command that has no adapter of its own.
fn unknown(command: &Command) -> Result<Found, Stop> {
    refuse_writing_flags(command)?;
    let operands = || options::operands(command.args(), "").map(|(_, word)| word);
    let mut steps = Vec::new();
    match command.program() {
        "nodemon" | "chokidar" | "onchange" | "watchexec" | "tsc-watch" => {
            return Err(Stop::Untouched(format!("`{}` {INTERACTS}", command.program())));
        }
        "prettier" => command.refuse("-w", WRITES)?,
        "mocha" | "ava" | "rollup" | "webpack" | "vite" => {
            command.refuse("-w -u", "watches or rewrites files")?
        }
        "cypress" if operands().next() == Some("open") => return Err(command.untouched("open", INTERACTS)),
        "run-s" | "run-p" | "npm-run-all" => {
            for task in operands() {
                steps.extend(scripts_matching(command, task)?);
            }
        }
        "concurrently" | "sh" | "bash" => {
            for source in operands() {
                steps.extend(match source.split_once(':') {
                    Some(("npm" | "pnpm" | "yarn", task)) => scripts_matching(command, task)?,
                    _ => line(command, source, &[])?,
                });
            }
        }
        _ => {}
    }
    let mut parts: Vec<_> = steps.into_iter().flat_map(|step| step.parts).collect();
    if !listed("cd echo true exit", command.program()) {
        parts.push(command.part(tools::generic()));
    }
    Ok(Found { name: command.program().to_owned(), parts, route: None })
}

/// The scripts that a task runner starts for `lint:*` or for `"build -- --watch"`.
fn scripts_matching(runner: &Command, task: &str) -> Result<Vec<Found>, Stop> {
    let words = options::strings(task);
    let (Some((pattern, rest)), Some(package)) = (words.split_first(), nearest(&runner.folder)) else {
        return Ok(Vec::new());
    };
    let forwarded = rest.strip_prefix(&["--".to_owned()]).unwrap_or(rest);
    // As in npm-run-all, `*` stops at a colon and `**` does not.
    let glob = globset::GlobBuilder::new(&pattern.replace(':', "/")).literal_separator(true).build();
    let Ok(glob) = glob.map(|glob| glob.compile_matcher()) else { return Ok(Vec::new()) };
    let mut steps = Vec::new();
    let names = package.manifest["scripts"].as_object().into_iter().flat_map(|scripts| scripts.keys());
    for name in names.filter(|name| glob.is_match(name.replace(':', "/"))) {
        let request = Request { name, forwarded, packages: Packages::Nearest, hooks: true };
        with_hooks(runner, &package, &request, &mut steps)?;
    }
    Ok(steps)
}
