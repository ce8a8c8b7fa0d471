//! npm, pnpm and Yarn: which script or program a command line asks for.

use super::{
    Command, Found, Stop, resolve,
    script::{self, Packages, Request},
    wrappers::{moved, split},
};
use crate::runners::{
    options::{self, Flags, listed},
    tools,
};

const NPM: Flags = Flags {
    switches: "-s --silent -q --quiet -y --yes --no --no-install --offline --prefer-offline --if-present \
        --ignore-scripts -ws --ws --workspaces --include-workspace-root --foreground-scripts --color --no-color",
    valued: "-C --prefix -w --workspace -p --package --loglevel --script-shell --cache --userconfig",
};

const PNPM: Flags = Flags {
    switches: "-s --silent -r --recursive -w --workspace-root --if-present --parallel --sequential --stream \
        --no-bail --bail --aggregate-output --color --no-color --include-workspace-root --fail-if-no-match",
    valued: "-C --dir -F --filter --filter-prod --reporter --loglevel --workspace-concurrency --package",
};

const YARN: Flags = Flags {
    switches: "-s --silent --offline --non-interactive --no-progress --verbose -T --top-level -q --quiet",
    valued: "--cwd -p --package",
};

fn first(words: &[String]) -> Result<(&str, &[String]), Stop> {
    words.split_first().map(|(first, rest)| (first.as_str(), rest)).ok_or(Stop::Unknown)
}

/// `inner` is a program that the package manager starts.
fn program(manager: &Command, inner: &Command) -> Result<Found, Stop> {
    Ok(resolve(inner)?.behind(manager, Some(Box::new(tools::javascript::package_manager()))))
}

fn without_route(found: Found) -> Found {
    Found { route: None, ..found }
}

pub fn npx(command: &Command) -> Result<Found, Stop> {
    let (own, rest) = split(&NPM, command.args())?;
    let found = program(command, &command.child(rest))?;
    Ok(if options::find(own, "-w --workspace -ws --ws --workspaces").is_some() {
        without_route(found)
    } else {
        found
    })
}

/// npm takes every flag before a `--` for itself, wherever it stands.
pub fn npm(command: &Command) -> Result<Found, Stop> {
    let args = command.args();
    let separator = args.iter().position(|arg| arg == "--");
    let (own, passed) = separator.map_or((args, &[][..]), |at| (&args[..at], &args[at + 1..]));
    let operands = options::operands(own, NPM.valued).map(|(_, word)| word.to_owned());
    let words: Vec<String> = operands.chain(passed.iter().cloned()).collect();
    let packages = packages(own, "-w --workspace", "-ws --ws --workspaces");
    let (name, forwarded) = match first(&words)? {
        ("test" | "t" | "tst", rest) => ("test", rest),
        ("run" | "run-script" | "rum" | "urn", rest) => first(rest)?,
        ("exec" | "x", rest) => {
            let found = program(command, &command.child(rest))?;
            let typed = found.route.as_ref().map_or(0, |route| route.typed);
            let passes_flags = separator.is_some() && typed <= passed.len() && packages == Packages::Nearest;
            return Ok(if passes_flags { found } else { without_route(found) });
        }
        _ => return Err(Stop::Unknown),
    };
    let request =
        Request { name, forwarded, packages, hooks: options::find(own, "--ignore-scripts").is_none() };
    let mut found = script::run(&moved(command, own, "-C --prefix", command.words), &request)?;
    // A script can read these as `npm_config_*` variables.
    script::refuse_writing_flags(&command.child(&command.words[..=own.len()]))?;
    let is_suffix = separator.map_or(args.ends_with(forwarded), |_| forwarded.len() == passed.len());
    found.route = found.route.filter(|_| is_suffix);
    if let Some(route) = &mut found.route {
        route.needs_separator = separator.is_none();
    }
    Ok(found)
}

pub fn pnpm(command: &Command) -> Result<Found, Stop> {
    let args = command.args();
    let (verb, rest) = first(split(&PNPM, args)?.1)?;
    let words = match listed("run run-script exec dlx", verb) {
        true => split(&PNPM, rest)?.1,
        false => &args[args.len() - rest.len() - 1..],
    };
    let own = &args[..args.len() - words.len()];
    let packages = packages(own, "-F --filter --filter-prod", "-r --recursive -w --workspace-root");
    let manager = moved(command, own, "-C --dir", command.words);
    match verb {
        "t" | "tst" => script_or_program(&manager, &[&["test".to_owned()], rest].concat(), packages),
        "exec" | "dlx" => each_package(&manager, words, &packages),
        _ => script_or_program(&manager, words, packages),
    }
}

pub fn yarn(command: &Command) -> Result<Found, Stop> {
    let (own, rest) = split(&YARN, command.args())?;
    let manager = moved(command, own, "--cwd", command.words);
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
        ("run", rest) => script_or_program(&manager, split(&YARN, rest)?.1, packages),
        // Yarn 1 keeps for itself the flags that follow the program.
        ("exec" | "dlx", rest) => program(&manager, &manager.child(split(&YARN, rest)?.1)).map(without_route),
        // Yarn 1 has a command of this name, which hides the script.
        ("check", _) if !script::uses_modern_yarn(&manager.folder) => Err(Stop::Unknown),
        _ => script_or_program(&manager, words, packages),
    }
}

fn packages(own: &[String], naming: &str, all: &str) -> Packages {
    let names: Vec<_> = options::values(own, naming).map(str::to_owned).collect();
    match (names.is_empty(), options::find(own, all)) {
        (false, _) => Packages::Named(names),
        (true, Some(_)) => Packages::All,
        (true, None) => Packages::Nearest,
    }
}

fn each_package(manager: &Command, words: &[String], packages: &Packages) -> Result<Found, Stop> {
    let found = program(manager, &manager.child(words))?;
    Ok(if *packages == Packages::Nearest { found } else { without_route(found) })
}

/// pnpm and Yarn start an installed program when no script has the name.
fn script_or_program(manager: &Command, words: &[String], packages: Packages) -> Result<Found, Stop> {
    let (name, forwarded) = first(words)?;
    if tools::javascript::is_tool(name) {
        let package = script::nearest(&manager.folder);
        if !package.as_ref().is_some_and(|package| package.has(name)) {
            let mut found = each_package(manager, words, &packages)?;
            if let (Some(route), Some(package), "yarn") = (&mut found.route, package, manager.program()) {
                route.folder = package.folder;
            }
            return Ok(found);
        }
    }
    // Whether a leading `--` reaches the script depends on the version.
    let separated = forwarded.first().is_some_and(|word| word == "--");
    let forwarded = &forwarded[usize::from(separated)..];
    let found = script::run(manager, &Request { name, forwarded, packages, hooks: true })?;
    Ok(if separated { without_route(found) } else { found })
}
