//! npm, pnpm, Yarn and Bun: which script or program a command line asks for.

use super::{
    arguments,
    context::{Command, Stop},
    lexer::{Flags, listed},
    package::{self, Packages},
    resolver::{Found, Resolved, Resolver, Tools, split},
    script::{self, Call},
};

const NPM: Flags = Flags::words("-C --prefix -w --workspace -p --package --loglevel --script-shell --cache --userconfig").with_switches("-s --silent -q --quiet -y --yes --no --no-install --offline --prefer-offline --if-present \
        --ignore-scripts -ws --ws --workspaces --include-workspace-root --foreground-scripts --color --no-color");

const PNPM: Flags = Flags::words(
    "-C --dir -F --filter --filter-prod --reporter --loglevel --workspace-concurrency --package",
)
.with_switches(
    "-s --silent -r --recursive -w --workspace-root --if-present --parallel --sequential --stream \
        --no-bail --bail --aggregate-output --color --no-color --include-workspace-root --fail-if-no-match",
);

const YARN: Flags = Flags::words("--cwd -p --package").with_switches(
    "-s --silent --offline --non-interactive --no-progress --verbose -T --top-level -q --quiet",
);

const BUN: Flags = Flags::words("--cwd -F --filter").with_switches("--silent --if-present");

fn first(words: &[String]) -> Result<(&str, &[String]), Stop> {
    words.split_first().map(|(first, rest)| (first.as_str(), rest)).ok_or(Stop::Unknown)
}

fn without_route<P>(found: Found<P>) -> Found<P> {
    Found { route: None, ..found }
}

fn packages(own: &[String], naming: &str, all: &str) -> Packages {
    let names: Vec<_> = arguments::values(own, naming).map(str::to_owned).collect();
    match (names.is_empty(), arguments::find(own, all)) {
        (false, _) => Packages::Named(names),
        (true, Some(_)) => Packages::All,
        (true, None) => Packages::Nearest,
    }
}

impl<T: Tools> Resolver<T> {
    pub(super) fn npx(&self, command: &Command) -> Resolved<T> {
        let (own, rest) = split(NPM, command.args())?;
        let found = self.through(command, &command.child(rest))?;
        Ok(if arguments::find(own, "-w --workspace -ws --ws --workspaces").is_some() {
            without_route(found)
        } else {
            found
        })
    }

    /// npm takes every flag before a `--` for itself, wherever it stands.
    pub(super) fn npm(&self, command: &Command) -> Resolved<T> {
        let args = command.args();
        let separator = args.iter().position(|arg| arg == "--");
        let (own, passed) = separator.map_or((args, &[][..]), |at| (&args[..at], &args[at + 1..]));
        let operands = NPM.operands(own).map(|(_, word)| word.to_owned());
        let words: Vec<String> = operands.chain(passed.iter().cloned()).collect();
        let packages = packages(own, "-w --workspace", "-ws --ws --workspaces");
        let (name, forwarded) = match first(&words)? {
            ("test" | "t" | "tst", rest) => ("test", rest),
            ("run" | "run-script" | "rum" | "urn", rest) => first(rest)?,
            ("exec" | "x", rest) => {
                let found = self.through(command, &command.child(rest))?;
                let typed = found.route.as_ref().map_or(0, |route| route.typed);
                let passes_flags =
                    separator.is_some() && typed <= passed.len() && packages == Packages::Nearest;
                return Ok(if passes_flags { found } else { without_route(found) });
            }
            _ => return Err(Stop::Unknown),
        };
        let call =
            Call { name, forwarded, packages, hooks: arguments::find(own, "--ignore-scripts").is_none() };
        let mut found = self.script(&command.moved(own, "-C --prefix", command.words), &call)?;
        // A script can read these as `npm_config_*` variables.
        script::refuse_writing_flags(&command.child(&command.words[..=own.len()]))?;
        let is_suffix = separator.map_or(args.ends_with(forwarded), |_| forwarded.len() == passed.len());
        found.route = found.route.filter(|_| is_suffix);
        if let Some(route) = &mut found.route {
            route.needs_separator = separator.is_none();
        }
        Ok(found)
    }

