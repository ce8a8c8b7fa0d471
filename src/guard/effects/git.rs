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
        if let Some(what) = discarded_by(subcommand, run.args) {
            let why = format!(
                "This `{}` can discard {what}, which no contract covers. Ask the user to run it.",
                run.program
            );
            return self.effects.push(Effect::Forbidden(why));
        }
        for folder in folders_of(subcommand, run.args) {
            let folder = self.target(run, folder).map(|folder| paths::resolve(&folder));
            self.effects.extend(folder.map(Effect::Folder));
        }
        let options = Arguments::read(run.args, "-b -B -c -C -e -m -s --source --output --orphan");
        let operands = &options.operands[..];
        let after_dashes = run.args.iter().position(|arg| arg == "--").map(|at| run.args.len() - at - 1);
        let named = after_dashes.map(|count| &operands[operands.len().saturating_sub(count)..]);
        let exists = |word: &&str| run.locate(word).is_some_and(|path| path.exists());
        let files = match subcommand {
            "mv" => return self.transfer(Execution { program: "mv", ..run }),
            "apply" => return self.patch(run),
            "remote" if matches!(operands.first(), Some(&"update" | &"prune")) => return self.opaque(run),
            "config" | "remote" => {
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
            "stash" => named.unwrap_or_default(),
            "reset" if options.has("--hard --merge --keep") => &[],
            "switch" | "merge" | "rebase" | "pull" | "cherry-pick" | "revert" | "am" | "bisect" => &[],
            _ => {
                let flags = if subcommand == "archive" { "-o --output" } else { "--output" };
                let written = Arguments::read(run.args, flags).values(flags);
                written.into_iter().for_each(|file| self.write_through(run, file));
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

/// What a command throws away that lies in no file of the workspace, so that no comparison sees it.
fn discarded_by(subcommand: &str, args: &[String]) -> Option<&'static str> {
    let options = Arguments::read(args, "-m --message -F --file -u -o --push-option");
    let first = options.operands.first().copied().unwrap_or_default();
    let (discards, what) = match subcommand {
        "stash" => (listed("drop clear", first), "stashed work"),
        // Without force, git deletes only a branch that is merged.
        "branch" => (Arguments::read(args, "-u").has("-D -M -C -f --force"), "a branch"),
        "checkout" => (Arguments::read(args, "-b").has("-B"), "a branch"),
        "switch" => (Arguments::read(args, "-c").has("-C --force-create"), "a branch"),
        "tag" => (options.has("-d --delete -f --force"), "a tag"),
        "notes" => (listed("remove prune", first), "notes"),
        "update-ref" | "filter-branch" | "filter-repo" | "prune" => (true, "history"),
        "reflog" => (listed("expire delete drop", first), "history"),
        "gc" => (options.has("--prune"), "history"),
        "push" => {
            let forces = options.has("-f --force --force-with-lease -d --delete --mirror --prune");
            (forces || options.operands.iter().any(|it| it.starts_with(['+', ':'])), "a remote's history")
        }
        _ => return None,
    };
    discards.then_some(what)
}

/// The folders that a command fills or removes.
fn folders_of<'a>(subcommand: &str, args: &'a [String]) -> Vec<&'a str> {
    let valued = "-b -B -c -j -o -u --branch --config --depth --filter --initial-branch --jobs --object-format \
                  --origin --output-directory --reason --reference --separate-git-dir --template";
    let options = Arguments::read(args, valued);
    match (subcommand, &options.operands[..]) {
        ("worktree", ["add" | "remove", folder, ..]) | ("clone", [_, folder]) | ("init", [folder]) => {
            vec![folder]
        }
        ("worktree", ["move", folders @ ..]) => folders.to_vec(),
        ("clone", [source]) => {
            source.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']).take(1).collect()
        }
        ("init", []) => vec!["."],
        ("format-patch", _) => options.values("-o --output-directory"),
        _ => Vec::new(),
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
