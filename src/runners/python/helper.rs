//! The Python code that Click loads into a runner.

use std::{env, io};

use crate::runners::{Helpers, Launch};

macro_rules! embedded {
    ($($path:literal,)*) => {
        &[$(($path, include_str!(concat!("helper/", $path)))),*]
    };
}

const FILES: &[(&str, &str)] = embedded![
    "sitecustomize.py",
    "_click/__init__.py",
    "_click/forks.py",
    "_click/functions.py",
    "_click/imports.py",
    "_click/marks.py",
    "_click/pytest_discovery.py",
    "_click/pytest_tasks.py",
    "_click/tasks.py",
    "_click/unittest_discovery.py",
    "_click/unittest_tasks.py",
];

/// Puts the helper first on `PYTHONPATH`, from which it removes itself.
pub fn inject(runner: &str, launch: &mut Launch, helpers: &dyn Helpers) -> io::Result<()> {
    let folder = helpers.unpack(FILES)?;
    let own = env::var_os("PYTHONPATH");
    // As one entry among others, an empty value would stand for the current folder.
    let others = own.clone().filter(|path| !path.is_empty());
    let paths = std::iter::once(folder).chain(others.iter().flat_map(env::split_paths));
    launch.env.push(("PYTHONPATH".into(), env::join_paths(paths).map_err(io::Error::other)?));
    launch.env.extend(own.map(|_| ("CLICK_PYTHON_HAD_PATH".into(), "1".into())));
    launch.env.push(("CLICK_PYTHON_RUNNER".into(), runner.into()));
    Ok(())
}
