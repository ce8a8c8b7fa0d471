//! Programs that start the command in their arguments.

use super::{Command, Found, Stop, resolve, tool};
use crate::runners::{
    options::{self, Flags, listed},
    tools,
};

/// The wrapper's own flags and the words after them.
pub(super) fn split<'a>(flags: &Flags, args: &'a [String]) -> Result<(&'a [String], &'a [String]), Stop> {
    flags.count(args).map(|count| args.split_at(count)).ok_or(Stop::Unknown)
}

/// The words after `subcommand`, which must come first.
fn after<'a>(subcommand: &str, words: &'a [String]) -> Result<&'a [String], Stop> {
    words.split_first().filter(|(first, _)| *first == subcommand).map(|(_, rest)| rest).ok_or(Stop::Unknown)
}

/// The command `words`, in the folder that any of the `moving` flags among `own` leads to.
pub(super) fn moved<'a>(outer: &Command, own: &[String], moving: &str, words: &'a [String]) -> Command<'a> {
    let mut inner = outer.child(words);
    inner.folder.extend(options::values(own, moving));
    inner
}

pub fn env(command: &Command) -> Result<Found, Stop> {
    let flags = Flags { switches: "-i - --ignore-environment", valued: "-u --unset -C --chdir" };
    let (own, rest) = split(&flags, command.args())?;
    let assignments: Vec<_> = rest.iter().map_while(|word| word.split_once('=')).collect();
    let mut inner = moved(command, own, "-C --chdir", &rest[assignments.len()..]);
    inner.assignments.extend(assignments.into_iter().map(|(name, value)| (name.into(), value.into())));
    Ok(resolve(&inner)?.behind(command, None))
}

pub fn timeout(command: &Command) -> Result<Found, Stop> {
    let flags = Flags {
        switches: "-f --foreground -p --preserve-status -v --verbose",
        valued: "-k --kill-after -s --signal",
    };
    let (_, rest) = split(&flags, command.args())?;
    let (_duration, words) = rest.split_first().ok_or(Stop::Unknown)?;
    Ok(resolve(&command.child(words))?.behind(command, None))
}

pub fn nice(command: &Command) -> Result<Found, Stop> {
    let (_, words) = split(&Flags { switches: "", valued: "-n --adjustment" }, command.args())?;
    Ok(resolve(&command.child(words))?.behind(command, None))
}

pub fn is_python(name: &str) -> bool {
    let version = ["python", "pypy", "py"].iter().find_map(|stem| name.strip_prefix(stem));
    version
        .is_some_and(|version| version.trim_end_matches('t').chars().all(|c| c.is_ascii_digit() || c == '.'))
}

/// `words` starts with the name given to `-m`.
fn module(command: &Command, words: &[String]) -> Result<Found, Stop> {
    let inner = command.child(words);
    inner.note(|| words.to_vec(), false);
    match words.first().map_or("", String::as_str) {
        "unittest" => {
            tools::python::unittest(&inner).map(|adapter| super::single("unittest", adapter, &inner))
        }
        name if listed("pytest mypy ruff coverage uv poetry", name) => resolve(&inner),
        _ => Err(Stop::Unknown),
    }
}

pub fn python(command: &Command) -> Result<Found, Stop> {
    let args = command.args();
    let mut at = 0;
    let name = loop {
        let flags = args.get(at).and_then(|arg| arg.strip_prefix('-')).ok_or(Stop::Unknown)?;
        // Switches can be run together, also with a last one that takes a value: `-Bum pytest`.
        let last = flags.trim_start_matches(|c| "bBdEIOPqRsSuv".contains(c));
        at += match last.split_at_checked(1) {
            None if last.is_empty() && !flags.is_empty() => 1,
            Some(("W" | "X", "")) => 2,
            Some(("W" | "X", _)) => 1,
            Some(("m", "")) => break args.get(at + 1).map(|name| (name.as_str(), at + 2)),
            Some(("m", name)) => break Some((name, at + 1)),
            _ => break None,
        };
    };
    let (name, rest) = name.ok_or(Stop::Unknown)?;
    let mut found = module(command, &[&[name.to_owned()], &args[rest..]].concat())?;
    // It is this interpreter's packages that are loaded, not those of a namesake on `PATH`.
    for part in found.parts.iter_mut().filter(|part| part.program == name) {
        part.program.clone_from(&command.words[0]);
    }
    Ok(found.behind(command, None))
}

