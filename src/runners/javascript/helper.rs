//! The JavaScript that Click loads into a runner, and the two ways in which it gets there.

use std::{env, ffi::OsString, fs, io, path::Path};

use include_dir::{Dir, include_dir};

use crate::{
    command::{Command, words_of},
    runners::{
        Helpers, Launch, Project,
        profile::{LoadAnywhere, variable},
    },
};

/// Each is unpacked where it lies among the sources, so that one can require another's files.
static HELPERS: [(&str, Dir); 5] = [
    ("javascript", include_dir!("$CARGO_MANIFEST_DIR/src/runners/javascript/helper")),
    ("jest", include_dir!("$CARGO_MANIFEST_DIR/src/runners/jest/helper")),
    ("mocha", include_dir!("$CARGO_MANIFEST_DIR/src/runners/mocha/helper")),
    ("node_test", include_dir!("$CARGO_MANIFEST_DIR/src/runners/node_test/helper")),
    ("vitest", include_dir!("$CARGO_MANIFEST_DIR/src/runners/vitest/helper")),
];
const OPTIONS: &str = "NODE_OPTIONS";
/// What was added to the options.
const ADDED: &str = "CLICK_JS_OPTIONS";
const SCRATCH: &str = "CLICK_JS_SCRATCH";

/// Whatever sets `NODE_OPTIONS` on the way to the runner would drop the helper, or act on Click's value.
pub fn way_in(command: &Command) -> LoadAnywhere {
    let names = |folder: &Path, file: &str, word: &str| {
        fs::read_to_string(folder.join(file)).is_ok_and(|text| text.contains(word))
    };
    let is_set_by_project = command.in_script
        && command.folder.ancestors().any(|folder| {
            names(folder, "package.json", OPTIONS)
                || names(folder, ".npmrc", "node-options")
                || names(folder, "pnpm-workspace.yaml", "nodeOptions")
        });
    if is_set_by_project { through_path } else { through_options }
}

fn through_options(launch: &mut Launch, helpers: &dyn Helpers, project: &Project) -> io::Result<()> {
    if words_of(&launch.argv).iter().any(|word| word.contains(OPTIONS)) {
        return through_path(launch, helpers, project);
    }
    let Some(folder) = unpack(launch, helpers)? else { return Ok(()) };
    let script = folder.join("preload.cjs");
    let script = script.to_str().ok_or_else(|| io::Error::other("the helper's path is not UTF-8"))?;
    let own = env::var_os(OPTIONS);
    // The space also tells the helper that the variable was set.
    let space = if own.is_some() { " " } else { "" };
    let added = format!("--require \"{}\"{space}", script.replace('\\', r"\\").replace('"', "\\\""));
    let mut options = OsString::from(&added);
    options.push(own.unwrap_or_default());
    launch.env.extend([(OPTIONS.into(), options), (ADDED.into(), added.into())]);
    Ok(())
}

/// Puts a `node` first on `PATH` that starts the real one with the helper.
fn through_path(launch: &mut Launch, helpers: &dyn Helpers, _: &Project) -> io::Result<()> {
    if launch.env.iter().any(|(name, _)| name == ADDED) {
        launch.env.retain(|(name, _)| ![OPTIONS, ADDED, SCRATCH].iter().any(|own| name == own));
    }
    let Some(path) = variable(launch, "PATH") else { return Ok(()) };
    let Some(folder) = unpack(launch, helpers)?.map(|folder| folder.join("bin")) else { return Ok(()) };
    #[cfg(unix)]
    {
        fs::set_permissions(folder.join("node"), std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        // The folder may be mounted so that nothing in it can be run.
        rustix::fs::access(folder.join("node"), rustix::fs::Access::EXEC_OK)?;
    }
    let folders = std::iter::once(folder).chain(env::split_paths(&path));
    launch.env.push(("PATH".into(), env::join_paths(folders).map_err(io::Error::other)?));
    Ok(())
}

/// Gives the folder of the part that all runners share, unless it has nothing to do or is loaded already.
fn unpack(launch: &mut Launch, helpers: &dyn Helpers) -> io::Result<Option<std::path::PathBuf>> {
    let orders = helpers.orders();
    // V8 would count the helper's files too.
    let is_measured = variable(launch, "NODE_V8_COVERAGE").is_some_and(|folder| !folder.is_empty());
    if !orders.follows_tests || is_measured || launch.env.iter().any(|(name, _)| name == SCRATCH) {
        return Ok(None);
    }
    // Without it Node.js would read one from the shared folder above.
    let mut files = vec![("package.json".to_owned(), "{}")];
    for (runner, folder) in &HELPERS {
        for file in folder.files().chain(folder.dirs().flat_map(Dir::files)) {
            let name = format!("{runner}/helper/{}", file.path().display());
            files.extend(file.contents_utf8().map(|text| (name, text)));
        }
    }
    let folder =
        helpers.unpack(&files.iter().map(|(name, text)| (name.as_str(), *text)).collect::<Vec<_>>())?;
    launch.env.push((SCRATCH.into(), folder.clone().into()));
    launch.env.extend(orders.follows_functions.then(|| ("CLICK_JS_FUNCTIONS".into(), "1".into())));
    Ok(Some(folder.join("javascript/helper")))
}
