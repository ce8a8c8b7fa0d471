//! Programs that start the command in their arguments.

use super::{
    arguments,
    context::{Command, INTERACTS, Stop},
    lexer::Flags,
    resolver::{Resolved, Resolver, Tools, split},
};

const NODES_VALUED_FLAGS: &str =
    "-r --require --import --loader --experimental-loader -C --conditions --env-file";

impl<T: Tools> Resolver<T> {
    pub(super) fn env(&self, command: &Command) -> Resolved<T> {
        let flags = Flags::words("-u --unset -C --chdir").with_switches("-i - --ignore-environment");
        let (own, rest) = split(flags, command.args())?;
        let assignments: Vec<_> = rest.iter().map_while(|word| word.split_once('=')).collect();
        let mut inner = command.moved(own, "-C --chdir", &rest[assignments.len()..]);
        inner.assignments.extend(assignments.into_iter().map(|(name, value)| (name.into(), value.into())));
        self.through(command, &inner)
    }

    pub(super) fn timeout(&self, command: &Command) -> Resolved<T> {
        let flags = Flags::words("-k --kill-after -s --signal")
            .with_switches("-f --foreground -p --preserve-status -v --verbose");
        let (_, rest) = split(flags, command.args())?;
        let (_duration, words) = rest.split_first().ok_or(Stop::Unknown)?;
        self.through(command, &command.child(words))
    }

    pub(super) fn nice(&self, command: &Command) -> Resolved<T> {
        let (_, words) = split(Flags::words("-n --adjustment"), command.args())?;
        self.through(command, &command.child(words))
    }

    /// `node node_modules/jest/bin/jest.js`, which is how Jest is given Node's flags, and `node --test`.
    pub(super) fn node(&self, command: &Command) -> Resolved<T> {
        let args = command.args();
        let script = Flags::words(NODES_VALUED_FLAGS).operands(args).next();
        if args[..script.map_or(args.len(), |(at, _)| at)].iter().any(|arg| arg == "--test") {
            return self.tool(self.tools.names().find(|names| names.usual == "node --test"), command);
        }
        let (at, script) = script.ok_or(Stop::Unknown)?;
        let inner = command.child(&args[at..]);
        let name = inner.program().split('.').next().unwrap_or_default();
        if !script.contains("node_modules")
            || arguments::find(&args[..at], "-e --eval -p --print -c --check").is_some()
        {
            return Err(Stop::Unknown);
        }
        self.note(|| inner.words.to_vec(), false);
        let found = self.tool(self.called(name), &inner)?;
        if let Some(flag) =
            arguments::find(&args[..at], "--inspect --inspect-brk --inspect-wait --watch --watch-path")
        {
            return Err(command.untouched(&flag, INTERACTS));
        }
        Ok(self.behind(command, found))
    }
}
