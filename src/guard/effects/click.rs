//! Click's own commands, as an agent types them.

use super::{Effect, Execution, Reader, words::is_known};
use crate::{
    command::{Arguments, listed},
    guard::paths,
};

impl Reader<'_> {
    pub(super) fn click(&mut self, run: Execution) {
        let is_this_program = || {
            let own = std::env::current_exe().map(|own| paths::resolve(&own)).ok();
            own.is_some() && run.locate(run.program).map(|path| paths::resolve(&path)) == own
        };
        if !run.is_system_program() && !is_this_program() {
            self.opaque(run);
        }
        let Some((command, args)) = run.args.split_first() else { return };
        if command == "run" {
            return self.run(Arguments::leading(args, "--output").1, run.folder);
        }
        let options = Arguments::read(args, "--out");
        let action = options.operands.first().copied();
        let deed = match (command.as_str(), action) {
            _ if matches!(args, [flag] | [_, flag] if listed("-h --help", flag)) => return,
            ("contract", None | Some("stage" | "show" | "help")) => return,
            ("mode", None) if args.is_empty() => return,
            ("config" | "trust", None | Some("get" | "list" | "path")) => return,
            ("key" | "fsck" | "doctor", _) if args.is_empty() => return,
            ("dashboard", _) if options.has("--out") => {
                return options.values("--out").into_iter().for_each(|file| self.write_through(run, file));
            }
            _ if listed("log show status why outline help -h --help -V --version", command) => return,
            ("contract", _) => "approve or cancel a contract",
            ("mode", _) => "change the mode",
            ("config", _) => "change Click's settings",
            ("trust" | "key", _) => "change whom Click trusts",
            ("init", _) => "change the policy",
            ("install" | "uninstall" | "hook", _) => "change or call Click's hooks",
            _ if !is_known(command) => "call Click with a command that the line does not name",
            _ => return self.effects.push(Effect::Opaque(format!("click {command}"))),
        };
        self.effects.push(Effect::Forbidden(crate::guard::caller::only_the_user(deed)));
    }
}
