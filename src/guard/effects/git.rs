//! Git's subcommands: those that read, those that write the files they name, and those that may
//! write any.

use super::{Effect, Execution, Reader, words::is_known};
use crate::{
    command::{Arguments, listed},
    guard::paths,
};

const READS: &str = "annotate blame cat-file check-attr check-ignore cherry count-objects describe diff diff-files
    diff-index diff-tree for-each-ref grep log ls-files ls-tree merge-base name-rev range-diff rev-list rev-parse
    shortlog show show-branch show-ref status var version whatchanged";

impl Reader<'_> {
    pub(super) fn git(&mut self, run: Execution) {
        let (global, rest) = Arguments::leading(run.args, "-C -c --git-dir --work-tree --namespace");
        let Some((subcommand, args)) = rest.split_first() else { return };
        let mut folder = run.folder.map(ToOwned::to_owned);
        for moved in global.values("-C") {
            folder = Execution { folder: folder.as_deref(), ..run }.locate(moved);
        }
        let name = format!("git {subcommand}");
        let run = Execution { program: &name, args, folder: folder.as_deref() };
        let is_cosmetic = |setting: &&str| {
            ["color.", "core.quotepath", "core.quotePath", "core.pager=cat"]
                .iter()
                .any(|it| setting.starts_with(it))
        };
        if global.has("--exec-path --config-env") || !global.values("-c").iter().all(is_cosmetic) {
            self.opaque(run);
        }
        if !reads(subcommand, args) {
            self.git_write(subcommand, run);
        } else if !args.iter().all(|arg| is_known(arg)) {
            self.effects.push(Effect::Watched);
        }
    }

    fn git_write(&mut self, subcommand: &str, run: Execution) {
        let options = Arguments::read(run.args, "-b -B -c -C -e -m -s --source --output --orphan");
        let operands = &options.operands[..];
        let after_dashes = run.args.iter().position(|arg| arg == "--").map(|at| run.args.len() - at - 1);
        let named = after_dashes.map(|count| &operands[operands.len().saturating_sub(count)..]);
        let exists = |word: &&str| run.locate(word).is_some_and(|path| path.exists());
        let files = match subcommand {
            "mv" => return self.transfer(Execution { program: "mv", ..run }),
            "apply" => return self.patch(run),
            "config" => {
                let why = "Git's configuration is the user's. Ask them, or use `git -c` for one command.";
                return self.effects.push(Effect::Forbidden(why.into()));
            }
            "rm" if options.has("--cached") => return self.opaque(run),
            "restore" if options.has("-S --staged") && !options.has("-W --worktree") => {
                return self.opaque(run);
            }
            "checkout" | "switch" if options.has("-b -B -c -C") && operands.is_empty() => {
                return self.opaque(run);
            }
            "rm" | "restore" | "clean" => operands,
            "checkout" => named.unwrap_or_else(|| match operands {
                [first, ..] if exists(first) => operands,
                _ => operands.get(1..).unwrap_or_default(),
            }),
            "stash" if matches!(operands.first(), Some(&"drop" | &"clear")) => return self.opaque(run),
            "stash" => named.unwrap_or_default(),
            "reset" if options.has("--hard --merge --keep") => &[],
            "switch" | "merge" | "rebase" | "pull" | "cherry-pick" | "revert" | "am" | "bisect" => &[],
            _ => {
                options.values("--output").into_iter().for_each(|file| self.write_through(run, file));
                return self.opaque(run);
            }
        };
        // Git expands these by itself, and across folders.
        let is_pathspec = |file: &&str| file.starts_with(':') || file.contains(['*', '?']);
        if files.is_empty() || files.iter().any(|file| is_pathspec(file) || self.is_root(run, file)) {
            let folder = run.folder.map(paths::resolve);
            self.effects.extend(folder.filter(|folder| !folder.starts_with(self.root)).map(Effect::Folder));
            return self.effects.push(Effect::Anywhere(run.program.to_owned()));
        }
        files.iter().for_each(|file| self.replace(run, file));
    }

    fn is_root(&self, run: Execution, word: &str) -> bool {
        run.locate(word).is_some_and(|path| paths::resolve(&path) == self.root)
    }
}

fn reads(subcommand: &str, args: &[String]) -> bool {
    let options =
        Arguments::read(args, "-e -S -G --sort --format --contains --merged --no-merged --points-at");
    let first = options.operands.first().copied();
    let lists = first.is_none() || options.has("-l --list");
    match subcommand {
        _ if options.has("--output --open-files-in-pager") => false,
        "grep" => !options.has("-O"),
        "branch" => lists && !options.has("-d -D -m -M -c -C -u --set-upstream-to --unset-upstream"),
        "tag" => lists,
        "remote" => matches!(first, None | Some("show" | "get-url")),
        "reflog" => !matches!(first, Some("expire" | "delete" | "drop")),
        "stash" | "worktree" | "notes" => matches!(first, Some("list" | "show")),
        "submodule" => matches!(first, None | Some("status")),
        "symbolic-ref" => options.operands.len() == 1 && !options.has("-d --delete"),
        "clean" => options.has("-n --dry-run"),
        "config" => {
            options.has("--get --get-all --get-regexp -l --list")
                || matches!(first, Some("get" | "list"))
                || (options.operands.len() == 1 && options.has_only("--global --local --system"))
        }
        _ => listed(READS, subcommand),
    }
}
