//! The programs whose arguments name the files that they write.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Effect, Execution, Reader, reads::Sed};
use crate::{command::Arguments, guard::paths, model::bytes_of, workspace::is_known_cache};

/// The files of a larger folder are not all held against the boundary beforehand.
const MAX_FILES: usize = 100_000;

impl Reader<'_> {
    /// Whether `run` is such a program.
    pub(super) fn file_tool(&mut self, run: Execution) -> bool {
        let options = |valued| Arguments::read(run.args, valued);
        let written = match run.name() {
            "tee" => options("").operands,
            "touch" | "truncate" | "shred" => options("-d --date -r --reference -t -s --size -n").operands,
            "dd" => run.args.iter().filter_map(|arg| arg.strip_prefix("of=")).collect(),
            "uniq" => options("-f -s -w").operands.into_iter().skip(1).collect(),
            "sort" => self.doing_more(run, options("-k -t -o --output").values("-o --output")),
            "curl" => self.doing_more(run, options("-o --output -H -d -X").values("-o --output")),
            "wget" => self.doing_more(run, options("-O --output-document").values("-O --output-document")),
            "perl" | "ruby" => {
                let options = options("-e -E -I -M -.");
                if !options.has("-i") {
                    return false;
                }
                let script_files = usize::from(!options.has("-e -E"));
                self.doing_more(run, options.operands.into_iter().skip(script_files).collect())
            }
            "sed" => match Sed::read(run.args).filter(|sed| sed.in_place) {
                Some(sed) if sed.is_plain => sed.files,
                Some(sed) => self.doing_more(run, sed.files),
                None => return false,
            },
            _ => return self.folder_tool(run),
        };
        written.into_iter().filter(|file| *file != "-").for_each(|file| self.write_through(run, file));
        true
    }

    /// For a program that can write more than the files that it names.
    fn doing_more<'a>(&mut self, run: Execution, files: Vec<&'a str>) -> Vec<&'a str> {
        self.opaque(run);
        files
    }

    fn folder_tool(&mut self, run: Execution) -> bool {
        match run.name() {
            "rm" | "rmdir" | "unlink" => {
                Arguments::read(run.args, "").operands.iter().for_each(|file| self.remove(run, file));
            }
            "mkdir" => {
                for folder in Arguments::read(run.args, "-m --mode").operands {
                    if let Some(path) = self.target(run, folder).filter(|path| !path.is_dir()) {
                        self.made_folders.push(paths::resolve(&path));
                        self.effects.push(Effect::Folder(paths::resolve(&path)));
                    }
                }
            }
            "chmod" | "chown" | "chgrp" => {
                let options = Arguments::read(run.args, "");
                // A mode such as `-x` looks like a flag.
                let modes = usize::from(!options.has("-r -w -x --reference"));
                for file in options.operands.iter().skip(modes) {
                    if let Some(path) = self.target(run, file) {
                        self.write_all_below(run, &paths::resolve(&path));
                    }
                }
            }
            "cp" | "mv" | "ln" | "install" => self.transfer(run),
            "rsync" | "tar" | "unzip" => self.unpack(run),
            _ => return false,
        }
        true
    }

    /// The files are not known beforehand, and outside the workspace no comparison would see them.
    fn unpack(&mut self, run: Execution) {
        self.opaque(run);
        let folder = filled_by(run).and_then(|folder| run.locate(folder)).map(|it| paths::resolve(&it));
        self.effects.extend(folder.filter(|folder| !folder.starts_with(self.root)).map(Effect::Folder));
    }

    fn remove(&mut self, run: Execution, word: &str) {
        let is_absent = |path: &PathBuf| {
            path.starts_with(self.root) && !is_cache(path) && path.symlink_metadata().is_err()
        };
        match run.locate(word).map(|path| paths::resolve_parent(&path)).filter(is_absent) {
            Some(path) => self.effects.push(Effect::RemoveAbsent(path)),
            None => self.replace(run, word),
        }
    }

    /// Deletes or replaces what a word names: a symlink itself, or a folder with all that it holds.
    pub(super) fn replace(&mut self, run: Execution, word: &str) {
        if let Some(path) = self.target(run, word) {
            self.write_all_below(run, &paths::resolve_parent(&path));
        }
    }

    fn write_all_below(&mut self, run: Execution, path: &Path) {
        if path.starts_with(self.root) && is_cache(path) {
            return;
        }
        // Nothing outside is allowed, so there is no need to list it.
        if !path.starts_with(self.root) || path.is_symlink() || !path.is_dir() {
            return self.effects.push(Effect::Write(path.to_owned()));
        }
        let files = self.files_below(run, path);
        self.effects.push(Effect::Folder(path.to_owned()));
        self.effects.extend(files.into_iter().map(|file| Effect::Write(path.join(file))));
    }

    /// Relative to `folder`.
    fn files_below(&mut self, run: Execution, folder: &Path) -> Vec<PathBuf> {
        let entries =
            WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|it| !is_cache(it.path()));
        let files = entries.flatten().filter(|entry| !entry.file_type().is_dir()).take(MAX_FILES);
        let files: Vec<_> =
            files.filter_map(|entry| Some(entry.path().strip_prefix(folder).ok()?.to_owned())).collect();
        if files.len() == MAX_FILES {
            self.opaque(run);
        }
        files
    }

    /// `cp`, `mv`, `ln` and `install`: sources, and a target that is a file or a folder.
    pub(super) fn transfer(&mut self, run: Execution) {
        let options = Arguments::read(run.args, "-t --target-directory -S --suffix -m --mode -o -g");
        let mut sources = options.operands.clone();
        let name = run.name();
        if name == "install" && options.has("-d --directory") {
            return self.opaque(run);
        }
        let given = options.values("-t --target-directory").pop();
        let here = (name == "ln" && sources.len() == 1).then_some(".");
        let Some(target) = given.or(here).or_else(|| sources.pop()) else { return };
        let symbolic = options.has("-s --symbolic");
        // A hard link is another way to write its source.
        if name == "mv" || (name == "ln" && !symbolic) || options.has("-l --link") {
            sources.iter().for_each(|source| self.replace(run, source));
        }
        let Some(target_path) = self.target(run, target) else { return };
        let into_folder = !options.has("-T --no-target-directory")
            && (given.is_some() || target.ends_with('/') || self.is_folder(&target_path));
        for source in sources {
            let mut destination = target_path.clone();
            if into_folder {
                if self.target(run, source).is_none() {
                    continue;
                }
                destination.extend(source.trim_end_matches('/').rsplit('/').next());
            }
            let resolve = if name == "cp" { paths::resolve } else { paths::resolve_parent };
            match run.locate(source).filter(|source| !symbolic && source.is_dir()) {
                Some(folder) => {
                    let files = self.files_below(run, &folder);
                    self.made_folders.push(paths::resolve(&destination));
                    self.effects.push(Effect::Folder(paths::resolve(&destination)));
                    self.effects
                        .extend(files.iter().map(|file| Effect::Write(resolve(&destination.join(file)))));
                }
                None => self.effects.push(Effect::Write(resolve(&destination))),
            }
        }
    }
}

/// The folder into which `rsync`, `tar` or `unzip` writes.
fn filled_by<'a>(run: Execution<'a>) -> Option<&'a str> {
    let options = |valued| Arguments::read(run.args, valued);
    match run.name() {
        "rsync" => {
            let options = options("-e -f --rsh --filter --exclude --include --exclude-from --files-from");
            let [_, .., target] = options.operands[..] else { return None };
            (!options.has("-n --dry-run")).then_some(target)
        }
        "tar" => {
            let options = options("-f --file -C --directory");
            let is_old_style = |first: &String| !first.starts_with('-') && first.contains('x');
            let extracts = options.has("-x --extract") || run.args.first().is_some_and(is_old_style);
            extracts.then(|| options.values("-C --directory").pop().unwrap_or("."))
        }
        _ => {
            let options = options("-d -P");
            (!options.has("-l -p -t -v -Z")).then(|| options.values("-d").pop().unwrap_or("."))
        }
    }
}

/// Tools rebuild these by themselves, so no boundary covers them.
fn is_cache(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name != ".click" && is_known_cache(bytes_of(name)))
}
