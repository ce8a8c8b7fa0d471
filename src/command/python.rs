//! Python, and the programs that start its tools.

use super::{
    arguments,
    context::{Command, Stop},
    lexer::{Flag, Flags, Token, listed},
    resolver::{Resolved, Resolver, Tools, split},
};

const PYTHON: Flags = Flags::getopt("-m -W -X").with_switches("-b -B -d -E -I -O -P -q -R -s -S -u -v");

const COVERAGE: Flags =
    Flags::words("--source --include --omit --rcfile --data-file --context --concurrency")
        .with_switches("-a --append --branch -p --parallel-mode -L --pylib --timid -m --module");

const UV: Flags = Flags::words("--extra --no-extra --group --no-group --only-group --env-file -w --with --with-editable \
        --with-requirements --package -p --python --directory --project --config-file --cache-dir --color \
        --from --index --default-index -i --index-url --extra-index-url -f --find-links --resolution \
        --prerelease --exclude-newer --link-mode").with_switches("-q -qq --quiet -v -vv --verbose -n --no-cache --offline --no-progress --no-config --native-tls \
        --system-certs --managed-python --no-managed-python --no-python-downloads --all-extras --no-dev --dev \
        --only-dev --all-groups --no-default-groups --no-editable --exact --inexact --no-env-file --isolated \
        --active --no-active --no-sync --locked --frozen --all-packages --no-project --no-index --no-sources \
        --no-build --no-build-isolation --compile-bytecode -m --module");

/// The words after `subcommand`, which must come first.
fn after<'a>(subcommand: &str, words: &'a [String]) -> Result<&'a [String], Stop> {
    words.split_first().filter(|(first, _)| *first == subcommand).map(|(_, rest)| rest).ok_or(Stop::Unknown)
}

impl<T: Tools> Resolver<T> {
    /// `words` starts with the name given to `-m`.
    fn module(&self, command: &Command, words: &[String]) -> Resolved<T> {
        let inner = command.child(words);
        self.note(|| words.to_vec(), false);
        match words.first().map_or("", String::as_str) {
            "coverage" | "uv" | "poetry" => self.resolve(&inner),
            name => self.tool(self.tools.names().find(|names| names.python_module == Some(name)), &inner),
        }
    }

    /// `words` starts with a script's path.
    fn python_script(&self, command: &Command, words: &[String]) -> Resolved<T> {
        let inner = command.child(words);
        self.note(|| words.to_vec(), false);
        self.tool(self.called(inner.program()).filter(|_| inner.program().ends_with(".py")), &inner)
    }

    pub(super) fn python(&self, command: &Command) -> Resolved<T> {
        let args = command.args();
        let is_harmless = |flag: &Flag| listed(PYTHON.switches, &flag.name) || listed("-W -X", &flag.name);
        let target =
            PYTHON.lex(args).find(|(_, token)| !matches!(token, Token::Flag(flag) if is_harmless(flag)));
        let (name, mut found) = match target {
            Some((at, Token::Flag(flag))) if flag.name == "-m" => {
                let (name, rest) =
                    (flag.value().ok_or(Stop::Unknown)?, &args[at + 1 + flag.following.len()..]);
                (name, self.module(command, &[&[name.to_owned()], rest].concat())?)
            }
            Some((at, Token::Operand(name))) => (name, self.python_script(command, &args[at..])?),
            _ => return Err(Stop::Unknown),
        };
        // It is this interpreter's packages that are loaded, not those of a namesake on `PATH`.
        for part in found.parts.iter_mut().filter(|part| part.program == name) {
            part.program.clone_from(&command.words[0]);
        }
        Ok(self.behind(command, found))
    }

    pub(super) fn coverage(&self, command: &Command) -> Resolved<T> {
        let (own, rest) = split(COVERAGE, after("run", command.args())?)?;
        let found = match arguments::find(own, "-m --module") {
            Some(_) => self.module(command, rest)?,
            None => self.python_script(command, rest)?,
        };
        if let Some(flag) = arguments::find(own, "-a --append -p --parallel-mode") {
            return Err(command.untouched(&flag, "adds to the data of earlier runs"));
        }
        Ok(self.behind(command, found))
    }

    pub(super) fn uv(&self, command: &Command) -> Resolved<T> {
        let args = command.args();
        let (_, mut rest) = split(UV, args)?;
        if command.program() == "uv" {
            rest = split(UV, after("run", after("tool", rest).unwrap_or(rest))?)?.1;
        }
        let own = &args[..args.len() - rest.len()];
        let inner = command.moved(own, "--directory", rest);
        let found = match arguments::find(own, "-m --module") {
            Some(_) => self.module(&inner, rest),
            None => self.resolve(&inner),
        };
        Ok(self.behind(command, found?))
    }

    /// `poetry run`, `pdm run` and `pipenv run`.
    pub(super) fn environment_manager(&self, command: &Command) -> Resolved<T> {
        let flags = Flags::words("-C --directory -P --project").with_switches(
            "-q --quiet -v -vv -vvv --verbose -n --no-interaction --ansi --no-ansi --no-cache --no-plugins",
        );
        let args = command.args();
        let (_, rest) = split(flags, after("run", split(flags, args)?.1)?)?;
        let inner = command.moved(&args[..args.len() - rest.len()], "-C --directory", rest);
        self.through(command, &inner)
    }
}