    pub(super) fn pnpm(&self, command: &Command) -> Resolved<T> {
        let args = command.args();
        let (verb, rest) = first(split(PNPM, args)?.1)?;
        let words = match listed("run run-script exec dlx", verb) {
            true => split(PNPM, rest)?.1,
            false => &args[args.len() - rest.len() - 1..],
        };
        let own = &args[..args.len() - words.len()];
        let packages = packages(own, "-F --filter --filter-prod", "-r --recursive -w --workspace-root");
        let manager = command.moved(own, "-C --dir", command.words);
        match verb {
            "t" | "tst" => self.script_or_program(&manager, &[&["test".to_owned()], rest].concat(), packages),
            "exec" | "dlx" => self.each_package(&manager, words, &packages),
            _ => self.script_or_program(&manager, words, packages),
        }
    }

    pub(super) fn yarn(&self, command: &Command) -> Resolved<T> {
        let (own, rest) = split(YARN, command.args())?;
        let manager = command.moved(own, "--cwd", command.words);
        let (packages, words) = match first(rest)? {
            ("workspace", rest) => {
                first(rest).map(|(name, words)| (Packages::Named(vec![name.to_owned()]), words))?
            }
            ("workspaces", rest) => {
                let run = rest.iter().position(|word| word == "run").ok_or(Stop::Unknown)?;
                (Packages::All, &rest[run..])
            }
            _ => (Packages::Nearest, rest),
        };
        match first(words)? {
            ("run", rest) => self.script_or_program(&manager, split(YARN, rest)?.1, packages),
            // Yarn 1 keeps for itself the flags that follow the program.
            ("exec" | "dlx", rest) => {
                self.through(&manager, &manager.child(split(YARN, rest)?.1)).map(without_route)
            }
            // Yarn 1 has a command of this name, which hides the script.
            ("check", _) if !package::uses_modern_yarn(&manager.folder) => Err(Stop::Unknown),
            _ => self.script_or_program(&manager, words, packages),
        }
    }

    /// `bun test` and `bun build` are Bun's own, whatever the scripts are called.
    pub(super) fn bun(&self, command: &Command) -> Resolved<T> {
        let args = command.args();
        let ("run", rest) = first(split(BUN, args)?.1)? else { return Err(Stop::Unknown) };
        let words = split(BUN, rest)?.1;
        let own = &args[..args.len() - words.len()];
        self.script_or_program(
            &command.moved(own, "--cwd", command.words),
            words,
            packages(own, "-F --filter", ""),
        )
    }

    fn each_package(&self, manager: &Command, words: &[String], packages: &Packages) -> Resolved<T> {
        let found = self.through(manager, &manager.child(words))?;
        Ok(if *packages == Packages::Nearest { found } else { without_route(found) })
    }

    /// pnpm and Yarn start an installed program when no script has the name.
    fn script_or_program(&self, manager: &Command, words: &[String], packages: Packages) -> Resolved<T> {
        let (name, forwarded) = first(words)?;
        if self.is_node_package(name) {
            let package = package::nearest(&manager.folder);
            if !package.as_ref().is_some_and(|package| package.has(name)) {
                let mut found = self.each_package(manager, words, &packages)?;
                if let (Some(route), Some(package), "yarn") = (&mut found.route, package, manager.program()) {
                    route.folder = package.folder;
                }
                return Ok(found);
            }
        }
        // Whether a leading `--` reaches the script depends on the version.
        let separated = forwarded.first().is_some_and(|word| word == "--");
        let forwarded = &forwarded[usize::from(separated)..];
        let found = self.script(manager, &Call { name, forwarded, packages, hooks: true })?;
        Ok(if separated { without_route(found) } else { found })
    }
}
