//! Which checkers a project uses, and where they are.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::Checker;

const ENVIRONMENTS: [&str; 3] = [".venv", "venv", "env"];
const PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Installed {
    /// For TypeScript and ESLint, the package.
    pub program: PathBuf,
    /// Where a user would run it.
    pub folder: PathBuf,
    /// The interpreter of the project's environment.
    pub python: Option<PathBuf>,
}

impl Checker {
    /// The checkers that the project uses for a file. Of the two that check Python's types, it is one.
    pub fn used_for(root: &Path, file: &str) -> Vec<Self> {
        let is_used = |checker: &Self| checker.reads(file) && checker.find(root, file).is_some();
        let rank = |checker: &Self| checker.configured_in(root, file).is_none();
        let of_types = [Self::Mypy, Self::Pyright].into_iter().filter(is_used).min_by_key(rank);
        [Self::TypeScript, Self::Eslint, Self::Ruff].into_iter().filter(is_used).chain(of_types).collect()
    }

    /// One on `PATH` counts only if the project has a configuration for it.
    pub(super) fn find(self, root: &Path, file: &str) -> Option<Installed> {
        let names: &[&str] = match self {
            Self::TypeScript => return package(root, file, "typescript"),
            Self::Eslint => return package(root, file, "eslint"),
            Self::Ruff => &["ruff"],
            Self::Mypy => &["mypy"],
            Self::Pyright => &["pyright-langserver", "basedpyright-langserver"],
        };
        let within = |folder: &Path, name: &str| which::which(folder.join(name)).ok();
        let environments =
            folders_above(root, file).flat_map(|above| ENVIRONMENTS.map(|name| above.join(name)));
        let environment = environments
            .chain(std::env::var_os("VIRTUAL_ENV").map(PathBuf::from))
            .find(|folder| folder.join("pyvenv.cfg").is_file());
        let programs = environment.as_ref().map(|environment| environment.join(PROGRAMS));
        let of_node = folders_above(root, file).map(|above| above.join("node_modules/.bin"));
        let mut own = programs.clone().into_iter().chain(of_node);
        let configured = self.configured_in(root, file);
        let on_path =
            || configured.as_ref().and_then(|_| names.iter().find_map(|it| which::which_global(it).ok()));
        let program =
            own.find_map(|folder| names.iter().find_map(|it| within(&folder, it))).or_else(on_path)?;
        let project = || folders_above(root, file).find(|above| above.join("pyproject.toml").is_file());
        Some(Installed {
            program,
            folder: configured.or_else(project).unwrap_or_else(|| root.to_owned()),
            python: programs.and_then(|programs| within(&programs, "python")),
        })
    }

    /// Each file that can configure a checker of Python, with a text that it then holds.
    fn configurations(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::TypeScript | Self::Eslint => &[],
            Self::Ruff => &[("ruff.toml", ""), (".ruff.toml", ""), ("pyproject.toml", "[tool.ruff")],
            Self::Mypy => &[
                ("mypy.ini", ""),
                (".mypy.ini", ""),
                ("pyproject.toml", "[tool.mypy"),
                ("setup.cfg", "[mypy"),
            ],
            Self::Pyright => &[
                ("pyrightconfig.json", ""),
                ("pyproject.toml", "[tool.pyright"),
                ("pyproject.toml", "[tool.basedpyright"),
            ],
        }
    }

    fn configured_in(self, root: &Path, file: &str) -> Option<PathBuf> {
        folders_above(root, file).find(|folder| {
            let holds = |(name, text): &(&str, &str)| {
                let path = folder.join(name);
                path.is_file() && std::fs::read(path).is_ok_and(|bytes| bytes.contains_str(text))
            };
            self.configurations().iter().any(holds)
        })
    }

    /// Whether a change to this file takes effect only in a new process.
    pub(super) fn reloads_for(self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        match self {
            // Node.js cannot unload a config, a plugin or a package.
            Self::TypeScript | Self::Eslint => crate::lang::is_configuration(path.into()),
            _ => name.ends_with(".lock") || self.configurations().iter().any(|(known, _)| *known == name),
        }
    }
}

/// As Node.js would find it. The helper finds each file's own copy, so one process serves them all.
fn package(root: &Path, file: &str, name: &str) -> Option<Installed> {
    let is_there = root.join(file).ancestors().any(|above| above.join("node_modules").join(name).is_dir());
    is_there.then(|| Installed { program: name.into(), folder: root.to_owned(), python: None })
}

/// Nearest first, up to the workspace's root.
fn folders_above(root: &Path, file: &str) -> impl Iterator<Item = PathBuf> {
    Path::new(file).ancestors().skip(1).map(|above| root.join(above).components().collect())
}
