//! The pinned tools that `tests/run` installs. Each function panics with the fix if its tool is
//! missing. Unless it says otherwise, it returns a folder of programs, for `Repo::prepend_path`.

use std::{
    env, fs,
    path::{Path, PathBuf},
    thread,
};

use super::Repo;

/// The sets that `tests/run` installs without `--full`.
const STANDARD: [&str; 5] = ["python", "python313", "python-plugins", "node", "hosts"];

#[track_caller]
fn installed(set: &str, folder: &str, inside: &str) -> PathBuf {
    // Otherwise such a test would pass wherever `--full` has ever run, and fail on a fresh machine.
    if let Some(test) = thread::current().name().filter(|name| name.contains("::")) {
        assert!(
            STANDARD.contains(&set) || test.contains("::full_"),
            "only a test named full_* may use the set {set}"
        );
    }
    let default = || Path::new(env!("CARGO_MANIFEST_DIR")).join(".tools");
    let tools = env::var_os("CLICK_TOOLS").map_or_else(default, PathBuf::from);
    let finished = tools.join(".state").join(folder.replace('/', "-")).exists();
    match fs::canonicalize(tools.join(folder).join(inside)) {
        Ok(path) if finished => path,
        _ => panic!("{folder}/{inside} is not in {}. Run: tests/toolbox/install {set}", tools.display()),
    }
}

/// `python`, `python3`, `pytest` without plugins, `ruff`, `mypy` and `uv`.
pub fn python() -> PathBuf {
    installed("python", "python", "bin")
}

/// `python`, `coverage`, and `pytest` with pytest-cov, pytest-xdist, Hypothesis and syrupy.
pub fn python_plugins() -> PathBuf {
    installed("python-plugins", "python-plugins", "bin")
}

/// `python` 3.13 and its `pytest`.
pub fn python313() -> PathBuf {
    installed("python313", "python313", "bin")
}

/// `python3` and `pytest` at other versions: `pytest7`, `pytest8`, `python39` or `python315`.
pub fn other_python(folder: &str) -> PathBuf {
    installed("versions", folder, "bin")
}

/// `python` and `pytest` with what the tests of each `sdist` import, but not the projects themselves.
pub fn python_for_sdists() -> PathBuf {
    installed("sdists", "python-sdists", "bin")
}

/// The unpacked sources of `jinja2`, `click` or `marshmallow`. Copy them before use.
pub fn sdist(name: &str) -> PathBuf {
    installed("sdists", "sdists", name)
}

pub fn poetry() -> PathBuf {
    installed("poetry", "poetry", "bin")
}

/// `node`, `npm` and `npx`.
pub fn node() -> PathBuf {
    installed("node", "node", "bin")
}

/// The `node_modules` folder of a set in `tests/toolbox/npm`.
pub fn node_modules(set: &str) -> PathBuf {
    let installer = match set {
        "older" | "plugins" => "versions",
        "pyright" => set,
        "projects" => "sdists",
        _ => "node",
    };
    installed(installer, &format!("npm/{set}"), "node_modules")
}

/// `claude` and `codex`. The second needs `node` on `PATH`.
pub fn hosts() -> PathBuf {
    installed("hosts", "npm/hosts", "node_modules/.bin")
}

pub fn go() -> PathBuf {
    installed("go", "go", "bin")
}

/// `cargo-nextest`.
pub fn nextest() -> PathBuf {
    installed("nextest", "nextest", "bin")
}

/// `pwsh`.
pub fn powershell() -> PathBuf {
    installed("powershell", "powershell", "bin")
}

/// Holds `prefix`, Wine's own folder.
pub fn wine() -> PathBuf {
    installed("wine", "wine", "")
}

/// Windows' `python.exe` with pytest, `node.exe` and `stand-ins/git.exe`.
pub fn windows() -> PathBuf {
    installed("wine", "windows", "")
}

/// The SDK's root, which holds `dotnet`.
pub fn dotnet() -> PathBuf {
    installed("dotnet", "dotnet", "lib/dotnet")
}

/// Puts Node.js on the repository's `PATH` and gives it a set's packages. The `node_modules` folder
/// is its own, with a link to each package, so that tests do not share the caches in it.
#[cfg(unix)]
pub fn use_node(repo: &mut Repo, set: &str) {
    repo.prepend_path(node());
    let folder = repo.root.join("node_modules");
    fs::create_dir_all(&folder).unwrap();
    for entry in fs::read_dir(node_modules(set)).unwrap().map(Result::unwrap) {
        let name = entry.file_name();
        if name == ".bin" || !name.as_encoded_bytes().starts_with(b".") {
            std::os::unix::fs::symlink(entry.path(), folder.join(name)).unwrap();
        }
    }
    repo.write(repo.scratch.join("home/.npmrc"), "update-notifier=false\naudit=false\nfund=false\n");
    // Without these, Yarn 1 under root keeps its cache and its programs in /usr/local.
    repo.set("FAKEROOTKEY", "1");
    repo.set("PREFIX", repo.scratch.join("home/.yarn"));
}

/// Puts Go on the repository's `PATH`, offline and without telemetry. All tests share one build
/// cache, since compiling the standard library takes far longer than any of them.
pub fn use_go(repo: &mut Repo) {
    repo.prepend_path(go());
    repo.set("GOCACHE", installed("go", "go", "").join("cache/go-build"));
    repo.set("GOTOOLCHAIN", "local");
    repo.set("GOPROXY", "off");
    repo.write(repo.scratch.join("home/.config/go/telemetry/mode"), "off");
}