pub fn coverage(command: &Command) -> Result<Found, Stop> {
    let args = after("run", command.args())?;
    let at = args.iter().position(|arg| arg == "-m" || arg == "--module").ok_or(Stop::Unknown)?;
    let flags = Flags {
        switches: "-a --append --branch -p --parallel-mode -L --pylib --timid",
        valued: "--source --include --omit --rcfile --data-file --context --concurrency",
    };
    if flags.count(&args[..at]) != Some(at) {
        return Err(Stop::Unknown);
    }
    let found = module(command, &args[at + 1..])?;
    if let Some(flag) = options::find(&args[..at], "-a --append -p --parallel-mode") {
        return Err(command.untouched(flag, "adds to the data of earlier runs"));
    }
    Ok(found.behind(command, Some(Box::new(tools::python::coverage()))))
}

const UV: Flags = Flags {
    switches: "-q -qq --quiet -v -vv --verbose -n --no-cache --offline --no-progress --no-config --native-tls \
        --system-certs --managed-python --no-managed-python --no-python-downloads --all-extras --no-dev --dev \
        --only-dev --all-groups --no-default-groups --no-editable --exact --inexact --no-env-file --isolated \
        --active --no-active --no-sync --locked --frozen --all-packages --no-project --no-index --no-sources \
        --no-build --no-build-isolation --compile-bytecode -m --module",
    valued: "--extra --no-extra --group --no-group --only-group --env-file -w --with --with-editable \
        --with-requirements --package -p --python --directory --project --config-file --cache-dir --color \
        --from --index --default-index -i --index-url --extra-index-url -f --find-links --resolution \
        --prerelease --exclude-newer --link-mode",
};

pub fn uv(command: &Command) -> Result<Found, Stop> {
    let args = command.args();
    let (_, mut rest) = split(&UV, args)?;
    if command.program() == "uv" {
        rest = split(&UV, after("run", after("tool", rest).unwrap_or(rest))?)?.1;
    }
    let own = &args[..args.len() - rest.len()];
    let inner = moved(command, own, "--directory", rest);
    let found = match options::find(own, "-m --module") {
        Some(_) => module(&inner, rest),
        None => resolve(&inner),
    };
    Ok(found?.behind(command, Some(Box::new(tools::python::uv()))))
}

/// `poetry run`, `pdm run` and `pipenv run`.
pub fn environment_manager(command: &Command) -> Result<Found, Stop> {
    let flags = Flags {
        switches: "-q --quiet -v -vv -vvv --verbose -n --no-interaction --ansi --no-ansi --no-cache --no-plugins",
        valued: "-C --directory -P --project",
    };
    let args = command.args();
    let (_, rest) = split(&flags, after("run", split(&flags, args)?.1)?)?;
    let inner = moved(command, &args[..args.len() - rest.len()], "-C --directory", rest);
    Ok(resolve(&inner)?.behind(command, Some(Box::new(tools::python::environment_manager()))))
}

/// `node node_modules/jest/bin/jest.js`, which is how Jest is given Node's flags.
pub fn node(command: &Command) -> Result<Found, Stop> {
    let args = command.args();
    let (at, script) =
        options::operands(args, "-r --require --import --loader").next().ok_or(Stop::Unknown)?;
    let inner = command.child(&args[at..]);
    let name = inner.program().split('.').next().unwrap_or_default();
    if !script.contains("node_modules")
        || options::find(&args[..at], "-e --eval -p --print -c --check").is_some()
    {
        return Err(Stop::Unknown);
    }
    inner.note(|| inner.words.to_vec(), false);
    let found = tool(name, &inner)?;
    if let Some(flag) =
        options::find(&args[..at], "--inspect --inspect-brk --inspect-wait --watch --watch-path")
    {
        return Err(command.untouched(flag, tools::INTERACTS));
    }
    Ok(found.behind(command, None))
}
