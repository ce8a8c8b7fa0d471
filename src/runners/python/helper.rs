//! The Python code that Click loads into a runner.

use std::{env, io};

use include_dir::{Dir, include_dir};

use crate::{
    model::Digest,
    runners::{Helpers, Launch},
};

static HELPER: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/runners/python/helper");

fn sources_in(folder: &'static Dir) -> Vec<(&'static str, &'static str)> {
    let own = folder.files().filter(|file| file.path().extension().is_some_and(|ending| ending == "py"));
    let own = own.filter_map(|file| file.path().to_str().zip(file.contents_utf8()));
    own.chain(folder.dirs().flat_map(sources_in)).collect()
}

/// Puts the helper first on `PYTHONPATH`, from which it removes itself.
pub fn inject(runner: &str, launch: &mut Launch, helpers: &dyn Helpers) -> io::Result<()> {
    let sources = sources_in(&HELPER);
    let folder = helpers.unpack(&sources)?;
    let own = env::var_os("PYTHONPATH");
    // As one entry among others, an empty value would stand for the current folder.
    let others = own.clone().filter(|path| !path.is_empty());
    let paths = std::iter::once(folder).chain(others.iter().flat_map(env::split_paths));
    launch.env.push(("PYTHONPATH".into(), env::join_paths(paths).map_err(io::Error::other)?));
    launch.env.extend(own.map(|_| ("CLICK_PYTHON_HAD_PATH".into(), "1".into())));
    launch.env.push(("CLICK_PYTHON_RUNNER".into(), runner.into()));
    let orders = helpers.orders();
    launch.env.extend(orders.follows_tests.then(|| ("CLICK_PYTHON_TESTS".into(), "1".into())));
    launch.env.extend(orders.follows_functions.then(|| ("CLICK_PYTHON_FUNCTIONS".into(), "1".into())));
    launch.env.extend(orders.report.clone().map(|file| ("CLICK_PYTHON_REPORT".into(), file.into())));
    let version = Digest::of(sources.iter().map(|(_, text)| *text).collect::<String>().as_bytes());
    let bytecode = orders.kept.as_ref().map(|folder| folder.join(version.to_string()));
    launch.env.extend(bytecode.map(|stem| ("CLICK_PYTHON_BYTECODE".into(), stem.into())));
    Ok(())
}
